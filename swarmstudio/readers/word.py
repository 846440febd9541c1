"""Word, as Markdown: headings, lists, tables, text boxes and footnotes."""

import io
from zipfile import ZipFile

import mammoth
from lxml import etree

from swarmstudio.readers import html, office
from swarmstudio.readers.reading import Reading, Section, Unreadable


def read(data: bytes) -> Reading:
    with office.opening(data, ".docx"):
        markup = mammoth.convert_to_html(
            _with_fields_as_text(data),
            style_map="p[style-name='Title'] => h1:fresh",
            convert_image=lambda image: [mammoth.html.element("img", {"alt": image.alt_text or ""})],
        ).value
    _, text = html.to_markdown(markup)
    if not text and "<img" in markup:
        raise Unreadable("It is scanned: it has pictures and no text. Put it through OCR first.")
    return Reading((Section(text),))


def _with_fields_as_text(data: bytes) -> io.BytesIO:
    """Mammoth drops a simple field, such as a date or a table's number, with its text. It needs no picture's bytes."""
    plain = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as given, ZipFile(plain, "w") as archive:
        for name in dict.fromkeys(name for name in given.namelist() if name.lower().endswith((".xml", ".rels"))):
            if b"fldSimple" in (part := given.read(name)):
                root = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
                etree.strip_tags(root, "{*}fldSimple")
                part = etree.tostring(root)
            archive.writestr(name, part)
    return plain
