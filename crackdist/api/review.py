"""`crackdist.review`: decisions on a result folder's cracks, from a browser or a spreadsheet."""

import getpass

from crackdist.api.results import with_decisions_applied
from crackdist.errors import InputError
from crackdist.report.page import write_page
from crackdist.reviewing.snapshot import Snapshot
from crackdist.reviewing.spreadsheet import read_decisions
from crackdist.storage import Location, PathLike
from crackdist.store.decisions import DecisionLog
from crackdist.store.results import read_summary
from crackdist.store.summary import Summary
from crackdist.survey.decided import apply_to_tables, is_earlier_format


def review(result_dir: PathLike | Location, *, import_file: PathLike, reviewer: str | None = None) -> Summary:
    """Take the decisions in `import_file`, and return the summary once the results follow them."""
    result = with_decisions_applied(result_dir)
    if is_earlier_format(result):
        apply_to_tables(result, write_page)
    _import(result, Location.parse(import_file), reviewer or getpass.getuser())
    return read_summary(with_decisions_applied(result))


def _import(result: Location, file: Location, reviewer: str) -> None:
    try:
        data = file.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no decision table at {file}.") from None
    log = DecisionLog(result)
    if decisions := read_decisions(data, str(file), Snapshot(result, log)):
        log.add(reviewer, decisions)
