"""Writes the TypeScript for the inspector's rows, which are typed in Python. With --check, fails if it is stale."""

import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from runs.inspector import row_types

TARGET = Path(__file__).parent / "inspector/rows.ts"
HEADER = "// Generated from runs/inspector/row_types.py by `npm run types:generate`. Do not edit."
PLAIN: dict[object, str] = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}
PUBLIC = {name: value for name, value in vars(row_types).items() if not name.startswith("_")}
ALIASES = {name: value for name, value in PUBLIC.items() if get_origin(value) in (Literal, Union, UnionType)}


def spell(hint: object, declaring: str = "") -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if named := next((name for name, alias in ALIASES.items() if alias == hint and name != declaring), None):
        return named
    if origin is Literal:
        return " | ".join(f'"{part}"' for part in parts)
    if origin in (Union, UnionType):
        return " | ".join(map(spell, parts))
    if origin is list:
        return f"Array<{spell(parts[0])}>"
    if origin is dict:
        return f"Record<string, {spell(parts[1])}>"
    return hint.__name__ if isinstance(hint, type) and is_typeddict(hint) else PLAIN[hint]


def interface(shape: type) -> str:
    optional: frozenset[str] = vars(shape)["__optional_keys__"]
    hints = get_type_hints(shape)
    fields = "".join(f"  {name}{'?' * (name in optional)}: {spell(hint)};\n" for name, hint in hints.items())
    comment = f"/** {' '.join(shape.__doc__.split())} */\n" if shape.__doc__ else ""
    stamped = " extends Stamp" if shape in get_args(row_types.Row) else ""
    return f"{comment}export interface {shape.__name__}{stamped} {{\n{fields}}}"


def typescript() -> str:
    aliases = [f"export type {name} = {spell(alias, name)};" for name, alias in ALIASES.items()]
    shapes = [value for value in PUBLIC.values() if is_typeddict(value)]
    return "\n\n".join([HEADER, *aliases, *map(interface, shapes)]) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_text(typescript())
    elif TARGET.read_text() != typescript():
        sys.exit(f"{TARGET.name} is out of date. Run: npm run types:generate")
