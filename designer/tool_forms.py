"""Each kind of tool, as the designer's script draws its form."""

from dataclasses import asdict
from typing import Any

from swarmstudio.engine.spec import Control, ToolBase
from swarmstudio.engine.teamfile.shape import TOOL_KINDS


def tool_forms() -> list[dict[str, Any]]:
    return [
        {"kind": kind, "title": part.title, "about": part.about, "controls": _controls(part)}
        for kind, part in TOOL_KINDS.items()
    ]


def _controls(part: type[ToolBase]) -> list[dict[str, Any]]:
    return [
        {"key": key, "required": field.is_required(), **asdict(control)}
        for key, field in part.model_fields.items()
        for control in field.metadata
        if isinstance(control, Control)
    ]
