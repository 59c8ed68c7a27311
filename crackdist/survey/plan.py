"""Which photos a run has to inspect. It decodes nothing, and reads only files that were touched."""

from dataclasses import dataclass

from crackdist.execution.job import Task
from crackdist.storage import in_threads
from crackdist.store.fingerprints import content_hash, fingerprint
from crackdist.store.pictures import stored_pictures
from crackdist.store.rows import PASSING, UNMEASURABLE
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings
from crackdist.store.tables import Tables, mask_name
from crackdist.survey.contents import Contents
from crackdist.survey.discovery import Source
from crackdist.survey.scales import Scales
from crackdist.survey.stages import stage_hashes


@dataclass
class Plan:
    tasks: list[Task]
    touched: dict[str, Row]  # new versions of files whose content is the same


def describe_tasks(
    source: Source, rows: dict[str, Row], settings: Settings, model_fingerprint: str, scales: Scales
) -> list[Task]:
    by_model, by_mask = stage_hashes(settings, model_fingerprint), stage_hashes(settings, None)
    sidecars = dict(zip(source.sidecars, in_threads(source.read_sidecars, source.sidecars), strict=True))
    tasks = []
    for path, photo in source.photos.items():
        mask, beside = source.masks.get(path), sidecars.get(path, {})
        find_hash, measure_hash = by_mask if mask else by_model
        if beside:
            measure_hash = fingerprint(measure_hash, sorted(map(content_hash, beside.values())))
        markers = scales.marker_search(path, rows.get(path))
        tasks.append(Task(path, photo, mask, markers, find_hash, measure_hash, beside))
    return tasks


def plan_work(
    tasks: list[Task],
    tables: Tables,
    settings: Settings,
    scales: Scales,
    files: list[Contents],
    retry_failed: bool,
) -> Plan:
    """`files` are the photos and, if there are any, the masks."""
    rows = tables.index
    pictures = stored_pictures(tables.result) if settings.report else None

    def may_be_done(task: Task) -> bool:
        row = rows.get(task.path)
        if row is None or row["file_size_bytes"] != task.photo.size_bytes:
            return False
        if row["status"] == "failed":
            if retry_failed or row["error_kind"] == PASSING:
                return False
            return row["error_kind"] != UNMEASURABLE or row["measure_hash"] == task.measure_hash
        return (
            row["measure_hash"] == task.measure_hash
            and not scales.needs_a_look(row)
            and (pictures is None or row["pictures"] in pictures)
            and (not settings.save_masks or mask_name(task.path) in tables.masks)
        )

    done = {task.path for task in tasks if may_be_done(task)}
    touched: dict[str, Row] = {}
    for each in files:
        # A photo that could not be decoded is no different for having another mask.
        matter = [p for p in done if each.kind == "file" or rows[p]["error_kind"] in (None, UNMEASURABLE)]
        for path, content in each.hashes(each.files.keys() & matter).items():
            if content is None or content != rows[path][f"{each.kind}_hash"]:
                done.remove(path)
            elif (version := each.files[path].version) != rows[path][f"{each.kind}_version"]:
                touched.setdefault(path, {})[f"{each.kind}_version"] = version
    touched = {path: versions for path, versions in touched.items() if path in done}
    return Plan([task for task in tasks if task.path not in done], touched)
