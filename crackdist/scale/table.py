"""The rows of a scale table, from a CSV file as people type it and spreadsheets save it."""

import re
from typing import NamedTuple

from pydantic import ValidationError

from crackdist.errors import InputError
from crackdist.scale.sources import SOURCE_SETTINGS, ScaleSettings
from crackdist.storage.spreadsheet import (
    PATH_HEADING,
    Columns,
    column_of,
    find_table,
    letters,
    named_columns,
    stated_cells,
)

_HEADINGS = {
    "path": PATH_HEADING,
    "element": r"element(name|id)?",
    "mm_per_px": r"(scale|gsd)?(in)?mm(per)?(px|pixel)",
    "distance_m": r"distance(in)?(m|metres|meters)",
    "sensor_width_mm": r"sensorwidth(in)?mm",
    "marker_size_mm": r"marker(size)?(in)?mm",
    "marker_dictionary": r"markerdictionary",
}
_UNITS = {
    "mm_per_px": r"mm(\s*/\s*(px|pixel))?",
    "distance_m": "m",
    "sensor_width_mm": "mm",
    "marker_size_mm": "mm",
}
_UNREAD_SCALE_HEADING = re.compile(
    r"distance|sensorwidth|markersize|(scale|gsd)($|cm|in)|.*per(px|pixel|mm)$"
)


class TableRow(NamedTuple):
    line: int
    written: str  # the path, as the table has it
    settings: ScaleSettings | None  # None where the row only names an element
    element: str | None


def read_rows(data: bytes, name: str) -> list[TableRow]:
    title, needs = (
        f"Scale table {name}",
        "a column path, and a column mm_per_px, distance_m or marker_size_mm",
    )
    columns, rows = find_table(data, title, lambda cells: _read_headings(cells, title), needs)
    found = []
    for line, cells in rows:
        try:
            written, settings, element = _read_row(cells, columns)
        except ValueError as error:
            raise refusal(name, line, str(error)) from None
        if settings or element:
            found.append(TableRow(line, written, settings, element))
    if not found:
        raise InputError(f"Scale table {name} gives no photo a scale. Fill in its rows.")
    return found


def refusal(name: str, line: int, cause: str) -> InputError:
    return InputError(f"Scale table {name}, line {line}: {cause}.")


def _read_headings(cells: list[str], title: str) -> Columns | None:
    if not (columns := named_columns(cells, _HEADINGS, title)):
        return None
    # A scale in a unit that we do not read keeps its heading, for the error about a row that relies on it.
    columns = [
        column or (cell if _UNREAD_SCALE_HEADING.match(letters(cell)) else None)
        for column, cell in zip(columns, cells, strict=True)
    ]
    return columns if set(columns) - {"path", None} else None


def _read_row(cells: list[str], columns: Columns) -> tuple[str, ScaleSettings | None, str | None]:
    stated = stated_cells(cells, columns)
    written = stated.pop("path", "")
    if (
        not stated or column_of(written, _HEADINGS) == "path"
    ):  # a remark, or the headings of a pasted second table
        return written, None, None
    if any(cells[len(columns) :]):
        raise ValueError("a comma splits a number or a name in two. Put it in quotes, or use a decimal point")
    if not written:
        raise ValueError("the photo's path is missing")
    element = stated.pop("element", None)
    values = {c: _number(cell, c) if c in _UNITS else cell for c, cell in stated.items() if c in _HEADINGS}
    if (unread := stated.keys() - _HEADINGS) and not values.keys() & SOURCE_SETTINGS:
        raise ValueError(
            f"the column {min(unread)!r} is not in a known unit. Convert it and call it {' or '.join(_UNITS)}"
        )
    try:
        return written, ScaleSettings.model_validate(values) if values else None, element
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{problem['loc'][0]} is {problem['input']}. {problem['msg']}") from None


def _number(cell: str, column: str) -> float:
    digits = re.sub(rf"\s*({_UNITS[column]})$", "", cell.removeprefix("'"), flags=re.IGNORECASE)
    # Only a marker can plausibly run to thousands.
    if column == "marker_size_mm" and re.fullmatch(r"[1-9][.,]\d{3}", digits):
        raise ValueError(f"{column} {cell!r} may be thousands or decimals. Write it without a separator")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise ValueError(
            f"{column} {cell!r} is not a number in that unit. Write it as 0.25 or 0,25"
        ) from None
