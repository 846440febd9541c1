"""AutoGen and AutoGen Studio component JSON, as `dump_component()` writes it."""

from typing import Any

from designer.importers.autogen.component import Component
from designer.importers.autogen.teams import team_of
from designer.importers.notes import Notes
from swarmstudio.engine.teamfile import Document, Place, refusal


def recognises(value: Any) -> bool:
    if not isinstance(value, dict) or "nodes" in value:
        return False
    return not value.keys().isdisjoint(("provider", "component", "components")) or bool(_older_format(value))


def _older_format(value: dict[str, Any]) -> str:
    if "provider" in value:
        return ""
    if not value.keys().isdisjoint(("team_type", "agent_type")):
        return "0.4.0"
    is_workflow = "summary_method" in value or {"sender", "receiver"} <= value.keys()
    return "0.1 or earlier" if is_workflow else ""


def convert(value: dict[str, Any], name: str, notes: Notes) -> Document:
    if older := _older_format(value):
        raise refusal(
            f"This is an older AutoGen format, from AutoGen Studio {older}. The importer reads the later one, in which "
            "each component has a `provider`. Build the team in a current AutoGen Studio and export it again."
        )
    root = Component(*_unwrap(value, notes))
    title = root.title or name
    return {"format": 1, "name": title} | team_of(root, title, notes)


def _unwrap(value: dict[str, Any], notes: Notes) -> tuple[Any, Place]:
    """AutoGen Studio wraps a stored team in `component`, and the teams of a gallery in `components`."""
    if "provider" in value:
        return value, ()
    if "component" in value:
        return value["component"], ("component",)
    match value["components"]:
        case {"teams": [first, *others]}:
            notes.add(
                f"This is a gallery of {len(others) + 1} teams and other parts. Only its first team was imported."
            )
            return first, ("components", "teams", 0)
    raise refusal("This AutoGen Studio gallery holds no team.", ("components",))
