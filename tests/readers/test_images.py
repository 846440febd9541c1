import io
import random

import pytest
from PIL import Image
from PIL.ExifTags import Base

from swarmstudio.readers import Unreadable
from swarmstudio.readers.image import MOST_BYTES, fit
from tests.support.documents import image


def fitted(data):
    media_type, data = fit(data)
    opened = Image.open(io.BytesIO(data))
    assert opened.get_format_mimetype() == media_type
    assert len(data) <= MOST_BYTES
    return opened


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_small_one_is_sent_as_it_is(format):
    assert fit(image(format=format))[1] == image(format=format)


@pytest.mark.parametrize(
    ("data", "size", "colour"),
    [
        (image((8100, 81)), (2000, 20), (255, 0, 0)),
        (image(format="GIF"), (8, 8), (255, 0, 0)),
        (image((4000, 8), mode="RGBA", colour=(0, 0, 0, 0)), (2000, 4), (255, 255, 255)),
        (image((4000, 8), mode="I;16", colour=0x4000), (2000, 4), (64, 64, 64)),
    ],
    ids=["wide", "gif", "transparent", "16 bits"],
)
def test_any_other_becomes_a_png_that_looks_the_same(data, size, colour):
    result = fitted(data)
    assert (result.format, result.size, result.getpixel((0, 0))) == ("PNG", size, colour)


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    assert fitted(image((40, 20), "JPEG", exif=exif)).size == (20, 40)


def test_a_heavy_one_becomes_a_jpeg():
    Image.frombytes("RGB", (700, 700), random.Random(1).randbytes(3 * 700 * 700)).save(out := io.BytesIO(), "PNG")
    result = fitted(out.getvalue())
    assert (result.format, result.size) == ("JPEG", (700, 700))


def test_one_that_cannot_be_opened_is_refused_with_its_cause(monkeypatch):
    with pytest.raises(Unreadable, match="damaged"):
        fit(image()[:45])
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    with pytest.raises(Unreadable, match="too many pixels"):
        fit(image())
