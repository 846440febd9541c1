"""A page, filmed as a GIF at its real speed."""

import base64
import io
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Locator, Page

FRAME_SECONDS = 0.25
LAST_FRAME_MS = 3000


def film(page: Page, until: Locator, path: Path) -> None:
    shots = _record(page, until)
    durations = [round((later - earlier) * 1000) for (earlier, _), (later, _) in pairwise(shots)]
    first, *rest = _in_one_palette([Image.open(io.BytesIO(png)) for _, png in shots])
    first.save(path, save_all=True, append_images=rest, duration=[*durations, LAST_FRAME_MS], loop=0)


def _record(page: Page, until: Locator) -> list[tuple[float, bytes]]:
    """Chromium sends frames as it paints them, which is much quicker than asking for screenshots."""
    shots: list[tuple[float, bytes]] = []
    session = page.context.new_cdp_session(page)

    def keep(frame: dict[str, Any]) -> None:
        at = frame["metadata"]["timestamp"]
        if not shots or at - shots[-1][0] >= FRAME_SECONDS:
            shots.append((at, base64.b64decode(frame["data"])))
        session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    session.on("Page.screencastFrame", keep)
    session.send("Page.startScreencast", {"format": "png"})
    until.wait_for(timeout=120_000)
    session.send("Page.stopScreencast")
    ending = page.screenshot()
    return [*shots, (shots[-1][0] + FRAME_SECONDS, ending)]


def _in_one_palette(frames: list[Image.Image]) -> list[Image.Image]:
    """What does not move then keeps its exact pixels, and a frame stores only the rest."""
    width, height = frames[0].size
    boxes = [(0, number * height, width, (number + 1) * height) for number in range(len(frames))]
    strip = Image.new("RGB", (width, len(frames) * height))
    for frame, box in zip(frames, boxes, strict=True):
        strip.paste(frame, box)
    reduced = strip.quantize(255)
    return [reduced.crop(box) for box in boxes]
