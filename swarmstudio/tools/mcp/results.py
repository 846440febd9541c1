"""An MCP tool's result: its check, and its text."""

import json
from collections.abc import Mapping
from typing import Any

from mcp import types

from swarmstudio import bounded
from swarmstudio.engine import schemas
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.readable import not_text, unescaped


async def check_output(result: types.CallToolResult, tool: types.Tool | None) -> None:
    """Raises ToolError unless the result is what the tool's output schema promises."""
    if result.is_error or tool is None or tool.output_schema is None:
        return
    if problem := await bounded.settled(schemas.problem, tool.output_schema, result.structured_content):
        raise ToolError(f"{tool.name} ran, but its result does not meet its output schema: {problem}.")


def result_text(result: types.CallToolResult, kept: Mapping[int, str]) -> str:
    """`kept` has the line for each block that was kept as a file, by its place."""
    parts = [kept.get(place) or _block_text(block) for place, block in enumerate(result.content)]
    if result.structured_content is not None and not _repeats(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(filter(None, parts))


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Servers are advised to give the same data both ways, and the Python SDK wraps a plain value as `result`."""
    values = [_parsed(text) for text in texts]
    if isinstance(structured, dict) and structured.keys() == {"result"} and any(texts):
        return structured in values or structured["result"] in (*texts, *values, texts, values)
    return structured in values


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return unescaped(text)
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    if file := file_in(block):
        return _binary(*file)
    return f"[{block.type} left out: a tool's result is text]"


def file_in(block: types.ContentBlock) -> tuple[str, str] | None:
    """Its media type, and its bytes in base64."""
    match block:
        case types.ImageContent() | types.AudioContent():
            return block.mime_type, block.data
        case types.EmbeddedResource(resource=types.BlobResourceContents() as file):
            return file.mime_type or "application/octet-stream", file.blob
    return None


def _binary(media_type: str, in_base64: str) -> str:
    return not_text(media_type, len(in_base64.rstrip("=")) * 3 // 4)
