"""A document as YAML that reads well, and means the same to a YAML 1.1 reader."""

import io
import json
from typing import Any

import yaml

from swarmstudio.engine.teamfile.large_files import LARGE, apart_if
from swarmstudio.engine.teamfile.yaml_values import plain_value

_WIDTH = 110
_ONE_LINE = 100
# The emitter takes these for line breaks, and a reader would not give them back as they were.
_MUST_ESCAPE = frozenset("\x85\u2028\u2029")
_OPEN_KEYS = ("nodes", "tools", "limits", "layout", "edges")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def write_plain(self, text: str, split: bool = True) -> None:
        super().write_plain(text, split=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None
        if not _MUST_ESCAPE.isdisjoint(data):
            style = '"'
        elif _is_long_prose(data):
            style = ">"
        elif "\n" in data:
            style = "|"
        elif plain_value(data) != data:
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


def _is_long_prose(text: str) -> bool:
    """Paragraphs too long for a line, with no line break or indentation that folding would hide."""
    paragraphs = text.removesuffix("\n").split("\n\n")
    is_plain = all("\n" not in paragraph and paragraph[:1].strip() for paragraph in paragraphs)
    return is_plain and max(map(len, paragraphs)) > _WIDTH


_Dumper.add_representer(str, _Dumper.represent_str)


def dump(document: dict[str, Any] | list[Any]) -> str:
    return apart_if(len(json.dumps(document, default=str)) > LARGE, _dump, document)


def _dump(document: dict[str, Any] | list[Any]) -> str:
    stream = io.StringIO()
    dumper = _Dumper(stream, allow_unicode=True, sort_keys=False, width=_WIDTH)
    root = dumper.represent_data(document)
    _fold(root, may_close=False)
    dumper.open()
    dumper.serialize(root)
    dumper.close()
    return stream.getvalue()


def _fold(node: yaml.Node, may_close: bool = True, key: str = "") -> None:
    """Put each short list of names, edge or position on one line."""
    if not isinstance(node, yaml.CollectionNode):
        return
    pairs = node.value if isinstance(node, yaml.MappingNode) else [(None, item) for item in node.value]
    for name, item in pairs:
        is_member = key in ("nodes", "tools") and isinstance(item, yaml.MappingNode)
        _fold(item, not is_member, name.value if name else "")
    scalars = [part for pair in pairs for part in pair if part is not None]
    is_flat = all(isinstance(part, yaml.ScalarNode) and part.style not in ("|", ">") for part in scalars)
    stays_open = not may_close or (key in _OPEN_KEYS and isinstance(node, yaml.MappingNode))
    node.flow_style = is_flat and not stays_open and sum(len(part.value) + 2 for part in scalars) < _ONE_LINE
