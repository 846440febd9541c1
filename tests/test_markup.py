import pytest

from swarmstudio.web.markup import render


def test_markdown_becomes_html():
    html = render("**bold** and [a link](https://example.com)\n\n| a |\n| - |\n| 1 |")
    assert "<strong>bold</strong>" in html
    assert 'href="https://example.com"' in html
    assert "<td>1</td>" in html


def test_html_stays_text():
    assert render("<b onclick=x()>hi</b>") == "<p>&lt;b onclick=x()&gt;hi&lt;/b&gt;</p>\n"


def test_an_image_becomes_a_link():
    html = render("![chart](https://example.com/a.png)")
    assert "<img" not in html
    assert ">chart</a>" in html


@pytest.mark.parametrize("target", ["javascript:alert(1)", "data:text/html,x", "file:///notes"])
def test_only_web_and_mail_links_work(target):
    assert "href" not in render(f"[here]({target})")


def test_broken_characters_do_not_break_it():
    assert "after" in render("\0 \ud83d after")


@pytest.mark.slow
def test_a_table_of_mostly_empty_cells_is_shown_as_it_was_written():
    wide = "|<b>" * 250 + "|\n" + "|-" * 250 + "|\n" + "|x\n" * 250 + "\n"
    html = render(wide * 8)
    assert html.startswith('<pre tabindex="0"><code>|&lt;b&gt;|')
    assert len(html) < 5 * len(wide * 8)


@pytest.mark.slow
def test_a_long_report_with_a_real_table_is_rendered():
    html = render("| a | b | c |\n| - | - | - |\n" + "| one | 2 | three |\n" * 1000)
    assert html.count("<td>") == 3000
