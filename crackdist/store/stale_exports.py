"""A note among the exports that names those made before the results last changed."""

import contextlib
from collections.abc import Iterable

from crackdist.storage import Location

EXPORT_FOLDER = "export"
STALE_NOTE = "OUT_OF_DATE.txt"
_HEADING = "The results have changed since these were exported. Run `crackdist export` again:"


def mark_exports_stale(result: Location) -> None:
    _write_note(result, _exported(result))


def mark_exports_fresh(result: Location, files: Iterable[Location]) -> None:
    fresh = {_top_name(file.path_below(result / EXPORT_FOLDER) or "") for file in files}
    _write_note(result, set(stale_exports(result)) - fresh)


def stale_exports(result: Location) -> list[str]:
    """Files, and folders of them, in the export folder."""
    with contextlib.suppress(FileNotFoundError):
        note = (result / EXPORT_FOLDER / STALE_NOTE).read_bytes().decode(errors="replace")
        return sorted(_exported(result).intersection(note.splitlines()))
    return []


def _exported(result: Location) -> set[str]:
    names = {_top_name(file.relative_path) for file in (result / EXPORT_FOLDER).list_files()}
    return {name for name in names if name != STALE_NOTE and not name.startswith(".")}


def _top_name(path: str) -> str:
    return path.partition("/")[0]


def _write_note(result: Location, names: set[str]) -> None:
    note = result / EXPORT_FOLDER / STALE_NOTE
    if names:
        note.write_bytes("\n".join([_HEADING, "", *sorted(names), ""]).encode(errors="replace"))
    else:
        note.remove()
