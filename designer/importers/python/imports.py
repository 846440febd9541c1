"""Which of a project's files an import means."""

import ast
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePath

from swarmstudio.errors import Refused


def file_of(module: str, importer: PurePath, paths: Iterable[PurePath]) -> PurePath | None:
    """Of several files with the module's name, the one that its packages name, and of those the nearest."""
    parts = module.split(".")
    ranks = {
        path: (_shared(parts[::-1], path.with_suffix("").parts[::-1]), _shared(importer.parts, path.parts))
        for path in paths
        if path.stem == parts[-1] and path != importer
    }
    highest = max(ranks.values(), default=None)
    best = [path for path, rank in ranks.items() if rank == highest]
    if len(best) > 1:
        raise Refused(f"{importer}: `{module}` may be {best[0]} or {best[1]}. Give only one.", code="bad_team")
    return best[0] if best else None


def statements_in(tree: ast.Module) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many parts the two begin with alike."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
