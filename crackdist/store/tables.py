"""Publishing: the journal's nested rows become the flat tables, the masks and the history.

A photo stays in the part that it first went into, and new photos fill the last part, so a night's run
rewrites little. A part's `photos` file is written last and alone says what the part holds; the journal
is emptied after that. So publishing that was cut short at any point is finished by publishing again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.errors import CrackdistError
from crackdist.hashing import short_hash
from crackdist.storage import UNKNOWN_VERSION, Location, in_threads, is_half_written
from crackdist.store import journal
from crackdist.store.entries import as_entries, flatten, nest, of_photos
from crackdist.store.features import FEATURES_FOLDER
from crackdist.store.maps import MAPS_FOLDER
from crackdist.store.originals import fits_in_memory
from crackdist.store.ownership import Owner
from crackdist.store.painting import reviewed_mask
from crackdist.store.pieces import pieces_of
from crackdist.store.results import as_parquet, list_parts, part_name, part_number, read_parquet, read_part
from crackdist.store.rows import CRASHED, PASSING
from crackdist.store.schemas import JOURNAL, MERGED_TABLES, PHOTOS, TABLES, Row
from crackdist.store.stale_exports import EXPORT_FOLDER

MASKS_FOLDER = "masks"
FOUND_MASKS_FOLDER = "masks_as_found"  # of photos whose mask a review changed, so that it can be undone
HISTORY_FOLDER = "history"
OWN_FOLDERS = (
    *TABLES,
    *MERGED_TABLES,
    FEATURES_FOLDER,
    MASKS_FOLDER,
    FOUND_MASKS_FOLDER,
    MAPS_FOLDER,
    HISTORY_FOLDER,
    journal.JOURNAL_FOLDER,
    "report",
    EXPORT_FOLDER,
)
PHOTOS_PER_PART = 10_000
CENTRE_LINE_PX_PER_PART = 5_000_000  # at most some 60 MB of branches

_FIRST_BATCH_OF_DRIVER = 90_000_000  # clear of what a worker may write late
_REMOVED = "removed"  # the status of an entry that ends its photo's rows
_ROW_KEYS = ("path", "crack_id", "branch_id")


@dataclass
class Published:
    paths: set[str] = field(default_factory=set)
    held_back: dict[str, str] = field(default_factory=dict)  # passing errors of photos that keep good rows


def mask_name(path: str) -> str:
    return f"{path}.png"


class Tables:
    """`index` has each photo's row and its `part`, by path."""

    def __init__(self, result: Location, owner: Owner) -> None:
        self.result = result
        self._owner = owner
        self._parts = list_parts(result)
        self._check_parts()
        self.masks = {file.relative_path for file in (result / MASKS_FOLDER).list_files()}
        self._found_masks = {file.relative_path for file in (result / FOUND_MASKS_FOLDER).list_files()}
        self.index: dict[str, Row] = {}
        tables = in_threads(lambda part: read_part(result, "photos", part), self._parts)
        for part, photos in zip(self._parts, tables, strict=True):
            self._note(part, photos)
        if not self._parts:
            self._rewrite(part_name(0), JOURNAL.empty_table())

    def publish(self, since: datetime, grade: Callable[[pa.Table], pa.Table]) -> Published:
        """Empty the journal. What workers of runs older than `since` wrote late is dropped."""
        published = Published()
        for entries, files in journal.read_groups(self.result, since):
            self._merge(grade(entries), published)
            in_threads(self._owner.remove, files)
        return published

    def commit(
        self, changes: Iterable[pa.Table], run: datetime, grade: Callable[[pa.Table], pa.Table]
    ) -> None:
        """The driver's own entries. By way of the journal, a kill loses none and the history gets the old."""
        for number, entries in enumerate(changes, start=_FIRST_BATCH_OF_DRIVER):
            journal.write_batch(self.result, run, number, entries)
        self.publish(run, grade)

    def remove(self, paths: Iterable[str], run: datetime) -> None:
        """Move those photos' rows to the history."""
        if rows := [{"path": path, "status": _REMOVED, "inspected_at": run} for path in paths]:
            self.commit([as_entries(rows)], run, grade=lambda entries: entries)

    def saved_mask(self, path: str) -> bytes | None:
        """As it was before any decision, which is also what an entry holds."""
        name = mask_name(path)
        folder = FOUND_MASKS_FOLDER if name in self._found_masks else MASKS_FOLDER
        return (self.result / folder / name).read_bytes() if name in self.masks else None

    def pictures_in_use(self) -> set[str]:
        """Those of the current rows, and of photos that only the history still tells of."""
        history, contents = (
            self.result / HISTORY_FOLDER / "photos",
            {r["file_hash"] for r in self.index.values()},
        )
        files = [history / file.relative_path for file in history.list_files()]
        parts = in_threads(read_parquet, [file for file in files if file.name.endswith(".parquet")])
        earlier = (row for part in parts for row in part.select(["file_hash", "pictures"]).to_pylist())
        gone = (row for row in earlier if row["file_hash"] not in contents)
        return {row["pictures"] for row in (*self.index.values(), *gone)}

    def entries(self, paths: Iterable[str]) -> Iterator[pa.Table]:
        """Of those photos, a part at a time."""
        for part, own_paths in self._by_part(paths):
            yield nest(self._read(part), own_paths)

    def amend(self, changes: dict[str, Row]) -> None:
        """Set columns of `photos` that are no finding, so that nothing goes to the history."""
        for part, _ in self._by_part(changes):
            rows = read_part(self.result, "photos", part).to_pylist()
            photos = pa.Table.from_pylist([row | changes.get(row["path"], {}) for row in rows], PHOTOS)
            self._owner.write(self.result / "photos" / part, as_parquet(photos))
            self._note(part, photos)

    def remove_half_written_files(self) -> None:
        """A process that is killed while it writes leaves one on a local disk."""
        if self.result.is_local:
            for file in self.result.list_files(leave_out=lambda path: path.split("/")[0] not in OWN_FOLDERS):
                if is_half_written(file.relative_path):
                    self._owner.remove(self.result / file.relative_path)

    def _by_part(self, paths: Iterable[str]) -> list[tuple[str, list[str]]]:
        by_part = defaultdict(list)
        for path in paths:
            by_part[self.index[path]["part"]].append(path)
        return sorted(by_part.items())

    def _read(self, part: str) -> dict[str, pa.Table]:
        if part not in self._parts:
            return {table: schema.empty_table() for table, schema in TABLES.items()}
        return {table: read_part(self.result, table, part) for table in TABLES}

    def _check_parts(self) -> None:
        for table in TABLES.keys() - {"photos"}:
            stored = set(list_parts(self.result, table))
            for stray in stored.difference(self._parts):
                self._owner.remove(self.result / table / stray)
            if missing := sorted(set(self._parts) - stored):
                raise CrackdistError(
                    f"{self.result / table / missing[0]} is missing. Restore it, or remove "
                    f"{self.result / 'photos' / missing[0]} to have its photos inspected again."
                )

    def _note(self, part: str, photos: pa.Table) -> None:
        for row in photos.select(PHOTOS.names).to_pylist():
            self.index[row["path"]] = row | {"part": part}

    def _merge(self, entries: pa.Table, published: Published) -> None:
        photos = entries.select([*PHOTOS.names, "keeps_mask"]).to_pylist()
        rows = [row | {"at": at} for at, row in enumerate(photos)]
        newest: dict[str, Row] = {}
        for row in rows:
            path = row["path"]
            current = newest.get(path) or self.index.get(path)
            if row["status"] == _REMOVED:
                newest |= {path: row} if path in self.index else {}
                continue
            published.paths.add(path)
            if current is None or _supersedes(row, current):
                newest[path] = row
            elif row["error_kind"] in (PASSING, CRASHED) and current["status"] == "ok":
                published.held_back[path] = row["error"]

        for part, paths in self._by_part(newest.keys() & self.index.keys()):
            part_rows = [newest.pop(path) for path in paths]
            # A mask may be missing for a moment, but never sits beside rows that are not its own.
            self._remove_masks([row["path"] for row in part_rows if not row["keeps_mask"]])
            self._rewrite(part, entries.take([row["at"] for row in part_rows]))
        for part, part_rows in self._place([newest[path] for path in sorted(newest)]).items():
            self._rewrite(part, entries.take([row["at"] for row in part_rows]))

        def write_mask(row: Row) -> None:
            png = entries["mask_png"][row["at"]].as_py()
            if png and row["inspected_at"] == self.index[row["path"]]["inspected_at"]:
                name, entry = mask_name(row["path"]), entries.slice(row["at"], 1)
                if (
                    reviewed := row["decisions_hash"]
                    and fits_in_memory(row)
                    and reviewed_mask(png, pieces_of(entry))
                ):
                    self._owner.write(self.result / FOUND_MASKS_FOLDER / name, png)
                    self._found_masks.add(name)
                self._owner.write(self.result / MASKS_FOLDER / name, reviewed or png)
                self.masks.add(name)

        in_threads(write_mask, rows)

    def _remove_masks(self, paths: list[str]) -> None:
        for folder, stored in ((MASKS_FOLDER, self.masks), (FOUND_MASKS_FOLDER, self._found_masks)):
            names = stored.intersection(map(mask_name, paths))
            in_threads(self._owner.remove, [self.result / folder / name for name in names])
            stored.difference_update(names)

    def _place(self, new_rows: list[Row]) -> dict[str, list[Row]]:
        part = self._parts[-1]
        lengths_px = [row["length_px"] or 0 for row in self.index.values() if row["part"] == part]
        count, length_px = len(lengths_px), sum(lengths_px)
        placed = defaultdict(list)
        for row in new_rows:
            if count >= PHOTOS_PER_PART or length_px >= CENTRE_LINE_PX_PER_PART:
                part, count, length_px = part_name((part_number(part) or 0) + 1), 0, 0
            placed[part].append(row)
            count, length_px = count + 1, length_px + (row["length_px"] or 0)
        return placed

    def _rewrite(self, part: str, entries: pa.Table) -> None:
        is_new = part not in self._parts
        removed = pc.equal(entries["status"], _REMOVED)
        old, new = self._read(part), flatten(entries.filter(pc.invert(removed)))
        is_replaced = pc.is_in(old["photos"]["path"], entries["path"])
        if pc.any(is_replaced).as_py():
            self._archive(part, old, old["photos"].filter(is_replaced))
        kept_paths = old["photos"]["path"].filter(pc.invert(is_replaced))
        for table, schema in TABLES.items():
            rows = pa.concat_tables([of_photos(old[table], kept_paths), new[table].cast(schema)])
            rows = rows.sort_by([(key, "ascending") for key in _ROW_KEYS if key in schema.names])
            if is_new or not rows.equals(old[table]):
                self._owner.write(self.result / table / part, as_parquet(rows.cast(schema)))
        self._note(part, entries)
        for path in entries["path"].filter(removed).to_pylist():
            del self.index[path]
        if is_new:
            self._parts.append(part)

    def _archive(self, part: str, old: dict[str, pa.Table], replaced: pa.Table) -> None:
        # Named after the part as it stands, so that a second attempt finds the first one's copy:
        # by then the part's cracks may already be the new ones.
        state = repr(
            [old["photos"]["path"].to_pylist(), old["photos"]["inspected_at"].cast("int64").to_pylist()]
        )
        name = part.replace(".", f"-{short_hash(state, 12)}.")
        history = self.result / HISTORY_FOLDER
        if (history / "photos" / name).file_info():
            return
        for table in TABLES:
            rows = of_photos(old[table], replaced["path"])
            if table != "photos":
                when = replaced["inspected_at"].take(pc.index_in(rows["path"], replaced["path"]))
                rows = rows.append_column("inspected_at", when)
            self._owner.write(history / table / name, as_parquet(rows))


def _supersedes(new: Row, current: Row) -> bool:
    if new["inspected_at"] <= current["inspected_at"]:
        return False
    # Of a file that could not be read, only the size is known.
    evidence = "file_hash" if new["file_hash"] else "file_size_bytes"
    unchanged = new[evidence] == current[evidence] or new["file_version"] == UNKNOWN_VERSION
    if current["status"] == "ok":
        return not (unchanged and new["error_kind"] in (PASSING, CRASHED))
    return not (unchanged and new["error_kind"] == PASSING and new["error"] == current["error"])
