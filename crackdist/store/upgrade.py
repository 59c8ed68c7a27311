"""Format 1's files in today's format. Doing it twice changes nothing, so a kill does no harm."""

import pyarrow as pa

from crackdist.storage import Location
from crackdist.store.ownership import Owner
from crackdist.store.results import as_parquet, list_parts, read_parquet
from crackdist.store.schemas import TABLES, in_current_format
from crackdist.store.tables import HISTORY_FOLDER

_TABLES_OF_FORMAT_1 = ("photos", "cracks", "branches")


def upgrade_files(result: Location, owner: Owner) -> None:
    """The history too: readers such as DuckDB need one schema for all of a table's files."""
    for table, schema in TABLES.items():
        if table not in _TABLES_OF_FORMAT_1:
            for part in list_parts(result):
                owner.write(result / table / part, as_parquet(schema.empty_table()))
        dated = schema if table == "photos" else schema.append(TABLES["photos"].field("inspected_at"))
        _rewrite(result / table, schema, owner)
        _rewrite(result / HISTORY_FOLDER / table, dated, owner)


def _rewrite(folder: Location, schema: pa.Schema, owner: Owner) -> None:
    for name in (file.relative_path for file in folder.list_files()):
        if name.endswith(".parquet"):
            owner.write(folder / name, as_parquet(in_current_format(read_parquet(folder / name), schema)))
