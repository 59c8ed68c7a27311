"""Taking over a result folder of format 1, whose rows have one hash for all their settings."""

import contextlib
import json

from crackdist.errors import InputError
from crackdist.hashing import short_hash
from crackdist.scale.sources import Reading, Scale, ScaleFacts, ScaleSettings
from crackdist.storage import Location
from crackdist.store.bindings import Bindings
from crackdist.store.ownership import Owner
from crackdist.store.schemas import FORMAT_VERSION, Row
from crackdist.store.settings import Settings, make_settings
from crackdist.store.state import STATE_FILE, State
from crackdist.store.tables import Tables
from crackdist.store.upgrade import upgrade_files
from crackdist.survey.scales import open_scale_table
from crackdist.survey.stages import stage_hashes

_VERSIONS_OF_FORMAT_1 = (1, 1)


def upgrade_folder(result: Location, state: State, source: Location, owner: Owner) -> State:
    """Rows that the remembered options made get their stages' fingerprints, so that none is redone."""
    upgrade_files(result, owner)
    tables = Tables(result, owner)
    tables.publish(state.unfinished_since, grade=lambda graded_by_its_worker: graded_by_its_worker)
    settings = make_settings(state.settings)
    rows, bindings = {}, Bindings()
    with contextlib.suppress(InputError):  # without its table, a photo with a row is inspected again
        rows = open_scale_table(settings.scale_table, source, tables.index, (), bindings).by_photo
    changes: dict[str, Row] = {}
    for path, photo in tables.index.items():
        model = photo["model"] and photo["model"].rpartition("@")[2]
        is_current = photo["settings_hash"] == _hash_of_format_1(settings, model, rows.get(path))
        changes[path] = {}
        if is_current and not _may_be_wrong(photo):
            changes[path] |= stage_hashes(settings, model, _VERSIONS_OF_FORMAT_1)._asdict()
        if photo["status"] == "ok":
            facts = _scale_facts(photo, settings.scale.with_row(rows.get(path)) if is_current else None)
            changes[path] |= {"doubtful_count": 0, "scale_facts": facts.as_json()}
            if facts.outcomes is not None:
                bindings.camera_scales[facts.camera_name] = settings.scale
    tables.amend(changes)
    bindings.write(result, owner)
    upgraded = state.model_copy(update={"format_version": FORMAT_VERSION})
    owner.write(result / STATE_FILE, upgraded.as_bytes())
    return upgraded


def _may_be_wrong(photo: Row) -> bool:
    """Format 1 checked no photo's quality, could take a marker for a crack, and believed made-up grids."""
    return photo["mask_source"] == "model" and (
        not photo["crack_count"] or photo["scale_source"] in ("marker", "geotiff")
    )


def _scale_facts(photo: Row, made_with: ScaleSettings | None) -> ScaleFacts:
    size_wh = photo["width_px"], photo["height_px"]
    if photo["scale_source"] == "geotiff" and not photo["scale_note"]:
        return ScaleFacts(size_wh=size_wh, grid_mm_per_px=Reading[float](value=photo["mm_per_px"]))
    scale = Scale(photo["mm_per_px"], photo["scale_source"], photo["scale_note"])
    return ScaleFacts(size_wh=size_wh, outcomes=((made_with, scale),) if made_with else ())


def _hash_of_format_1(settings: Settings, model: str | None, row: ScaleSettings | None) -> str:
    measuring = {"min_length_px", "max_gap_px", "min_doubtful_length_px"}
    covered = {"scale": True, "severity": True, "measure": measuring}
    shared = settings.model_dump(mode="json", include=covered, exclude_none=True)  # type: ignore[arg-type]
    origin = model or f"mask {settings.crack_value}"
    row_text = row.model_dump_json(exclude_none=True) if row else ""
    return short_hash(f"{json.dumps([shared, 1, 1, 1], sort_keys=True)} {origin} {row_text}", 16)
