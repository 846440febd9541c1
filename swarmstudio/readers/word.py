"""Word, as Markdown: headings, lists, tables, text boxes and footnotes."""

import io

import mammoth

from swarmstudio.readers import html, office
from swarmstudio.readers.reading import Reading, Section, Unreadable


def read(data: bytes) -> Reading:
    with office.opening(data, ".docx"):
        markup = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map="p[style-name='Title'] => h1:fresh",
            convert_image=lambda image: [mammoth.html.element("img", {"alt": image.alt_text or ""})],
        ).value
    _, text = html.to_markdown(markup)
    if not text and "<img" in markup:
        raise Unreadable("It is scanned: it has pictures and no text. Put it through OCR first.")
    return Reading((Section(text),))
