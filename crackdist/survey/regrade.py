"""Grading stored photos again, after a new scale, scheme or decision. No photo is read."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import pyarrow as pa

from crackdist.storage import in_threads
from crackdist.store.entries import with_columns
from crackdist.store.grading import Grader
from crackdist.store.schemas import Row
from crackdist.store.tables import Tables


def regrade(tables: Tables, grader: Grader, run: datetime, paths: Iterable[str]) -> set[str]:
    """Returns those of the photos whose rows changed."""
    outdated = {
        path: grader.bookkeeping(photo)
        for path in paths
        if (photo := tables.index[path])["status"] == "ok"
        and grader.fingerprint(photo) != photo["settings_hash"]
    }
    changed: set[str] = set()

    def mask_to_redo(path: str) -> bytes | None:
        photo = tables.index[path]
        is_decided_anew = photo["decisions_hash"] != grader.decisions.photo_fingerprint(photo["file_hash"])
        return tables.saved_mask(path) if is_decided_anew else None

    def changed_entries() -> Iterator[pa.Table]:
        for entries in tables.entries(outdated):
            pairs = zip(_findings(entries), _findings(grader(entries)), strict=True)
            entries = entries.filter([before != after for before, after in pairs])
            changed.update(entries["path"].to_pylist())
            masks = in_threads(mask_to_redo, entries["path"].to_pylist())
            yield with_columns(
                entries,
                inspected_at=[run] * len(entries),
                mask_png=masks,
                keeps_mask=[not each for each in masks],
            )

    tables.commit(changed_entries(), run, grader)
    tables.amend({path: outdated[path] for path in outdated.keys() - changed})
    return changed


def _findings(entries: pa.Table) -> list[Row]:
    return entries.drop_columns(["branches", "settings_hash", "chosen_scale"]).to_pylist()
