"""crackdist.json: the one source that a result folder belongs to, its settings, and its runs."""

from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import BaseModel

from crackdist.errors import InputError
from crackdist.storage import Location
from crackdist.store.journal import JOURNAL_FOLDER
from crackdist.store.results import SUMMARY_FILE, read_table, read_versioned_json
from crackdist.store.schemas import FORMAT_VERSION
from crackdist.store.tables import OWN_FOLDERS

STATE_FILE = "crackdist.json"
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class State(BaseModel):
    """A run is known by its start, which is also the `inspected_at` of its rows."""

    format_version: int = FORMAT_VERSION
    source: str
    settings: dict[str, Any] = {}
    latest_run: datetime = _NEVER
    latest_finished_run: datetime = _NEVER

    @property
    def unfinished_since(self) -> datetime:
        """Runs from this moment on never got to report what they found."""
        return self.latest_finished_run + _TICK

    def next_run(self) -> datetime:
        """Later than every earlier run, whatever this machine's clock says."""
        return max(datetime.now(UTC), self.latest_run + _TICK)

    def as_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode()


def read_state(result: Location) -> State | None:
    content = read_versioned_json(result / STATE_FILE)
    return State.model_validate(content) if content else None


def require_state(result: Location) -> State:
    if state := read_state(result):
        return state
    raise InputError(f"{result / STATE_FILE} is missing. Restore it, or inspect into a new folder.")


def state_for(result: Location, source: str, source_moved: bool) -> State:
    """Refuses a folder that holds another source's results, or files of the user's in our places."""
    state = read_state(result)
    if state is None:
        _refuse_occupied(result)
        return State(source=source)
    if state.source != source and not source_moved:
        if _holds_no_rows(result):  # a first run with the wrong source, which failed or was stopped
            return State(source=source, latest_run=state.latest_run, latest_finished_run=state.latest_run)
        raise InputError(
            f"{result} holds the results of {state.source}, not of {source}. Cameras reuse file names, so "
            "each source needs its own --out. If the same photos have moved, add --source-moved."
        )
    return state.model_copy(update={"source": source})


def _holds_no_rows(result: Location) -> bool:
    return not (result / JOURNAL_FOLDER).list_files() and not len(read_table(result, "photos", ["path"]))


def _refuse_occupied(result: Location) -> None:
    for name in (*OWN_FOLDERS, SUMMARY_FILE):
        if (result / name).file_info() or (result / name).list_files():
            raise InputError(
                f"{result / name} already exists, and {result} is not a result folder (it has no "
                f"{STATE_FILE}). Results would be mixed with those files: choose a new folder for --out."
            )
