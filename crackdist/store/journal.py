"""The journal: one whole Arrow file per batch. Writing it is what marks the batch's photos as done."""

from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa

from crackdist.storage import FileInfo, Location, in_threads
from crackdist.store.entries import as_entries
from crackdist.store.schemas import BEFORE_REVIEW, JOURNAL

JOURNAL_FOLDER = "journal"
_GROUP_BYTES = 64 * 2**20


def run_prefix(started_at: datetime) -> str:
    """Sorts in the order of the runs."""
    return f"{started_at:%Y%m%dT%H%M%S%f}"


def write_batch(result: Location, started_at: datetime, batch_number: int, entries: pa.Table) -> None:
    """A batch that is done twice overwrites itself."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, JOURNAL, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(entries)
    name = f"{run_prefix(started_at)}-{batch_number:08d}.arrow"
    (result / JOURNAL_FOLDER / name).write_bytes(bytes(sink.getvalue()))


def read_groups(result: Location, since: datetime) -> Iterator[tuple[pa.Table, list[Location]]]:
    """The rows of runs started at or after `since`, oldest first, in pieces that fit in memory.

    Each piece comes with the files to remove once it is published, those of older runs among them.
    """
    folder = result / JOURNAL_FOLDER
    for group in _grouped([file for file in folder.list_files() if file.relative_path.endswith(".arrow")]):
        files = [folder / file.relative_path for file in group]
        tables = in_threads(_read, [file for file in files if file.name >= run_prefix(since)])
        yield pa.concat_tables([JOURNAL.empty_table(), *tables]).combine_chunks(), files


def _grouped(files: list[FileInfo]) -> Iterator[list[FileInfo]]:
    group, size_bytes = [], 0
    for file in files:
        group.append(file)
        size_bytes += file.size_bytes
        if size_bytes >= _GROUP_BYTES or file is files[-1]:
            yield group
            group, size_bytes = [], 0


def _read(file: Location) -> pa.Table:
    data = file.read_bytes()
    try:
        entries = pa.ipc.open_file(data).read_all()
    except pa.ArrowInvalid, OSError:
        return JOURNAL.empty_table()  # damaged on the disk: its photos are simply not done
    return entries if entries.schema == JOURNAL else _upgraded(entries)


def _upgraded(entries: pa.Table) -> pa.Table:
    rows = entries.to_pylist()
    return as_entries(
        [
            BEFORE_REVIEW | row | {"cracks": [BEFORE_REVIEW | each for each in row["cracks"] or ()]}
            for row in rows
        ]
    )
