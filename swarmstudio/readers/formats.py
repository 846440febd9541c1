"""Which reader a file is for. This is quick, so it can be asked before the file is stored."""

from pathlib import PurePath
from typing import Literal

from swarmstudio.readers.reading import MAX_BYTES, Unreadable

Format = Literal["pdf", "word", "workbook", "html", "table", "text"]

SUFFIXES: dict[str, Format] = {
    ".pdf": "pdf",
    ".docx": "word",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".csv": "table",
    ".tsv": "table",
    ".md": "text",
    ".markdown": "text",
    ".txt": "text",
}
_TYPES: dict[str, Format] = {
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "word",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "workbook",
    "text/html": "html",
    "text/csv": "table",
}
_SAVE_AS = dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), ".docx")
_SAVE_AS |= dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx")
_SAVE_AS |= dict.fromkeys((".ppt", ".pptx", ".odp"), "PDF")
_SAMPLE = 4096


def format_of(name: str, data: bytes, content_type: str = "") -> Format:
    """A file of no known kind, such as JSON or a log, is text unless it is binary. Raises Unreadable."""
    suffix = PurePath(name).suffix.lower()
    if len(data) > MAX_BYTES:
        raise Unreadable(f"It is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    if not data:
        raise Unreadable("It is empty.")
    if data.startswith(b"%PDF-"):
        return "pdf"
    if known := SUFFIXES.get(suffix) or _TYPES.get(content_type):
        return known
    if suffix in _SAVE_AS:
        raise Unreadable(f"A {suffix} file cannot be read. Save it as {_SAVE_AS[suffix]}.")
    if b"\0" in data[:_SAMPLE]:
        raise Unreadable("It is not a PDF, Word, HTML, Markdown, text, CSV or xlsx file.")
    return "text"
