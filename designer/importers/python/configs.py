"""The entries of a project's YAML files, as its Python picks them out."""

from collections.abc import Mapping
from typing import Any

from designer.importers.python import operations
from designer.importers.python.values import ConfigEntry, Names, Unknown


class Configs:
    def __init__(self, contents: Mapping[str, Any]) -> None:
        self._contents = {kind: content for kind, content in contents.items() if isinstance(content, dict)}
        self.keys_read: set[str] = set()  # of the entries whose parts the Python picks out

    def entry(self, holder: Any, key: str) -> ConfigEntry:
        """`holder[key]`, where the holder is not known and may be one of the files."""
        # CrewAI replaces the path in `agents_config` with the file's content, and other projects load it themselves.
        spelt = (holder.spelling if isinstance(holder, Unknown) else holder if isinstance(holder, str) else "").lower()
        found = {kind: item for kind, content in self._contents.items() if isinstance(item := content.get(key), dict)}
        meant = [item for kind, item in found.items() if len(found) == 1 or kind.removesuffix("s") in spelt]
        return ConfigEntry(key, meant[0] if len(meant) == 1 else None)

    def as_mapping(self, holder: Any) -> Names | None:
        if isinstance(holder, ConfigEntry):
            self.keys_read.add(holder.key)
        return operations.entries(holder)
