"""The rows of a scale table, from a CSV file as people type it and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import ValidationError

from crackdist.errors import InputError
from crackdist.scale.sources import SOURCE_SETTINGS, ScaleSettings
from crackdist.text import decode_text

# Headings with everything but letters removed, so that "Distance (m)" is distance_m.
_HEADINGS = {
    "path": r"(photo|image|picture|file|relative)*(path|name|file|photo|image|picture)",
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
_NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_MAX_TITLE_ROWS = 30

type Row = tuple[int, list[str]]  # line number, cells


class TableRow(NamedTuple):
    line: int
    written: str  # the path, as the table has it
    settings: ScaleSettings


def read_rows(data: bytes, name: str) -> list[TableRow]:
    columns, rows = _find_table(data, name)
    found = []
    for line, cells in rows:
        try:
            written, settings = _read_row(cells, columns)
        except ValueError as error:
            raise refusal(name, line, str(error)) from None
        if settings is not None:
            found.append(TableRow(line, written, settings))
    if not found:
        raise InputError(f"Scale table {name} gives no photo a scale. Fill in its rows.")
    return found


def refusal(name: str, line: int, cause: str) -> InputError:
    return InputError(f"Scale table {name}, line {line}: {cause}.")


def _find_table(data: bytes, name: str) -> tuple[list[str | None], list[Row]]:
    """The delimiter is the one that splits some early row into our headings."""
    text = decode_text(data)
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        try:
            for _, (_, cells) in zip(range(_MAX_TITLE_ROWS), rows, strict=False):
                if columns := _read_headings(cells, name):
                    return columns, list(rows)
        except csv.Error as error:
            raise InputError(
                f"Scale table {name} is not valid CSV ({error}). Save it as CSV UTF-8."
            ) from None
    raise InputError(
        f"Scale table {name} has no heading row. Save it as CSV with a column path, and a column mm_per_px, "
        "distance_m or marker_size_mm."
    )


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield reader.line_num, [cell.strip() for cell in cells]


def _column_of(heading: str) -> str | None:
    letters = _letters(heading)
    return next((column for column, pattern in _HEADINGS.items() if re.fullmatch(pattern, letters)), None)


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def _read_headings(cells: list[str], name: str) -> list[str | None] | None:
    columns = [_column_of(cell) for cell in cells]
    if "path" not in columns:
        return None
    if "path" in map(_letters, cells):  # then "name" or "photo" beside it is a label
        columns = [
            None if c == "path" and _letters(cell) != c else c for c, cell in zip(columns, cells, strict=True)
        ]
    for column in _HEADINGS:
        if columns.count(column) > 1:
            raise InputError(f"Scale table {name} has two columns for {column}. Remove or rename one.")
    # A scale in a unit that we do not read keeps its heading, for the error about a row that relies on it.
    columns = [
        column or (cell if _UNREAD_SCALE_HEADING.match(_letters(cell)) else None)
        for column, cell in zip(columns, cells, strict=True)
    ]
    return columns if set(columns) - {"path", None} else None


def _read_row(cells: list[str], columns: list[str | None]) -> tuple[str, ScaleSettings | None]:
    if any("\n" in cell for column, cell in zip(columns, cells, strict=False) if column):
        raise ValueError("a quotation mark before this line is not closed")
    stated = {c: cell for c, cell in zip(columns, cells, strict=False) if c and cell.lower() not in _NO_VALUE}
    written = stated.pop("path", "")
    if not stated or _column_of(written) == "path":  # a remark, or the headings of a pasted second table
        return written, None
    if any(cells[len(columns) :]):
        raise ValueError("a comma splits a number or a name in two. Put it in quotes, or use a decimal point")
    if not written:
        raise ValueError("the photo's path is missing")
    values = {c: _number(cell, c) if c in _UNITS else cell for c, cell in stated.items() if c in _HEADINGS}
    if (unread := stated.keys() - _HEADINGS) and not values.keys() & SOURCE_SETTINGS:
        raise ValueError(
            f"the column {min(unread)!r} is not in a known unit. Convert it and call it {' or '.join(_UNITS)}"
        )
    try:
        return written, ScaleSettings.model_validate(values)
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
