"""Which photos a run has to inspect. It decodes nothing, and reads only files that were touched."""

import json
from dataclasses import dataclass

from crackdist.errors import InputError
from crackdist.execution.job import Task, content_hash
from crackdist.imaging.decode import DECODING_VERSION
from crackdist.measure.cracks import MEASURING_VERSION
from crackdist.scale.sources import SCALE_VERSION
from crackdist.storage import FileInfo, Location, in_threads
from crackdist.store.pictures import stored_pictures
from crackdist.store.rows import PASSING, UNMEASURABLE
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings
from crackdist.store.tables import Tables, mask_name
from crackdist.survey.discovery import Source

_LARGEST_REREAD_BYTES = 200 * 2**20  # sixteen are read at a time; a larger one is left to a worker


@dataclass
class Plan:
    tasks: list[Task]
    touched: dict[str, Row]  # new versions of files whose content is the same


def describe_tasks(
    source: Source, settings: Settings, model_fingerprint: str
) -> tuple[list[Task], list[str]]:
    """A task for every photo, and the rows of the scale table that match none."""
    table = None
    if settings.scale_table:
        from crackdist.scale.table import read_scale_table

        try:
            data = Location(settings.scale_table).read_bytes()
        except FileNotFoundError:
            raise InputError(
                f"There is no scale table at {settings.scale_table}. "
                "To go on without one, add --forget scale-table."
            ) from None
        table = read_scale_table(data, settings.scale_table, source.photos, str(source.root))

    # Unset options are left out, so that adding one to the program does not redo every survey.
    shared = settings.model_dump(mode="json", include={"scale", "severity", "measure"}, exclude_none=True)
    shared_text = json.dumps([shared, DECODING_VERSION, SCALE_VERSION, MEASURING_VERSION], sort_keys=True)
    tasks = []
    for path, photo in source.photos.items():
        mask = source.masks.get(path)
        row = table.for_photo(path) if table else None
        mask_origin = f"mask {settings.crack_value}" if mask else model_fingerprint
        text = f"{shared_text} {mask_origin} {row.model_dump_json(exclude_none=True) if row else ''}"
        tasks.append(Task(path, photo, mask, row, content_hash(text.encode())[:16]))
    return tasks, table.unmatched_rows if table else []


def plan_work(
    tasks: list[Task], tables: Tables, root: Location, settings: Settings, retry_failed: bool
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
            return row["error_kind"] != UNMEASURABLE or row["settings_hash"] == task.settings_hash
        return (
            row["settings_hash"] == task.settings_hash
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
