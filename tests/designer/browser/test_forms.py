from playwright.sync_api import expect

from designer import actions
from designer.documents import actions as documents
from swarmstudio.engine import spec, teamfile
from tests.designer.browser.conftest import without_layout
from tests.designer.teams import desk


def fill(designer, fields):
    for label, text in fields.items():
        designer.field(label).fill(str(text))


def keys_of(part):
    return {field.alias or name for name, field in part.model_fields.items()}


def test_every_key_of_a_team_and_an_agent_is_set_in_the_forms(design, page, check_accessibility):
    designer = design(desk())
    fill(designer, {"Team name": "Trips", "Description": "Books trips.", "Model": "dry-run"})
    designer.form.get_by_role("radio", name="Anyone to anyone").check()
    designer.field("Entry: who gets the task").select_option("flight")
    designer.unfold("Inputs")
    designer.press("+ Add input")
    fill(designer, {"Name of input 1": "city", "What to ask for: city": "Where to"})
    designer.unfold("State")
    designer.press("+ Add variable")
    designer.unfold("Guards")
    designer.pick("+ Guard the messages", "general")
    designer.pick("+ Guard the output", "general")
    designer.unfold("Output and ending")
    designer.field("Output").select_option("node")
    fill(designer, {"Stop phrase": "DONE"})
    designer.unfold("Name for programs")
    fill(designer, {"Slug": "trips"})
    designer.unfold("Model settings")
    designer.field("Temperature").press_sequentially("0.50")
    expect(designer.field("Temperature")).to_have_value("0.50")
    fill(designer, {"Longest reply (tokens)": 100, "Context size (Ollama)": 4096, "Top p": 0.9, "Seed": 7})
    fill(designer, {"Frequency penalty": 1, "Presence penalty": -1, "Reasoning effort": "low"})
    fill(designer, {"Top k": 40, "Min p": 0.05, "Repeat penalty": 1.1, "Fallback models": "a/c, a/d"})
    fill(designer, {"Stop sequences": "\\n\\n\nUser: "})
    check_accessibility(page)

    designer.press("Limits")
    for number, box in enumerate(designer.form.get_by_role("textbox").all(), 1):
        box.fill(str(number))

    designer.node("flight").click()
    designer.pick("+ Add a tool", "ask_user")
    for title in ("Role, goal", "Task and output", "Routing", "Model settings"):
        designer.unfold(title)
    fill(designer, {"Model": "a/b", "Role": "R", "Goal": "G", "Backstory": "B", "Temperature": 0})
    expect(designer.field("Fallback models")).to_have_attribute("placeholder", "Team default (a/c, a/d)")
    fill(designer, {"Fallback models": "none"})
    fill(designer, {"Its task in each turn": "T", "Expected output": "E", "Save the result as": "seat"})
    designer.press("+ Add field")
    fill(designer, {"Name of field 1": "booked"})
    designer.field("Type of booked").select_option("boolean")
    fill(designer, {"Examples that it keeps": "Hello"})
    designer.field("It only routes").check()
    designer.field("Wait for all branches").check()
    designer.form.get_by_role("radio", name="Only some").check()
    designer.form.get_by_role("checkbox", name="general").check()
    check_accessibility(page)

    draft = designer.saved()
    team, flight = teamfile.parse(draft), draft["nodes"]["flight"]
    assert (team.fallback_models, flight["fallback_models"]) == (["a/c", "a/d"], [])
    assert set(draft) == keys_of(spec.Team) - {"format", "tools"}
    assert set(draft["settings"]) == keys_of(spec.Settings)
    assert set(draft["limits"]) == keys_of(spec.Limits)
    assert set(flight) == keys_of(spec.Agent) - {"kind"}
    assert (team.settings.temperature, team.settings.stop, team.limits.max_handoffs) == (0.5, ["\n\n", "User: "], 1)
    assert (team.inputs, team.output.node, team.handoffs) == ({"city": "Where to"}, "flight", "any")
    assert (flight["sees"], flight["tools"], flight["settings"]) == (["general"], ["ask_user"], {"temperature": 0})
    booked = {"type": "object", "properties": {"booked": {"type": "boolean"}}, "required": ["booked"]}
    assert flight["output_schema"] == booked


def test_a_tool_is_made_from_rows_tried_and_given_to_a_tool_step(design, page, check_accessibility):
    designer = design(desk())
    designer.node("flight").click()
    designer.pick("+ Add a tool", "New: Fixed reply")
    fill(designer, {"Name": "search", "What the model is told about it": "Finds seats."})
    designer.press("+ Add parameter")
    fill(designer, {"Name of parameter 1": "cabin", "Description of cabin": "Which cabin"})
    designer.field("Type of cabin").select_option("choice")
    fill(designer, {"Choices of cabin": "economy, first", "Reply": "One {cabin} seat"})
    designer.field("Ask a person first").check()
    fill(designer, {"Seconds to approve it in": 3600})
    designer.field("Safe to run twice").check()
    fill(designer, {"Approvers": "owner, lead"})
    trial = page.get_by_role("form", name="Try the tool")
    for cabin, result in [("first", "One first seat"), ("roof", "The arguments do not fit")]:
        trial.get_by_label("cabin").fill(cabin)
        designer.press("Call the tool")
        expect(trial.get_by_label("Result")).to_contain_text(result)
    check_accessibility(page)

    cabin = {"type": "string", "enum": ["economy", "first"], "description": "Which cabin"}
    shared = {
        "description": "Finds seats.",
        "parameters": {"type": "object", "properties": {"cabin": cabin}, "required": ["cabin"]},
        "approval": True,
        "approval_timeout": 3600,
        "repeatable": True,
        "approvers": ["owner", "lead"],
    }
    assert designer.saved()["tools"] == {"search": shared | {"kind": "fixed", "reply": "One {cabin} seat"}}
    assert designer.saved()["nodes"]["flight"]["tools"] == ["search"]

    designer.form.get_by_role("radio", name="HTTP").check()
    designer.field("Method").select_option("POST")
    designer.press("+ Add header")
    fill(designer, {"Name of header 1": "X-Key", "Value: X-Key": "{secret.KEY}", "URL": "https://example.com/"})
    fill(designer, {"Body": '{"cabin": '})
    assert designer.saved()["tools"]["search"]["body"] == '{"cabin": '
    fill(designer, {"Body": '{"cabin": "{cabin}"}'})
    http = {"method": "POST", "url": "https://example.com/", "headers": {"X-Key": "{secret.KEY}"}}
    assert designer.saved()["tools"]["search"] == shared | http | {"kind": "http", "body": {"cabin": "{cabin}"}}

    designer.form.get_by_role("radio", name="MCP").check()
    fill(designer, {"Server": "files", "Only these of its tools": "read, list"})
    assert designer.saved()["tools"]["search"] == shared | {"kind": "mcp", "server": "files", "only": ["read", "list"]}

    designer.form.get_by_role("radio", name="Python").check()
    fill(designer, {"Code": "cabin.upper()"})
    designer.press("+ Tool step")
    designer.field("Tool").select_option("search")
    fill(designer, {"Value: cabin": "{last}"})
    draft = designer.saved()
    assert draft["tools"]["search"] == shared | {"kind": "python", "code": "cabin.upper()"}
    assert draft["nodes"]["tool_step"] == {"kind": "tool", "tool": "search", "arguments": {"cabin": "{last}"}}


def test_renaming_a_node_updates_every_reference_and_offers_to_change_the_prose(design, page):
    def team(name, mention):
        prompt = f"Call transfer_to_{name}. Leave flights to {mention}."
        return {
            "name": "Desk",
            "entry": name,
            "output": {"node": name},
            "nodes": {name: {}, "general": {"sees": [name], "prompt": prompt}},
            "edges": [{"from": "general", "to": name}, {"from": name, "to": "gen"}],
            "layout": {name: [0, 0], "general": [400, 0]},
        }

    designer = design(team("flight", "flight"), "?node=flight")
    expect(designer.field("Name")).to_be_focused()
    page.keyboard.type("general")
    expect(designer.form.get_by_role("alert")).to_contain_text("That name is taken.")
    page.keyboard.type("_air")
    assert designer.saved() == team("general_air", "flight")
    assert list(designer.saved()["nodes"]) == ["general_air", "general"]

    designer.press("Change them too")
    assert designer.saved() == team("general_air", "general_air")
    designer.press("Undo")
    designer.field("Name").fill("air")
    designer.press("Undo")
    assert designer.saved() == team("general_air", "flight")


def test_checks_follow_the_typing_link_to_their_place_and_fix_it(design, page):
    designer = design(desk() | {"edges": []}, "?node=general&field=prompt")
    expect(designer.field("Prompt")).to_be_focused()
    designer.field("Prompt").fill("Hand off to flight for seats.")
    missing = designer.checks.get_by_role("listitem").filter(has_text="no edge").filter(has_text="general")
    missing.locator(".fix").first.click()
    expect(designer.label("general", "flight")).to_be_visible()

    designer.saved()
    page.goto(page.url.split("?")[0] + "?field=limits.max_handoffs")
    expect(designer.field("Most handoffs")).to_be_focused()
    page.keyboard.type("many")
    assert designer.saved()["limits"] == {"max_handoffs": "many"}
    designer.node("flight").click()
    designer.checks.get_by_role("button", name="Show").click()
    expect(designer.field("Most handoffs")).to_be_focused()
    expect(designer.field("Most handoffs")).to_have_attribute("aria-invalid", "true")


def test_the_large_editor_edits_the_prompt_and_the_preview_shows_what_the_model_gets(design, page, check_accessibility):
    designer = design(desk(), "?node=general")
    designer.press("Expand")
    page.get_by_role("dialog").get_by_role("textbox").fill("Be <b>brief</b>.")
    page.keyboard.press("Escape")
    designer.press("See what the model gets")
    expect(page.get_by_role("dialog")).to_contain_text("Be <b>brief</b>.")
    expect(page.get_by_role("dialog")).to_contain_text("transfer_to_flight")
    check_accessibility(page)
    assert without_layout(designer.saved())["nodes"]["general"]["prompt"] == "Be <b>brief</b>."


def test_a_check_that_comes_in_the_middle_of_a_click_does_not_move_its_control(design, page):
    designer, held = design(desk()), []
    page.route("**/checks/", lambda route: held.append(route))
    with page.expect_request("**/checks/"):
        designer.field("Model").fill("nowhere/model")
    designer.saved()
    designer.form.locator("summary", has_text="Inputs").hover(position={"x": 40, "y": 2})
    page.mouse.down()
    with page.expect_request_finished(lambda request: request.url.endswith("/checks/")):
        held.pop().continue_()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.mouse.up()

    expect(designer.button("+ Add input")).to_be_visible()
    expect(designer.form.locator(".field-problem")).to_contain_text("nowhere")


def test_a_collection_is_attached_in_the_form_and_the_page_follows_the_studio(design, page, owner):
    designer = design({"name": "Desk", "nodes": {"a": {"prompt": "Answer."}}})
    collection = documents.create_collection(owner, "Help pages")
    with page.expect_response(lambda response: "checks/?setup" in response.url):
        page.evaluate("dispatchEvent(new Event('focus'))")
    designer.node("a").click()
    designer.pick("+ Add a tool", "New: Documents")
    designer.field("Collection").fill("Help pages")
    expect(designer.checks).to_contain_text("No collection called Help pages")
    designer.press("Attach it to this team")
    expect(page.get_by_text("No problems found")).to_be_visible()
    expect(designer.button("Attach it to this team")).to_be_hidden()
    assert collection.uses.get().team == designer.team
    assert designer.saved()["tools"] == {"search_documents": {"kind": "documents", "collection": "Help pages"}}

    badge = page.locator("#published-badge")
    expect(badge).to_be_empty()
    designer.press("Publish")
    expect(badge).to_have_text("Published as v1")
    designer.field("What the model is told about it").fill("Searches.")
    expect(badge).to_have_text("Differs from v1")

    designer.saved()
    actions.publish(designer.team, owner)
    documents.delete_collection(collection, owner)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(badge).to_have_text("Published as v2")
    expect(designer.checks).to_contain_text("No collection called Help pages")

    design({"name": "Bare", "nodes": {"a": {}}})
    expect(page.get_by_text("nothing tells a what to do")).to_be_visible()
