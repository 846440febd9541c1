"""Files as text: PDF, Word, HTML, Markdown, text, CSV and xlsx. Each is read in another process, under limits."""

from swarmstudio.readers.formats import SUFFIXES, Format, format_of
from swarmstudio.readers.pool import aread, fit_image, read
from swarmstudio.readers.reading import MAX_BYTES, Reading, Section, Unreadable

__all__ = [
    "MAX_BYTES",
    "SUFFIXES",
    "Format",
    "Reading",
    "Section",
    "Unreadable",
    "aread",
    "fit_image",
    "format_of",
    "read",
]
