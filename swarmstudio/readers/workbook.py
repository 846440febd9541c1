"""Excel workbooks: each sheet as CSV, under its name."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

import openpyxl

from swarmstudio.readers import office, table
from swarmstudio.readers.reading import MAX_CHARACTERS, Reading, Section, too_much_text


def read(data: bytes) -> Reading:
    with office.opening(data, ".xlsx"), closing(_open(data, True)) as values, closing(_open(data, False)) as formulas:
        shown = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
        hidden = [sheet.title for sheet in values.worksheets if sheet not in shown]
        sections = tuple(_section(sheet, formulas[sheet.title]) for sheet in shown)
    return Reading(sections, f"Hidden sheets were left out: {', '.join(hidden)}." if hidden else "")


def _open(data: bytes, values: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)


def _section(values: Any, formulas: Any) -> Section:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for row in _rows(values, formulas):
        writer.writerow(row)
        if out.tell() > MAX_CHARACTERS:
            raise too_much_text()
    return Section(out.getvalue(), title=values.title, header=table.header_of(out.getvalue()))


def _rows(values: Any, formulas: Any) -> Iterator[list[str]]:
    """A formula that no spreadsheet has worked out yet has no value, so it is shown itself."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state too few rows
    for cells, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        row = [_shown(cell if _has_value(cell) else formula) for cell, formula in zip(cells, written, strict=True)]
        while row and not row[-1]:
            row.pop()
        if row:
            yield row


def _has_value(cell: Any) -> bool:
    """openpyxl gives None for a formula that came to "", and leaves its type as the file has it."""
    return cell.value is not None or cell.data_type == "str"


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case int() | float() if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
            return f"{value * 100:.13g}%"
        case int() if re.fullmatch("0+", cell.number_format):  # a code with leading zeros
            return str(value).zfill(len(cell.number_format))
        case float():
            return f"{value:.15g}"
    return str(getattr(value, "text", value)).strip()
