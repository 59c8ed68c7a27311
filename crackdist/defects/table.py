"""`defects` and `sightings`, from `cracks` and the sightings of photos that overlap."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crackdist.pipeline.stretches import LENGTH_COLUMNS
from crackdist.store.schemas import COUNTED_COLUMNS, DEFECTS, SIGHTINGS, in_current_format

_BY_CRACK = [("path", "ascending"), ("crack_id", "ascending")]


def defect_tables(photos: pa.Table, cracks: pa.Table, merged: pa.Table) -> tuple[pa.Table, pa.Table]:
    """A crack that has no row in `merged`, which is of SIGHTINGS, is a defect by itself."""
    cracks = cracks.sort_by(_BY_CRACK)
    alone = cracks.filter(pc.invert(pc.is_in(cracks["path"], merged["path"])))
    sightings = pa.concat_tables([merged, _lone_sightings(alone)]).sort_by(_BY_CRACK)
    assert sightings["crack_id"].equals(cracks["crack_id"])
    photo_of = pc.index_in(cracks["path"], photos["path"]).to_numpy()
    cracks = cracks.append_column("surface_id", photos["surface_id"].take(photo_of))
    cracks = cracks.append_column("element", photos["element"].take(photo_of))

    # Defects are numbered in the order in which `cracks` first shows them.
    surface_of = pc.index_in(cracks["surface_id"], cracks["surface_id"]).to_numpy().astype(np.int64)
    keys = surface_of << 32 | sightings["defect_id"].to_numpy()
    _, firsts, kind = np.unique(keys, return_index=True, return_inverse=True)
    defect_of = np.argsort(np.argsort(firsts))[kind]
    sightings = _with(sightings, defect_id=defect_of + 1)
    return in_current_format(_defects(cracks, sightings, defect_of, photo_of), DEFECTS), sightings


def shared_sightings(sightings: pa.Table) -> pa.Table:
    """Those of the defects that have several."""
    ids = sightings["defect_id"].to_numpy()
    return sightings.select(["path", "crack_id", "defect_id", "is_best"]).filter(np.bincount(ids)[ids] > 1)


def _lone_sightings(cracks: pa.Table) -> pa.Table:
    columns = {
        "path": cracks["path"],
        "crack_id": cracks["crack_id"],
        "defect_id": cracks["crack_id"],
        "is_best": np.ones(len(cracks), bool),
        "counted_share": np.ones(len(cracks)),
        "pixel_size": np.ones(len(cracks)),
        "missed_by": pa.array([[]] * len(cracks), SIGHTINGS.field("missed_by").type),
        **{counted: cracks[whole] for counted, whole in zip(COUNTED_COLUMNS, LENGTH_COLUMNS, strict=True)},
    }
    return in_current_format(pa.table(columns), SIGHTINGS)


def _defects(cracks: pa.Table, sightings: pa.Table, defect_of: np.ndarray, photo_of: np.ndarray) -> pa.Table:
    """Each is its best view's row, with the sums of what all its views add."""
    best = np.flatnonzero(sightings["is_best"].to_numpy())
    best = best[np.argsort(defect_of[best])]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(defect_of, values, len(best))

    def distinct(defects: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        return np.bincount(np.unique(defects << 32 | numbers) >> 32, minlength=len(best))

    own = {name: cracks[name].to_numpy() for name in ("length_px", "length_mm", "affected_area_mm2")}
    share, is_sole = sightings["counted_share"].to_numpy(), total(np.ones(len(cracks))) == 1
    length_px = total(share * own["length_px"] * sightings["pixel_size"].to_numpy())
    by_grade_mm = [total(sightings[name].to_numpy()) for name in COUNTED_COLUMNS]
    length_mm = np.where(is_sole, own["length_mm"][best], np.sum(by_grade_mm, axis=0))
    area_mm2 = total(np.nan_to_num(share * own["affected_area_mm2"]))
    area_mm2 = np.where(area_mm2 > 0, area_mm2, np.nan)
    missed_by = sightings["missed_by"].combine_chunks()
    missers = missed_by.flatten().dictionary_encode().indices.to_numpy()

    defects = cracks.take(best)
    patterns = pa.array(["single", "branched", "network"])
    pattern = np.zeros(len(best), np.int32)
    np.maximum.at(pattern, defect_of, pc.index_in(cracks["pattern"], patterns).to_numpy())
    return _with(
        defects,
        defect_id=np.arange(1, len(best) + 1),
        view_count=distinct(defect_of, photo_of),
        missed_count=distinct(defect_of[pc.list_parent_indices(missed_by).to_numpy()], missers),
        pattern=patterns.take(pattern),
        length_px=length_px,
        length_mm=length_mm,
        area_px=defects["area_px"].to_numpy() * (length_px / own["length_px"][best]),
        area_mm2=defects["area_mm2"].to_numpy() * (length_mm / own["length_mm"][best]),
        affected_area_mm2=area_mm2,
        density_m_per_m2=1000 * length_mm / area_mm2,
        **dict(zip(LENGTH_COLUMNS, by_grade_mm, strict=True)),
    )


def _with(table: pa.Table, **columns: np.ndarray | pa.Array) -> pa.Table:
    """NaN becomes null."""
    changed = {
        name: pa.array(values, from_pandas=True).cast(DEFECTS.field(name).type)
        for name, values in columns.items()
    }
    return pa.table(
        dict(zip(table.column_names, table.columns, strict=True)) | changed
    ).replace_schema_metadata(table.schema.metadata)
