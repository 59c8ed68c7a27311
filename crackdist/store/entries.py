"""Entries, each a photo with its cracks and branches nested inside, to and from the flat tables."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crackdist.store.schemas import JOURNAL, LINES_OF, PHOTOS, Row, in_current_format


def as_entries(rows: list[Row]) -> pa.Table:
    return pa.Table.from_pylist(rows, JOURNAL)


def with_columns(entries: pa.Table, **values: list[Any]) -> pa.Table:
    for name, column in values.items():
        entries = entries.set_column(
            JOURNAL.get_field_index(name), name, pa.array(column, JOURNAL.field(name).type)
        )
    return entries


def of_photos(rows: pa.Table, paths: pa.Array | pa.ChunkedArray) -> pa.Table:
    return rows.filter(pc.is_in(rows["path"], paths))


def flatten(entries: pa.Table) -> dict[str, pa.Table]:
    """Every table's rows. A nested row takes its photo's path, so a photo is renamed in one place."""
    (pieces, piece_keys), (branches, branch_keys) = (
        _unnest(entries, name) for name in ("cracks", "branches")
    )
    tables = {"photos": entries.select(PHOTOS.names)}
    for table, lines in LINES_OF.items():
        belongs = pc.equal(pc.fill_null(pieces["table"], "cracks"), table)
        tables[table] = pieces.filter(belongs).drop_columns("table")
        tables[lines] = branches.filter(np.isin(branch_keys, piece_keys[belongs.to_numpy()]))
    return tables


def nest(tables: dict[str, pa.Table], paths: list[str]) -> pa.Table:
    """The entries of those photos of a part, in the part's order."""
    photos = of_photos(tables["photos"], pa.array(paths, pa.string()))
    pieces = [
        tables[name].append_column("table", pa.repeat(pa.scalar(name), len(tables[name])))
        for name in LINES_OF
    ]
    for name, rows in (("cracks", pieces), ("branches", [tables[lines] for lines in LINES_OF.values()])):
        photos = photos.append_column(name, _by_photo(pa.concat_tables(rows), photos["path"]))
    return in_current_format(photos, JOURNAL)


def _unnest(entries: pa.Table, name: str) -> tuple[pa.Table, np.ndarray]:
    """The rows, and for each a number that stands for its photo and crack."""
    lists = entries[name].combine_chunks()
    photo = pc.list_parent_indices(lists)
    rows = pa.Table.from_struct_array(lists.flatten()).set_column(0, "path", entries["path"].take(photo))
    return rows, photo.to_numpy().astype(np.int64) << 32 | rows["crack_id"].to_numpy()


def _by_photo(rows: pa.Table, paths: pa.ChunkedArray) -> pa.ListArray:
    rows = of_photos(rows, paths)
    photo = pc.index_in(rows["path"], paths).to_numpy()
    order = np.lexsort((rows["crack_id"].to_numpy(), photo))
    offsets = np.searchsorted(photo[order], np.arange(len(paths) + 1)).astype(np.int32)
    columns = [column.combine_chunks() for column in rows.take(order).columns]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, rows.column_names))
