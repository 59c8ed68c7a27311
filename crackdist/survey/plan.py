"""Which photos a run has to inspect. It decodes nothing, and reads only files that were touched."""

from dataclasses import dataclass

from crackdist.execution.job import Task
from crackdist.storage import FileInfo, Location, in_threads
from crackdist.store.fingerprints import content_hash
from crackdist.store.pictures import stored_pictures
from crackdist.store.rows import PASSING, UNMEASURABLE
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings
from crackdist.store.tables import Tables, mask_name
from crackdist.survey.discovery import Source
from crackdist.survey.scales import Scales
from crackdist.survey.stages import stage_hashes

_LARGEST_REREAD_BYTES = 200 * 2**20  # sixteen are read at a time; a larger one is left to a worker


@dataclass
class Plan:
    tasks: list[Task]
    touched: dict[str, Row]  # new versions of files whose content is the same


def describe_tasks(source: Source, settings: Settings, model_fingerprint: str, scales: Scales) -> list[Task]:
    by_model, by_mask = stage_hashes(settings, model_fingerprint), stage_hashes(settings, None)
    return [
        Task(path, photo, mask, scales.marker_search(path), *(by_mask if mask else by_model))
        for path, photo in source.photos.items()
        for mask in [source.masks.get(path)]
    ]


def plan_work(
    tasks: list[Task], tables: Tables, root: Location, settings: Settings, scales: Scales, retry_failed: bool
) -> Plan:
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

    def files_to_compare(task: Task) -> dict[str, tuple[Location, FileInfo]]:
        row = rows[task.path]
        files = {"file": (root, task.photo)}
        if task.mask and settings.use_masks and row["error_kind"] in (None, UNMEASURABLE):
            files["mask"] = Location(settings.use_masks), task.mask
        return {kind: pair for kind, pair in files.items() if pair[1].version != row[f"{kind}_version"]}

    candidates = {task.path: files_to_compare(task) for task in tasks if may_be_done(task)}
    doubtful = [path for path, files in candidates.items() if files]
    verdicts = in_threads(lambda path: _have_same_content(candidates[path], rows[path]), doubtful)
    touched = {}
    for path, is_same in zip(doubtful, verdicts, strict=True):
        if is_same:
            touched[path] = {f"{kind}_version": file.version for kind, (_, file) in candidates[path].items()}
        else:
            del candidates[path]
    return Plan([task for task in tasks if task.path not in candidates], touched)


def _have_same_content(files: dict[str, tuple[Location, FileInfo]], row: Row) -> bool:
    try:
        return all(
            file.size_bytes <= _LARGEST_REREAD_BYTES
            and content_hash((folder / file.relative_path).read_bytes()) == row[f"{kind}_hash"]
            for kind, (folder, file) in files.items()
        )
    except OSError:
        return False  # the worker will meet the same error, and report it
