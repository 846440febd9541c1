"""PDF, page by page."""

from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from swarmstudio.readers.reading import Reading, Section, Unreadable
from swarmstudio.text import shorten

# PDFium ends lines with CRLF, and marks where it joined a word that was hyphenated across two lines.
_MARKS = str.maketrans("", "", "\r\x02\ufffe")


def read(data: bytes) -> Reading:
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            pages = [_page(document, index) for index in range(len(document))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Unreadable("It is locked with a password. Save a copy without one.") from None
        raise Unreadable("It is damaged, or is not a PDF.") from None
    sections = tuple(Section(text, number) for number, text in enumerate(pages, 1) if text)
    scanned = [str(number) for number, text in enumerate(pages, 1) if text is None]
    if scanned and not sections:
        raise Unreadable("It is scanned: its pages are pictures with no text. Put it through OCR first.")
    note = f"Pages that are pictures with no text were left out: {shorten(', '.join(scanned), 100)}."
    return Reading(sections, note if scanned else "")


def _page(document: pypdfium2.PdfDocument, index: int) -> str | None:
    """None for a page that has only pictures."""
    with closing(document[index]) as page, closing(page.get_textpage()) as layer:
        text: str = layer.get_text_bounded().translate(_MARKS).strip()
        return None if not text and next(page.get_objects([FPDF_PAGEOBJ_IMAGE]), None) is not None else text
