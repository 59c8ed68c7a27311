"""What every format's writer returns."""

from typing import NamedTuple

from crackdist.storage import Location
from crackdist.wording import counted


class Export(NamedTuple):
    files: list[Location]
    notes: list[str]  # what the files leave out, or hold in other units


def doubtful_notes(count: int) -> list[str]:
    pieces = counted(count, "doubtful piece")
    return [f"Left out: {pieces}, which the report and the CSV export show."] if count else []
