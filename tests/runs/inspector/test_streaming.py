"""A reply in a browser, while it is still being written."""

import pytest
from playwright.sync_api import expect

from designer.actions import create_team
from tests.runs.inspector.teams import desk
from tests.support.model_server import Gate, Say

REPLY = """## Plan

Take the **early** train, *not* the ~~bus~~: `R10` &amp; `a &amp; <b>`, 2 * 3, \\*, ~5~ or <i>so</i>.
See [the times](https://example.com/?a=1&b=2) or https://example.com/bare.

3. Pack
4. Go
   - 早上好

- [x] Booked

- Paid

> Mind the gap.

| from | to |
| --- | --- |
| Oslo | Bergen |

---

```python
print("**<hi>**")
```

Done."""

# Each element with its attributes and children. White space between blocks shows as nothing, so it is left out.
OUTLINE = """(prose) => {
    const outline = (node) => node.nodeType === Node.TEXT_NODE ? node.data.trim() : [
        node.localName,
        ...[...node.attributes].filter(({name}) => name != "class").map(({name, value}) => `${name}=${value}`).sort(),
        ...[...node.childNodes].map(outline).filter(Boolean),
    ];
    const copy = prose.cloneNode(true);
    copy.normalize();
    return [prose.offsetHeight, outline(copy)];
}"""


def test_a_streaming_reply_looks_as_it_will_when_it_ends(watch, page, check_accessibility):
    gate = Gate()
    watch(desk(), Say(REPLY, pause=gate))
    expect(page.locator(".writing h2")).to_have_text("Plan")
    check_accessibility(page)
    check_that_the_end_changes_nothing(page, gate)


def test_so_does_one_in_the_designer(studio, page, model, owner):
    gate = Gate()
    model.script(Say(REPLY, pause=gate))
    studio.log_in(page, owner, create_team(owner, desk()).get_absolute_url())
    page.get_by_role("button", name="Try it", exact=True).click()
    page.get_by_label("Task", exact=True).fill("Plan my trip.")
    page.get_by_label("Task", exact=True).press("Enter")
    check_that_the_end_changes_nothing(page, gate)


def check_that_the_end_changes_nothing(page, gate):
    expect(page.locator(".writing")).to_contain_text("Done.")
    streaming = page.locator(".writing").evaluate(OUTLINE)
    gate.release()
    expect(page.locator(".run-status")).to_have_text("Completed")
    assert streaming == page.locator("article .prose").evaluate(OUTLINE)


def test_a_mark_that_is_still_open_is_not_shown(watch, page):
    watch(desk(), Say("From [1, 2 take the **early tr", pause=Gate()))
    expect(page.locator(".writing")).to_have_text("From [1, 2 take the early tr")
    expect(page.locator(".writing strong")).to_have_text("early tr")


def test_the_conversation_follows_a_reply_as_it_grows(watch, page):
    watch(desk(), Say("A line.\n\n" * 60 + "The end.", pause=Gate()))
    expect(page.get_by_text("The end.")).to_be_in_viewport()


def test_streaming_text_runs_nothing_and_loads_nothing(watch, page):
    picture = "http://127.0.0.1:1/picture.png"
    lines = [
        f'<img src="{picture}" onerror="document.title = 1"><script>document.title = 1</script>',
        f"![a picture]({picture})",
        "[one](javascript:alert(1)) [two](JaVa&#115;cript:alert(1)) <javascript:alert(1)> [three](data:text/html,hi)",
        "&lt;img src=x&gt; The end.",
    ]
    watch(desk(), Say("\n\n".join(lines), pause=Gate()))
    writing = page.locator(".writing")
    expect(writing.locator("p").last).to_have_text("<img src=x> The end.")
    expect(writing.locator("p").first).to_have_text(lines[0])
    expect(writing.locator(":not(p)")).to_have_text(["a picture"])
    expect(writing.get_by_role("link")).to_have_attribute("href", picture)


@pytest.mark.parametrize("depth", [1000, 20_000])
def test_endless_nesting_does_not_break_the_page(watch, page, depth):
    watch(desk(), Say(">" * depth + " The end.", pause=Gate()))
    expect(page.locator(".writing")).to_contain_text("The end.")
