"""Grading stored photos again, after a new scale or scheme. No photo is read."""

from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa

from crackdist.store.entries import with_columns
from crackdist.store.grading import Grader
from crackdist.store.schemas import Row
from crackdist.store.tables import Tables


def regrade(tables: Tables, grader: Grader, run: datetime) -> set[str]:
    """Returns the photos whose rows changed."""
    outdated = {
        path: new_hash
        for path, photo in tables.index.items()
        if photo["status"] == "ok" and (new_hash := grader.fingerprint(photo)) != photo["settings_hash"]
    }
    changed: set[str] = set()

    def changed_entries() -> Iterator[pa.Table]:
        for entries in tables.entries(outdated):
            pairs = zip(_findings(entries), _findings(grader(entries)), strict=True)
            entries = entries.filter([before != after for before, after in pairs])
            changed.update(entries["path"].to_pylist())
            yield with_columns(entries, inspected_at=[run] * len(entries), keeps_mask=[True] * len(entries))

    tables.commit(changed_entries(), run, grader)
    tables.amend({path: {"settings_hash": outdated[path]} for path in outdated.keys() - changed})
    return changed


def _findings(entries: pa.Table) -> list[Row]:
    return entries.drop_columns(["branches", "settings_hash"]).to_pylist()
