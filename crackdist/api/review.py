"""`crackdist.review`: decisions on a result folder's cracks, from a browser or a spreadsheet."""

import getpass
from collections.abc import Callable

from crackdist.api.results import with_decisions_applied
from crackdist.errors import CrackdistError, InputError
from crackdist.report.page import write_page
from crackdist.reviewing.server import serve
from crackdist.reviewing.session import Session
from crackdist.reviewing.snapshot import Snapshot
from crackdist.reviewing.spreadsheet import read_decisions
from crackdist.storage import Location, PathLike
from crackdist.store.decisions import DecisionLog
from crackdist.store.results import read_summary
from crackdist.store.stale_exports import stale_exports
from crackdist.store.summary import Summary
from crackdist.survey.decided import apply_to_tables, is_earlier_format


def _print_link(link: str) -> None:
    print(f"Open {link}\nEach decision is saved as you make it. Ctrl-C ends the review.", flush=True)


def review(
    result_dir: PathLike | Location,
    *,
    import_file: PathLike | None = None,
    port: int | None = None,
    photos: PathLike | None = None,
    reviewer: str | None = None,
    on_ready: Callable[[str], object] = _print_link,
) -> Summary:
    """Serve the review page until Ctrl-C, or else take the decisions in `import_file`.

    `on_ready` gets the page's link. `photos` is their folder, if it is not where `inspect` found it.
    Returns the summary, once the results follow the decisions.
    """
    result, reviewer = with_decisions_applied(result_dir), reviewer or getpass.getuser()
    if is_earlier_format(result):
        apply_to_tables(result, write_page)
    if import_file is None:
        source = Location.parse(photos or read_summary(result).source)
        if photos and not source.exists():
            raise InputError(f"--photos {source} does not exist. Give the folder that holds the photos.")
        serve(Session(result, source, reviewer), port or 0, on_ready)
    else:
        _import(result, Location.parse(import_file), reviewer)
    try:
        summary = read_summary(with_decisions_applied(result))
    except CrackdistError as error:
        raise CrackdistError(
            f"The decisions are saved, and the next run, report or export applies them. {error}"
        ) from error
    return summary.model_copy(update={"stale_exports": stale_exports(result)})


def _import(result: Location, file: Location, reviewer: str) -> None:
    try:
        data = file.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no decision table at {file}.") from None
    log = DecisionLog(result)
    if decisions := read_decisions(data, str(file), Snapshot(result, log)):
        log.add(reviewer, decisions)
