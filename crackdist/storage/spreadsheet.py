"""The rows of a CSV file, as people type it and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping

from crackdist.errors import InputError
from crackdist.text import decode_text

# Headings are matched with everything but their letters removed, so that "Distance (m)" is distance_m.
PATH_HEADING = r"(photo|image|picture|file|relative)*(path|name|file|photo|image|picture)"
NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_MAX_TITLE_ROWS = 30

type Line = tuple[int, list[str]]  # its number, and its cells
type Columns = list[str | None]


def find_table(
    data: bytes, title: str, read_headings: Callable[[list[str]], Columns | None], needs: str
) -> tuple[Columns, list[Line]]:
    """The delimiter is the one that splits some early row into headings. `title` starts the messages."""
    text = decode_text(data)
    for delimiter in ",;\t|":
        lines = _lines(text, delimiter)
        try:
            for _, (_, cells) in zip(range(_MAX_TITLE_ROWS), lines, strict=False):
                if columns := read_headings(cells):
                    return columns, list(lines)
        except csv.Error as error:
            raise InputError(f"{title} is not valid CSV ({error}). Save it as CSV UTF-8.") from None
    raise InputError(f"{title} has no heading row. Save it as CSV with {needs}.")


def letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def column_of(heading: str, patterns: Mapping[str, str]) -> str | None:
    return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, letters(heading))), None)


def named_columns(cells: list[str], patterns: Mapping[str, str], title: str) -> Columns | None:
    """None for a row without a heading for the path."""
    columns = [column_of(cell, patterns) for cell in cells]
    if "path" not in columns:
        return None
    if "path" in map(letters, cells):  # then "name" or "photo" beside it is a label
        columns = [
            None if c == "path" and letters(cell) != c else c for c, cell in zip(columns, cells, strict=True)
        ]
    for column in patterns:
        if columns.count(column) > 1:
            raise InputError(f"{title} has two columns for {column}. Remove or rename one.")
    return columns


def stated_cells(cells: list[str], columns: Columns) -> dict[str, str]:
    if any("\n" in cell for column, cell in zip(columns, cells, strict=False) if column):
        raise ValueError("a quotation mark before this line is not closed")
    return {c: cell for c, cell in zip(columns, cells, strict=False) if c and cell.lower() not in NO_VALUE}


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield reader.line_num, [cell.strip() for cell in cells]
