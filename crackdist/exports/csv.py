"""The tables of photos, defects, cracks and doubtful pieces as CSV that a spreadsheet opens safely."""

import codecs

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from crackdist.defects.publishing import read_defects
from crackdist.exports.outcome import Export
from crackdist.storage import Location
from crackdist.store.results import read_table
from crackdist.store.views import photos_for_readers, with_presence, with_upper_bounds

# A spreadsheet runs a cell that starts so as a formula, quoted or not.
_FORMULA_START = r"^([\t\r]|\s*[=+\-@])"


def write(result: Location, folder: Location) -> Export:
    photos = read_table(result, "photos")
    pieces = {"cracks": read_table(result, "cracks")}
    if pc.sum(photos["doubtful_count"]).as_py():
        pieces["doubtful"] = read_table(result, "doubtful")
    tables = {"photos": photos_for_readers(photos, pieces["cracks"])}
    tables |= {name: with_presence(with_upper_bounds(rows), photos) for name, rows in pieces.items()}
    defects, sightings = read_defects(result)
    if len(defects) < len(sightings):
        tables["defects"] = with_presence(with_upper_bounds(defects), photos)
        tables["sightings"] = sightings.select(["path", "crack_id", "defect_id", "is_best", "counted_share"])
    for name in {"doubtful", "defects", "sightings"} - tables.keys():
        (folder / f"{name}.csv").remove()
    files = [folder / f"{name}.csv" for name in tables]
    for file, table in zip(files, tables.values(), strict=True):
        file.write_bytes(_as_csv(table))
    return Export(files, [])


def _as_csv(table: pa.Table) -> bytes:
    table = table.take(pc.sort_indices(table["path"]))  # stable, so cracks keep their order
    sink = pa.BufferOutputStream()
    sink.write(codecs.BOM_UTF8)  # without it, Excel misreads accents
    pyarrow.csv.write_csv(pa.table({name: _as_cells(table[name]) for name in table.column_names}), sink)
    return bytes(sink.getvalue())


def _as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\1", max_replacements=1)
    if pa.types.is_timestamp(column.type):  # spreadsheets take fractions and zones for text
        return column.cast(pa.timestamp("s"), safe=False)
    return column
