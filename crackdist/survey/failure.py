"""A run that fails says so in summary.json, however early: that is where an operator's alert looks."""

import contextlib
import json
from collections.abc import Iterator

from crackdist.errors import CrackdistError
from crackdist.storage import Location
from crackdist.store.ownership import FolderBusy, own
from crackdist.store.results import SUMMARY_FILE, read_versioned_json
from crackdist.store.state import read_state
from crackdist.text import as_text


@contextlib.contextmanager
def failure_recorded(result: Location) -> Iterator[None]:
    try:
        yield
    except FolderBusy:
        raise  # the summary is the other run's
    except Exception as error:
        with contextlib.suppress(CrackdistError):  # the disk may be full, or the folder lost
            _record(result, as_text(str(error)))
        raise


def _record(result: Location, error: str) -> None:
    if read_state(result):
        with own(result) as owner:
            if summary := read_versioned_json(result / SUMMARY_FILE):
                tables_agree = summary.get("tables_agree", summary["complete"])
                summary |= {
                    "status": "failed",
                    "complete": False,
                    "tables_agree": tables_agree,
                    "error": error,
                }
                owner.write(result / SUMMARY_FILE, json.dumps(summary, indent=2).encode())
