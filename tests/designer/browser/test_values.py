from playwright.sync_api import expect

from tests.designer.browser.conftest import without_layout
from tests.designer.browser.test_forms import fill
from tests.designer.teams import desk


def insert(designer, label, placeholder):
    designer.field(label).locator("..").get_by_role("button", name="Insert a placeholder").click()
    choices = designer.page.get_by_role("group", name="Choices")
    expect(choices).to_be_visible()
    offered = choices.locator("bdi").all_inner_texts()
    choices.get_by_role("button", name=placeholder).click()
    return offered


def test_a_guarded_desk_with_trusted_values_is_made_in_the_forms(design, page, check_accessibility):
    designer = design(desk())
    expect(designer.form.locator("details[open]")).to_have_count(0)
    designer.unfold("Inputs")
    designer.press("+ Add input")
    fill(designer, {"Name of input 1": "user", "What to ask for: user": "Who"})
    designer.field("has a default").check()
    fill(designer, {"Default of user": "nobody"})
    designer.unfold("Guards")
    designer.pick("+ Guard the messages", "A new agent")
    expect(designer.field("Prompt")).to_be_focused()
    fill(designer, {"Prompt": "Is it about travel?", "Name": "on_topic"})
    expect(designer.node("on_topic")).to_contain_text("checks each message")
    designer.press("When it passes")
    fill(designer, {"Reply when it blocks": "Only travel, {input.usr}."})
    designer.form.get_by_role("button", name="Use {input.user}").click()
    check_accessibility(page)

    designer.node("general").click()
    designer.pick("+ Add a tool", "New: Fixed reply")
    designer.unfold("Values from the run")
    designer.press("+ Add argument")
    fill(designer, {"Name of argument 1": "id", "Reply": "Booked for {id}", "Save the result as": "booking"})
    insert(designer, "Value: id", "{input.user}")
    page.get_by_role("form", name="Try the tool").get_by_label("id").fill("7")
    designer.press("Call the tool")
    expect(page.get_by_role("textbox", name="Result", exact=True)).to_have_value("Booked for 7")

    designer.label("general", "flight").click()
    designer.unfold("Condition and tool")
    designer.field("Offered to the model").select_option("value")
    insert(designer, "Which value", "{state.booking}")
    designer.field("Test").select_option("contains")
    fill(designer, {"Text": "Booked"})
    designer.field("Tool to run on the way").select_option("new_tool")
    expect(designer.label("general", "flight")).to_have_attribute(
        "title", "if booking contains “Booked”, runs new_tool"
    )

    designer.node("flight").click()
    fill(designer, {"Prompt": "Read  first."})
    designer.field("Prompt").evaluate("box => box.setSelectionRange(5, 5)")
    offered = insert(designer, "Prompt", "{node.general}")
    assert {"{node.flight}", "{item}", "{last}"}.isdisjoint(offered)
    page.keyboard.type(",")
    designer.node("general").click()
    fill(designer, {"Name": "front"})

    draft = designer.saved()
    assert draft["inputs"] == {"user": {"ask": "Who", "default": "nobody"}}
    assert draft["input_guards"] == [
        {"node": "on_topic", "pass_if": {"field": "ok", "equals": True}, "reply": "Only travel, {input.user}."}
    ]
    tool = draft["tools"]["new_tool"]
    assert (tool["given"], tool["save_as"]) == ({"id": "{input.user}"}, "booking")
    assert draft["edges"][0]["if"] == {"value": "{state.booking}", "contains": "Booked"}
    assert draft["nodes"]["flight"]["prompt"] == "Read {node.front}, first."


def test_a_list_and_a_way_out_of_failure_are_made_in_the_forms(design, page, check_accessibility):
    document = desk()
    document["nodes"]["general"]["output_schema"] = {"type": "object", "properties": {"trips": {"type": "array"}}}
    designer = design(document, "?field=edges.0")
    designer.form.get_by_role("radio", name="Flow").check()
    designer.unfold("Once for each item")
    fill(designer, {"List": "half typed"})
    expect(designer.form.locator(".field-problem.error")).to_be_visible()
    insert(designer, "List", "{node.general.trips}")
    fill(designer, {"Items at once": 3})
    expect(designer.label("general", "flight")).to_have_text("each of general.trips")
    expect(designer.node("flight")).to_contain_text("once for each item")
    check_accessibility(page)

    designer.press("+ Reply")
    designer.node("flight").click()
    designer.pick("+ Connect to…", "reply")
    designer.form.get_by_role("button", name="reply always").click()
    designer.field("Taken").select_option("failed")
    designer.node("reply").click()
    assert "{item}" in insert(designer, "What it says", "{last}")

    draft = without_layout(designer.saved())
    assert draft["nodes"]["reply"] == {"kind": "reply", "text": "{last}"}
    assert draft["edges"] == [
        {"from": "general", "to": "flight", "kind": "flow", "each": "{node.general.trips}", "at_once": 3},
        {"from": "flight", "to": "reply", "kind": "flow", "if": "failed"},
    ]


def test_a_documents_tool_is_tried_with_a_query(design, page):
    designer = design(desk() | {"tools": {"look": {"kind": "documents", "collection": "Help"}}}, "?field=tools.look")
    trial = page.get_by_role("form", name="Try the tool")
    trial.get_by_label("query").fill("refunds")
    designer.press("Call the tool")
    expect(trial.get_by_label("Result")).to_contain_text("No collection named “Help”")
