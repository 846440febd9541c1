"""PDF, page by page."""

import math
import statistics
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE, FPDFText_GetCharAngle

from swarmstudio.readers.reading import Reading, Section, Unreadable
from swarmstudio.text import shorten

# PDFium ends lines with CRLF, and marks where it joined a word that was hyphenated across two lines.
_MARKS = str.maketrans("", "", "\r\x02\ufffe")
_LONGEST_STAMP = 40  # characters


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
    """None for a page that has only pictures, or is a scan with a stamp or a page number on it."""
    with closing(document[index]) as page:
        text = _text(page).translate(_MARKS).strip()
        if len(text) > _LONGEST_STAMP:
            return text
        pictures = (picture.get_bounds() for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
        areas = [(right - left) * (top - bottom) for left, bottom, right, top in pictures]
        return None if areas and (not text or max(areas) > 0.8 * math.prod(page.get_size())) else text


def _text(page: pypdfium2.PdfPage) -> str:
    """PDFium jumbles and joins lines that are drawn or shown on their side, so the page is turned upright first."""
    page.set_rotation(0)
    with closing(page.get_textpage()) as layer:
        length = layer.count_chars()
        angles = [FPDFText_GetCharAngle(layer, index) for index in range(0, length, length // 20 + 1)]
        quarters = statistics.mode([round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])
        if not quarters:
            return str(layer.get_text_bounded())
    turn = pypdfium2.PdfMatrix().rotate(90 * quarters, ccw=True)
    for drawn in page.get_objects(max_depth=1):
        drawn.transform(turn)
    with closing(page.get_textpage()) as layer:
        return str(layer.get_text_bounded(*turn.on_rect(*page.get_bbox())))
