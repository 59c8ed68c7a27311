"""What every format's writer returns."""

from typing import NamedTuple

from crackdist.storage import Location


class Export(NamedTuple):
    files: list[Location]
    notes: list[str]  # what the files leave out, or hold in other units
