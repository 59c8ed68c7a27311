"""Grading stored photos again, after a new scale or scheme. No photo is read."""

from datetime import datetime

import pyarrow as pa

from crackdist.store import journal
from crackdist.store.grading import Grader
from crackdist.store.schemas import JOURNAL, Row
from crackdist.store.tables import Tables


def regrade(tables: Tables, grader: Grader, run: datetime) -> set[str]:
    """Returns the photos whose rows changed. By way of the journal, the old ones reach the history."""
    outdated = {
        path: new_hash
        for path, photo in tables.index.items()
        if photo["status"] == "ok" and (new_hash := grader.fingerprint(photo)) != photo["settings_hash"]
    }
    changed: set[str] = set()
    for number, entries in enumerate(tables.entries(outdated)):
        pairs = zip(_findings(entries), _findings(grader(entries)), strict=True)
        entries = entries.filter([before != after for before, after in pairs])
        changed.update(entries["path"].to_pylist())
        for name, value in {"inspected_at": run, "keeps_mask": True}.items():
            column = pa.repeat(pa.scalar(value, JOURNAL.field(name).type), len(entries))
            entries = entries.set_column(JOURNAL.get_field_index(name), name, column)
        journal.write_batch(tables.result, run, number, entries)
    tables.publish(run, grader)
    tables.amend({path: {"settings_hash": outdated[path]} for path in outdated.keys() - changed})
    return changed


def _findings(entries: pa.Table) -> list[Row]:
    return entries.drop_columns(["branches", "settings_hash"]).to_pylist()
