import io
import zipfile
from datetime import date

import pytest

from swarmstudio import bounded, readers
from swarmstudio.readers import pool
from tests.support.documents import PICTURE, STAMPED_SCAN, docx, paragraph, pdf, xlsx

OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(100)


async def test_pdf_keeps_its_page_numbers_and_names_scanned_pages():
    reading = await readers.aread("terms", pdf("Returns take\nthirty days.", PICTURE, "", "Repairs are free."))

    assert reading.text == "[Page 1]\nReturns take\nthirty days.\n\n[Page 4]\nRepairs are free."
    assert reading.note == "Pages that are pictures with no text were left out: 2."


@pytest.mark.parametrize("rotate", [0, 90, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 .7 -.7 0 600 0", "0 -.7 .7 0 0 800"])
def test_a_page_on_its_side_is_read_in_order(rotate, matrix):
    text = "Returns\ntake thirty days\nor less."

    assert readers.read("a.pdf", pdf(text, rotate=rotate, matrix=matrix)).sections[0].text == text


def test_a_cell_that_spans_rows_is_in_each_of_them():
    rows = "<tr><td>a<td>b<td>c<tr><td rowspan=3>K<td>1<td rowspan=2>L<tr><td>2<tr><td rowspan=x>3<td>M"

    text = readers.read("a.html", f"<table>{rows}</table>".encode()).text

    assert text == "| a | b | c |\n| --- | --- | --- |\n| K | 1 | L |\n| K | 2 | L |\n| K | 3 | M |"


def test_word_keeps_headings_and_tables():
    row = f"<w:tbl><w:tr><w:tc>{paragraph('Kettle')}</w:tc><w:tc>{paragraph('€30')}</w:tc></w:tr></w:tbl>"

    text = readers.read("Prices.DOCX", docx(paragraph("Prices", "Heading1"), paragraph("退货 &amp; more"), row)).text

    assert text.startswith("# Prices\n\n退货 & more")
    assert "| Kettle | €30 |" in text


def test_word_keeps_what_a_field_shows():
    field = '<w:fldSimple w:instr="MERGEFIELD due"><w:r><w:t>1 May</w:t></w:r></w:fldSimple>'
    sentence = f"<w:p><w:r><w:t>Pay by </w:t></w:r>{field}<w:r><w:t>.</w:t></w:r></w:p>"

    assert readers.read("a.docx", docx(sentence)).text == "Pay by 1 May."


def test_word_keeps_text_boxes_and_footnotes_and_leaves_out_comments():
    box = f"<v:shape><v:textbox><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></v:textbox></v:shape>"
    runs = [
        '<w:t>Price</w:t><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/>',
        f'<w:pict xmlns:v="urn:schemas-microsoft-com:vml">{box}</w:pict>',
    ]
    data = docx(
        *(f"<w:p><w:r>{run}</w:r></w:p>" for run in runs),
        footnotes=f'<w:footnote w:id="2">{paragraph("With tax")}</w:footnote>',
        comments=f'<w:comment w:id="0">{paragraph("Too dear")}</w:comment>',
    )

    assert readers.read("a.docx", data).text == "Price[1]\n\nBoxed\n\n1. With tax ↑"


def test_workbook_shows_cells_as_a_spreadsheet_does():
    def change(book):
        book["Stock"]["B3"].number_format, book["Stock"]["C3"].number_format = "00000", "0%"
        book["Costs"].sheet_state = "hidden"

    rows = [
        ["Stock in May"],
        ["item", "code", "tax", "since", "sum"],
        ["Pan, small", 42, 0.07, date(2024, 5, 1), "=1+1"],
    ]

    reading = readers.read("stock.xlsx", xlsx(change, Stock=rows, Costs=[["margin"]]))

    assert reading.text == '# Stock\n\nStock in May\nitem,code,tax,since,sum\n"Pan, small",00042,7%,2024-05-01,=1+1'
    assert reading.sections[0].header == "item,code,tax,since,sum"
    assert reading.note == "Hidden sheets were left out: Costs."


def test_a_formula_that_came_to_an_empty_text_is_an_empty_cell():
    written, saved = zipfile.ZipFile(io.BytesIO(xlsx(Stock=[["Pan", '=IF(C1>0,"","order")', 4]]))), io.BytesIO()
    with zipfile.ZipFile(saved, "w") as book:
        for name in written.namelist():  # Excel marks the cell as a text, with an empty value
            book.writestr(name, written.read(name).replace(b'<c r="B1">', b'<c r="B1" t="str">'))

    assert readers.read("stock.xlsx", saved.getvalue()).text == "# Stock\n\nPan,,4"


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.html", b"<meta charset=cp1252><title>T</title><nav>x</nav><p>caf\xe9<script>y</script>", "# T\n\ncafé"),
        ("a.md", "\ufeff# Été\r\n\r\nHot\r\n".encode(), "# Été\n\nHot"),
        ("a.csv", b"a;b\r1,5;007\r", "a;b\n1,5;007"),
        ("a.json", b'{"a": 1}', '{"a": 1}'),
    ],
)
def test_text_formats(name, data, text):
    assert readers.read(name, data).text == text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(PICTURE), "scanned"),
        ("a.pdf", pdf(STAMPED_SCAN), "scanned"),
        ("a.pdf", pdf("Hello", locked=True), "locked with a password"),
        ("a.pdf", pdf("Hello")[:60], "damaged"),
        ("a.pdf", pdf(""), "no text"),
        ("a.docx", docx(paragraph("Hello"))[:-30], "damaged"),
        ("a.docx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        ("a.xlsx", OLD_OFFICE, "older Office format"),
        ("a.xlsx", docx(), "damaged"),
        ("a.doc", OLD_OFFICE, r"Save it as \.docx"),
        ("a.png", b"\x89PNG\0", "not a PDF, Word"),
        ("a.csv", "café".encode("cp1252"), "not UTF-8"),
        ("a.txt", "tea".encode("utf-16-le"), "not UTF-8"),
        ("a.txt", b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(readers.Unreadable, match=cause):
        readers.read(name, data)


def test_file_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(readers.Unreadable, match="limit of 25 MB"):
        readers.read("a.txt", b"a" * (readers.MAX_BYTES + 1))
    monkeypatch.setattr(pool, "BUDGET", bounded.Budget(seconds=0.05, megabytes=1500))
    with pytest.raises(readers.Unreadable, match=r"took more than 0\.05 s"):
        readers.read("a.html", b"<p>word</p>" * 500_000)
