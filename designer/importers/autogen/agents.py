"""AutoGen's agents and model clients."""

from designer.importers import model_choice
from designer.importers.autogen.component import Component
from designer.importers.autogen.draft import Part, TeamBuilder
from designer.importers.fields import Fields, without_blanks
from designer.importers.notes import Notes

_CONNECTIONS = {"Azure": "azure", "Anthropic": "anthropic", "Ollama": "ollama"}
# Agents whose abilities are Python classes: what is lost, and the built-in tool that comes nearest.
_SPECIALISTS = {
    "MultimodalWebSurfer": ("browser", "read_web_page"),
    "CodeExecutorAgent": ("code executor", "run_python"),
    "FileSurfer": ("access to files", None),
}
_PLAIN = ("AssistantAgent", "MagenticOneCoderAgent")
_DEFAULTS = {"tool_call_summary_format": "{result}", "max_tool_iterations": 1}


def human_of(proxy: Component, name: str, notes: Notes) -> Part:
    human = {"kind": "human", "description": proxy.text("description"), "prompt": "{last}"}
    proxy.report(name, notes)
    return without_blanks(human)


def agent_of(agent: Component, name: str, tools: list[str], draft: TeamBuilder) -> Part:
    notes, description = draft.notes, agent.text("description")
    prompt = agent.text("system_message") or agent.text("instructions")
    if agent.kind not in _PLAIN:
        lost, nearest = _SPECIALISTS.get(agent.kind, (f"`{agent.kind}` code", None))
        instead = f" It has the tool `{nearest}` instead." if nearest else ""
        notes.add(f"`{name}` was kept as an agent, but its {lost} was not imported.{instead}")
        tools = [*tools, *filter(None, [nearest])]
        prompt = prompt or (f"Your part in the team: {description}" if description else "")
    draft.handoffs += [(name, *_handoff(value, place, name, notes)) for value, place in agent.items("handoffs")]
    node = {"description": description, "prompt": prompt, **model_of(agent, name, notes)}
    node |= {"tools": list(dict.fromkeys(tools)), "output_schema": _output_schema(agent, name, notes)}
    note_context(agent, name, notes)
    agent.skip("model_client_stream", "reflect_on_tool_use")
    agent.skip(*(key for key, default in _DEFAULTS.items() if agent.unread.get(key) == default)).report(name, notes)
    return without_blanks(node)


def _handoff(value: object, place: tuple[str | int, ...], owner: str, notes: Notes) -> tuple[str, str]:
    handoff = Fields({"target": value} if isinstance(value, str) else value, place)
    target, when = handoff.needed_text("target"), handoff.text("description")
    if (
        not handoff.text("message").startswith(f"Transferred to {target},")
        and isinstance(value, dict)
        and value.get("message")
    ):
        notes.add(f"The fixed message of the handoff from `{owner}` to `{target}` was left out; the model writes one.")
    if handoff.text("name").lower() not in ("", f"transfer_to_{target}".lower()):
        notes.add(
            f"The handoff from `{owner}` to `{target}` is offered as `transfer_to_{target}`, not by its own name."
        )
    handoff.report(owner, notes)
    return target, "" if when == f"Handoff to {target}." else when


def _output_schema(agent: Component, name: str, notes: Notes) -> Part | None:
    factory = agent.child("structured_message_factory")
    if factory is None:
        return None
    schema = factory.take("json_schema", dict)
    factory.skip("content_model_name").report(name, notes)
    return schema


def note_context(holder: Component, name: str, notes: Notes) -> None:
    context = holder.child("model_context")
    if context and context.kind == "UnboundedChatCompletionContext":
        context.report(name, notes)
    elif context:
        notes.add(f"The `{context.kind}` of `{name}` was left out. Old turns go only when they no longer fit.")


def model_of(holder: Component, name: str, notes: Notes) -> Part:
    client = holder.child("model_client")
    if client is None:
        return {}
    model, server = client.text("model"), model_choice.own_server(client, notes)
    if not model:
        notes.add(f"The `{client.kind}` of `{name}` names no model, so it uses your default one.")
        return {}
    by_class = next((connection for word, connection in _CONNECTIONS.items() if word in client.kind), None)
    connection = server or by_class or model_choice.maker_of(model) or "openai"
    client.unread |= client.take("options", dict) or {}
    settings = model_choice.settings_of(client)
    client.skip("model_info", "model_capabilities", "follow_redirects").report(name, notes)
    return without_blanks({"model": f"{connection}/{model}", "settings": settings})
