"""Decisions from a spreadsheet. One unusable row refuses the whole file."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from crackdist.errors import InputError
from crackdist.reviewing.snapshot import Snapshot
from crackdist.storage.names import PathIndex
from crackdist.storage.spreadsheet import (
    PATH_HEADING,
    Columns,
    column_of,
    find_table,
    named_columns,
    stated_cells,
)
from crackdist.store.decisions import Decision, Verdict
from crackdist.store.pieces import Piece

_HEADINGS = {
    "path": PATH_HEADING,
    "crack_id": r"crack(id|no|number)?",
    "decision": r"decision|verdict",
    "length_px": r"lengthpx",
}
_VERDICTS: dict[str, Verdict] = {
    "accepted": "accepted",
    "accept": "accepted",
    "rejected": "rejected",
    "reject": "rejected",
}
_SHOWN_LENGTH_SLACK = 0.01


class _Row(NamedTuple):
    line: int
    written: str  # the path, as the file has it
    crack_id: int
    verdict: Verdict
    length_px: float | None


def read_decisions(data: bytes, name: str, snapshot: Snapshot) -> list[Decision]:
    """Without those that only repeat what stands."""
    title = f"Decision table {name}"
    index = PathIndex(snapshot.photos, root=snapshot.summary.source)
    by_photo: dict[str, dict[int, _Row]] = {}
    for row in _rows(data, title):
        # The CSV export puts a quote before a name that a spreadsheet would run as a formula.
        paths = index.named(row.written) or index.named(row.written.removeprefix("'"))
        if len(paths) != 1:
            cause = f"may be {' or '.join(paths[:2])}" if paths else "is no photo of these results"
            raise _refusal(title, row.line, f"{row.written} {cause}. Write its path as cracks.csv does")
        earlier = by_photo.setdefault(paths[0], {}).setdefault(row.crack_id, row)
        if earlier.verdict != row.verdict:
            raise _refusal(title, row.line, f"line {earlier.line} decides otherwise. Keep one of them")
    given = []
    for path, rows in by_photo.items():
        pieces = {piece.row["crack_id"]: piece for piece in snapshot.pieces(path)}
        given += [
            (path, _checked(pieces.get(row.crack_id), row, path, title), row.verdict) for row in rows.values()
        ]
    return snapshot.verdicts(given)


def _checked(piece: Piece | None, row: _Row, path: str, title: str) -> Piece:
    """Ids change with the model. A file that was made from the export shows that by its lengths."""
    if piece is None:
        cause = f"{path} has no crack {row.crack_id}"
    elif row.length_px and not math.isclose(
        row.length_px, piece.row["length_px"], rel_tol=_SHOWN_LENGTH_SLACK, abs_tol=0.5
    ):
        cause = f"crack {row.crack_id} of {path} is {piece.row['length_px']:.0f} px long, so it is another"
    else:
        return piece
    raise _refusal(title, row.line, f"{cause}. Take the ids from a new `crackdist export`")


def _rows(data: bytes, title: str) -> Iterator[_Row]:
    def read_headings(cells: list[str]) -> Columns | None:
        columns = named_columns(cells, _HEADINGS, title)
        return columns if columns and {"crack_id", "decision"} <= set(columns) else None

    columns, lines = find_table(data, title, read_headings, "the columns path, crack_id and decision")
    for line, cells in lines:
        try:
            if row := _read_row(line, stated_cells(cells, columns)):
                yield row
        except ValueError as error:
            raise _refusal(title, line, str(error)) from None


def _read_row(line: int, stated: dict[str, str]) -> _Row | None:
    word = stated.get("decision", "unreviewed").lower()
    if word == "unreviewed" or column_of(word, _HEADINGS) == "decision":  # or a second table's headings
        return None
    if word not in _VERDICTS:
        raise ValueError(f"the decision is {stated['decision']!r}. Write accepted or rejected")
    if "path" not in stated:
        raise ValueError("the photo's path is missing")
    if not (whole := re.fullmatch(r"'?#?(\d{1,9})([.,]0{1,2})?", stated.get("crack_id", ""))):
        raise ValueError(f"crack_id is {stated.get('crack_id', '')!r}. Write the crack's whole number")
    length = re.fullmatch(r"\d+([.,]\d+)?", stated.get("length_px", ""))
    is_ambiguous = length and re.fullmatch(r"\d{1,3}[.,]\d{3}", length[0])  # thousands, or decimals
    length_px = float(length[0].replace(",", ".")) if length and not is_ambiguous else None
    return _Row(line, stated["path"], int(whole[1]), _VERDICTS[word], length_px)


def _refusal(title: str, line: int, cause: str) -> InputError:
    return InputError(f"{title}, line {line}: {cause}. Nothing was imported.")
