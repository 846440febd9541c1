"""AutoGen and AutoGen Studio component JSON, as `dump_component()` writes it."""

from typing import Any

from designer.importers.autogen.component import Component
from designer.importers.autogen.teams import team_of
from designer.importers.notes import Notes
from swarmstudio.engine.teamfile import Document, Place, refusal


def recognises(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "nodes" not in value
        and not value.keys().isdisjoint(("provider", "component", "components"))
    )


def convert(value: dict[str, Any], name: str, notes: Notes) -> Document:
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
