"""Reading a result folder.

Each table is split into parts. Parts of the same name hold the same photos, sorted by path.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crackdist.errors import CrackdistError, InputError
from crackdist.storage import Location, PathLike, in_threads
from crackdist.store.schemas import FORMAT_VERSION, TABLES, in_current_format
from crackdist.store.summary import Summary

SUMMARY_FILE = "summary.json"
PAGE_FILE = "report/index.html"


def read_summary(result: PathLike | Location, amid_review: bool = False) -> Summary:
    """Refuses a folder whose tables may disagree, because its last run has not finished."""
    folder = Location.parse(result)
    content = read_versioned_json(folder / SUMMARY_FILE)
    if content is None:
        raise InputError(f"{folder} holds no results. Name the folder given to `crackdist inspect --out`.")
    summary = Summary.model_validate(content)
    if summary.applying_decisions:
        if not amid_review:
            raise InputError(f"A review is applying its decisions to {folder}. Run this command again.")
    elif not (summary.complete or summary.tables_agree):
        raise InputError(
            f"The last run into {folder} has not finished. Wait for it or, if it was stopped, "
            "run `crackdist inspect` again: it carries on where it was."
        )
    return summary


def read_versioned_json(file: Location) -> dict[str, Any] | None:
    try:
        content = json.loads(file.read_bytes())
        version = int(content["format_version"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged, or was not written by crackdist.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file.parent} has result format {version}, and this crackdist reads up to {FORMAT_VERSION}. "
            "Upgrade crackdist."
        )
    return dict(content)


def part_name(number: int) -> str:
    return f"part-{number:05d}.parquet"


def part_number(name: str) -> int | None:
    match = re.fullmatch(r"part-(\d+)\.parquet", name)
    return int(match[1]) if match else None


def list_parts(result: Location, table: str = "photos") -> list[str]:
    names = (file.relative_path for file in (result / table).list_files())
    return [name for name in names if part_number(name) is not None]


def read_part(result: Location, table: str, part: str, columns: Sequence[str] | None = None) -> pa.Table:
    schema = TABLES[table]
    wanted = pa.schema(map(schema.field, columns), schema.metadata) if columns else schema
    return in_current_format(read_parquet(result / table / part, columns), wanted)


def read_table(result: Location, table: str, columns: Sequence[str] | None = None) -> pa.Table:
    """A whole table. Walk `list_parts` instead where it may be large, as `branches` is."""
    empty = TABLES[table].empty_table()
    parts = in_threads(lambda part: read_part(result, table, part, columns), list_parts(result))
    return pa.concat_tables(parts or [empty.select(columns or empty.column_names)])


def read_parquet(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        return pq.ParquetFile(pa.BufferReader(file.read_bytes())).read(columns)
    except (FileNotFoundError, pa.ArrowInvalid) as error:
        raise CrackdistError(
            f"{file} is missing or damaged. Restore it from a backup, or inspect into a new folder."
        ) from error


def as_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=["path"])
    return bytes(sink.getvalue())
