"""An image as every provider takes it: an upright PNG or JPEG, small enough for a message to hold twenty."""

import io

from PIL import Image, ImageOps
from PIL.ExifTags import Base

from swarmstudio.readers.reading import Unreadable

LONGEST_SIDE = 2000  # pixels. Anthropic's limit for a request with many images
MOST_BYTES = 1_100_000  # twenty of these in base64 are within its 32 MB
_AS_THEY_ARE = {"PNG": "image/png", "JPEG": "image/jpeg"}  # llama.cpp reads no WebP, and Gemini no GIF
_UPRIGHT = 1


def fit(data: bytes) -> tuple[str, bytes]:
    """Its media type and bytes. Of an animation, the first frame."""
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            is_small = max(image.size) <= LONGEST_SIDE and len(data) <= MOST_BYTES
            is_upright = image.getexif().get(Base.Orientation, _UPRIGHT) == _UPRIGHT
            if is_small and is_upright and image.format in _AS_THEY_ARE:
                image.load()
                return _AS_THEY_ARE[image.format], data
            image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            return _smaller(_on_white(ImageOps.exif_transpose(image)), is_photo=image.format in ("JPEG", "MPO"))
    except Image.DecompressionBombError:
        raise Unreadable("It has too many pixels. Save a smaller copy.") from None
    except (OSError, SyntaxError, ValueError):
        raise Unreadable("It is a damaged image.") from None


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":  # converting would clip it to white
        image = image.point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _smaller(image: Image.Image, is_photo: bool) -> tuple[str, bytes]:
    """PNG keeps a screenshot's text sharp, so it is tried first."""
    side = LONGEST_SIDE
    while True:
        image.thumbnail((side, side))
        for format in ("JPEG",) if is_photo else ("PNG", "JPEG"):
            image.save(out := io.BytesIO(), format, quality=85)
            if out.tell() <= MOST_BYTES:
                return _AS_THEY_ARE[format], out.getvalue()
        side, is_photo = max(image.size) * 3 // 4, True
