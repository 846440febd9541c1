"""Small PDF, Word, Excel and image files, made on the spot."""

import io
import zipfile

import openpyxl
from PIL import Image

PICTURE = object()  # a page that is only a picture
STAMPED_SCAN = object()

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def pdf(*pages, locked=False, rotate=0, matrix="1 0 0 1 0 0"):
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    for page in pages:
        if page is PICTURE:
            drawn = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID A EI Q"
        elif page is STAMPED_SCAN:
            drawn = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID A EI Q BT /F 9 Tf 30 9 Td (Scanned) Tj ET"
        else:
            drawn = (
                f"{matrix} cm BT /F 9 Tf 11 TL 30 780 Td "
                + " ".join(f"<{line.encode().hex()}> '" for line in page.split("\n"))
                + " ET"
            )
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        box = f"/Rotate {rotate} /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {box} /Contents {len(objects)} 0 R >>")
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects[1] = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock if locked else ''} >>"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{offsets}"
    return f"{text}{table}{trailer}\nstartxref\n{len(text)}\n%%EOF".encode()


def image(size=(8, 8), format="PNG", mode="RGB", colour="red", **options):
    Image.new(mode, size, colour).save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def docx(*blocks, **parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        body = f'<w:document xmlns:w="{_WORD}"><w:body>{"".join(blocks)}</w:body></w:document>'
        archive.writestr("word/document.xml", body)
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="{_WORD}">{content}</w:{name}>')
    return out.getvalue()


def xlsx(change=lambda book: None, **sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(out)
    return out.getvalue()
