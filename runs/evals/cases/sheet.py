"""Cases as CSV, in the ways that spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from runs.evals.cases import cells
from runs.evals.cases.case import Case, similar_key
from runs.history.formulas import is_formula
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.errors import Refused

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_ROWS_BEFORE_HEADER = 100
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_FOOTER = re.compile(r"(grand |sub-?)?totals?:?|```", re.IGNORECASE)

csv.field_size_limit(MAX_FILE_BYTES)


@dataclass(frozen=True)
class Sheet:
    rows: dict[str, dict[str, str]]  # by place, such as "Line 3"
    notes: list[str]  # what was left out


def read(text: str, columns: Collection[str] = tuple(Case.model_fields)) -> Sheet:
    """`columns` are those to keep. One of them is task."""
    text = io.StringIO(text, newline=None).read()
    delimiter, header_line, header = _find_header(text, columns)
    keys = _keys(header, columns)
    body = [
        (line, row)
        for line, row in _rows(text, delimiter, strict=True)
        if line > header_line and [_key(cell) for cell in row] != keys
    ]
    footers = _footers(body, keys.index("task"))
    rows = {f"Line {line}": _record(line, keys, row, columns) for line, row in body if line not in footers}
    strange = [name for name, key in zip(header, keys, strict=True) if key and key not in columns]
    notes = [f"The column “{name}” is not a key of a case, and was left out." for name in strange]
    notes += [f"Line {line}, “{word}”, was taken for a footer and left out." for line, word in sorted(footers.items())]
    return Sheet(rows, notes)


def _footers(body: list[tuple[int, list[str]]], task_column: int) -> dict[int, str]:
    """The word of each row of totals, by its line. A case may be named Total, but then it has a task."""
    found, at_the_end = {}, True
    for line, row in reversed(body):
        task = row[task_column] if task_column < len(row) else ""
        word = next(filter(_FOOTER.fullmatch, row), None)
        if word and (not task or (at_the_end and (task == word or (task.isdecimal() and word == row[0])))):
            found[line] = word
        else:
            at_the_end = False
    return found


def write(cases: list[Case]) -> str:
    documents = [case.document() for case in cases]
    columns = [key for key in Case.model_fields if key == "task" or any(key in document for document in documents)]
    out = io.StringIO()
    writer = csv.DictWriter(out, columns, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({key: _cell(key, value) for key, value in document.items()} for document in documents)
    return out.getvalue()


def _find_header(text: str, columns: Collection[str]) -> tuple[str, int, list[str]]:
    """The header is the row with a `task` cell that names the most keys, under whichever delimiter makes it so."""
    declared = _SEPARATOR_LINE.match(text)
    candidates = [
        (delimiter, line, row)
        for delimiter in (declared[1] if declared and declared[1] not in '" ' else _DELIMITERS)
        for line, row in islice(_rows(text, delimiter, strict=False), _ROWS_BEFORE_HEADER)
        if "task" in map(_key, row)
    ]
    if not candidates:
        raise Refused("No column is named task. Put the names of the columns, such as task and keywords, in one row.")
    delimiter, line, header = max(
        candidates, key=lambda found: (len(set(columns).intersection(map(_key, found[2]))), -found[1])
    )
    # With one column, a spreadsheet has no reason to quote a comma or a semicolon.
    return (delimiter if len(header) > 1 else _NO_DELIMITER), line, header


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line that it starts on."""
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line = 1
    for row in reader:
        if strict and _never_closed(row, source):
            raise Refused(f"Line {line}: a cell opens with a quotation mark that is never closed.")
        if any(stripped := [cell.strip() for cell in row]):
            yield line, stripped
        line = reader.line_num + 1


def _never_closed(row: list[str], source: io.StringIO) -> bool:
    """An open quotation swallows the rest of the file, so the file ends with the cell's text and no closing mark."""
    if not row or "\n" not in row[-1]:
        return False
    return source.getvalue().endswith('"' + row[-1].replace('"', '""'))


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


def _keys(header: list[str], columns: Collection[str]) -> list[str]:
    keys = [_key(name) for name in header]
    for name, key in zip(header, keys, strict=True):
        if key in columns and keys.count(key) > 1:
            raise Refused(f"Two columns are named {key}. Keep one of them.")
        # Leaving out a misspelt check would let runs pass that should not.
        if key not in columns and (meant := similar_key(key)) and meant in columns and meant not in keys:
            raise Refused(f"The column “{name}” is not a key of a case. Did you mean {meant}?")
    return keys


def _record(line: int, keys: list[str], row: list[str], columns: Collection[str]) -> dict[str, str]:
    named = max(position for position, key in enumerate(keys, 1) if key)
    if stray := next(filter(None, row[named:]), None):
        raise Refused(
            f"Line {line}: “{stray[:40]}” is under no column. "
            "If it belongs to the cell before it, put that cell in quotation marks."
        )
    return {key: _text(cell) for key, cell in zip_longest(keys, row, fillvalue="") if key in columns}


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_guarded(cell) else cell


def _cell(key: str, value: Any) -> str:
    match value:
        case dict():
            text = cells.show_pairs(value)
        case list():
            text = cells.show_lines(value) if key in ("follow_ups", "files", "answers") else cells.show_words(value)
        case _:
            text = str(value).strip()
    return "'" + text if _is_guarded(text) else text


def _is_guarded(text: str) -> bool:
    """A formula's own leading apostrophes get one more too, so that reading takes off only what writing added."""
    return is_formula(text.lstrip("'"))
