"""Running a reader in a process with limits, because one odd file can make a parser take any time and memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module

from swarmstudio import bounded
from swarmstudio.readers.formats import Format, format_of
from swarmstudio.readers.reading import MAX_CHARACTERS, Reading, Unreadable, too_much_text
from swarmstudio.text import storable

BUDGET = bounded.Budget(seconds=60, megabytes=1500)

_pool = bounded.ProcessPool(4)


def read(name: str, data: bytes, content_type: str = "") -> Reading:
    """For a thread that may wait. Raises Unreadable."""
    with _within_budget():
        return _pool.run(BUDGET, _read, format_of(name, data, content_type), data)


async def aread(name: str, data: bytes, content_type: str = "") -> Reading:
    """`read`, for an event loop. Cancelling it ends the work."""
    with _within_budget():
        return await _pool.arun(BUDGET, _read, format_of(name, data, content_type), data)


async def fit_image(data: bytes) -> tuple[str, bytes]:
    """The media type and bytes to send to a model. Raises Unreadable."""
    with _within_budget():
        return await _pool.arun(BUDGET, _fit, data)


@contextmanager
def _within_budget() -> Iterator[None]:
    try:
        yield
    except bounded.OverBudget as over:
        raise Unreadable(f"Reading it {over}.") from None


def _fit(data: bytes) -> tuple[str, bytes]:
    from swarmstudio.readers import image

    return image.fit(data)


def _read(format: Format, data: bytes) -> Reading:
    # Some parsers import numpy, which would set memory aside for each of the machine's cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    reading: Reading = import_module(f"swarmstudio.readers.{format}").read(data)
    sections = tuple(replace(s, text=storable(s.text).strip()) for s in reading.sections if s.text.strip())
    if not sections:
        raise Unreadable("It has no text.")
    if sum(len(section.text) for section in sections) > MAX_CHARACTERS:
        raise too_much_text()
    return replace(reading, sections=sections)
