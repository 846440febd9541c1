"""The `{parameter}` and `{secret.NAME}` placeholders of one request."""

from collections.abc import Callable

from swarmstudio.engine.events import Json
from swarmstudio.text import as_text, fill, lone_placeholder


class Placeholders:
    """A value of None is a parameter that the call left out."""

    def __init__(self, values: Json) -> None:
        self.values = values

    def fill(self, template: str, escape: Callable[[str], str] = str) -> str:
        return fill(template, {name: escape(as_text(value)) for name, value in self.used_in(template).items()})

    def used_in(self, template: str) -> Json:
        return {name: value for name, value in self.values.items() if f"{{{name}}}" in template}

    def alone(self, template: object) -> str | None:
        """The placeholder's name, if the template is one placeholder and nothing else."""
        name = lone_placeholder(template) if isinstance(template, str) else None
        return name if name in self.values else None

    def left_out(self, template: object) -> bool:
        name = self.alone(template)
        return name is not None and self.values[name] is None
