"""The `documents` kind: a search of one of the team's collections."""

from collections.abc import Sequence

from swarmstudio.engine import citations
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.engine.spec import DocumentsTool
from swarmstudio.text import as_text
from swarmstudio.tools.kind import Kind

_HOW_TO_CITE = "After each statement that rests on a passage, copy that passage's `cite` exactly. Cite nothing else."


class Documents(Kind[DocumentsTool]):
    async def functions(self, name: str, tool: DocumentsTool) -> Sequence[Function]:
        about = tool.description or f"Searches the documents in “{tool.collection}” and returns the best passages."
        return [Function(name, f"{about} {_HOW_TO_CITE}", tool.parameters, repeatable=True)]

    async def call(self, tool: DocumentsTool, function: str, arguments: Json) -> str:
        if self.supplies.library is None:
            raise ToolError("Documents can be searched only by a team in a studio.")
        if not (query := as_text(arguments.get("query")).strip()):
            raise ToolError("Give a `query` to search for.")
        sources = await self.supplies.library.search(tool.collection.strip(), query)
        return citations.as_result(sources) if sources else "No passage matches. Try other words."
