"""One AutoGen component: a class's name and its config. The name is only ever compared, never imported."""

from typing import Any

from designer.importers.fields import Fields
from swarmstudio.engine.teamfile import Place


class Component(Fields):
    def __init__(self, value: Any, place: Place) -> None:
        head = Fields(value, place)
        self.kind = head.needed_text("provider").rpartition(".")[2]
        self.type = head.text("component_type")
        self.label = head.text("label")
        # Unless the author labelled it, the description is the class's own docstring.
        self.about = head.text("description") if self.label != self.kind else ""
        super().__init__(head.take("config", dict) or {}, (*place, "config"))

    @property
    def is_team(self) -> bool:
        return self.type == "team" or "participants" in self.unread

    @property
    def title(self) -> str:
        """What the author called it, if anything."""
        names = (self.label, self.unread.get("name"))
        return next((name for name in names if isinstance(name, str) and name.strip() and name != self.kind), "")

    def child(self, key: str) -> "Component | None":
        return next(iter(self.children(key)), None)

    def needed_child(self, key: str) -> "Component":
        if child := self.child(key):
            return child
        raise self.fault(key, f"`{key}` is missing.")

    def children(self, key: str) -> "list[Component]":
        return [Component(value, place) for value, place in self.items(key)]
