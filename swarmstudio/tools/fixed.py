"""The `fixed` kind: a set reply, for trying a team before its real tools exist."""

from swarmstudio.engine.events import Json
from swarmstudio.engine.spec import FixedTool
from swarmstudio.text import as_text, fill
from swarmstudio.tools.kind import DeclaredKind
from swarmstudio.tools.parameters import values_of


class Fixed(DeclaredKind[FixedTool]):
    repeatable = True

    async def call(self, tool: FixedTool, function: str, arguments: Json) -> str:
        return fill(tool.reply, {name: as_text(value) for name, value in values_of(tool, arguments).items()})
