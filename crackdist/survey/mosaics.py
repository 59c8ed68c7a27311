"""Which files are read by windows, and which of their windows are still to do. It reads only headers."""

import itertools
from dataclasses import replace

from crackdist.errors import InputError
from crackdist.execution.job import Batch, MosaicPlan, Task, make_batches
from crackdist.imaging.decode import MAX_MEGAPIXELS, UnreadablePhoto, is_mosaic, is_tiff_name
from crackdist.models.files import ModelInfo
from crackdist.segment.windows import plan_windows
from crackdist.storage import Location, in_threads
from crackdist.store.rows import UNMEASURABLE, UNREADABLE

WINDOW_PX = 4608
_LARGEST_READ_WHOLE_BYTES = 2**30  # of a file whose header makes no sense


def plan_rounds(
    tasks: list[Task], source: Location, result: Location, model: ModelInfo, with_pictures: bool
) -> list[list[Batch]]:
    """Photos and windows first. Then, if there are mosaics, a batch for each, which measures it."""
    tiffs = [task for task in tasks if is_tiff_name(task.path)]
    plans = in_threads(lambda task: _plan(task, source, model), tiffs)
    mosaics = {task.path: (task, plan) for task, plan in zip(tiffs, plans, strict=True) if plan}
    first = make_batches([task for task in tasks if task.path not in mosaics])
    second, numbers = [], itertools.count(len(first))
    for task, plan in mosaics.values():
        missing = task.window_files(result).missing((window.core for window in plan.windows), with_pictures)
        first += [Batch(next(numbers), [task], window) for window in plan.windows if window.core in missing]
        second.append(Batch(next(numbers), [replace(task, mosaic=plan)]))
    return [batches for batches in (first, second) if batches]


def _plan(task: Task, source: Location, model: ModelInfo) -> MosaicPlan | None:
    """None for a file to read whole. Its worker then also reports whatever is wrong with it."""
    from crackdist.imaging.mosaic import Mosaic

    try:
        mosaic = Mosaic(source / task.photo.relative_path, task.photo.size_bytes, task.path)
    except UnreadablePhoto as error:
        is_large = task.photo.size_bytes > _LARGEST_READ_WHOLE_BYTES
        return MosaicPlan(refusal=(UNREADABLE, str(error))) if is_large else None
    except OSError, InputError:
        return None
    if not is_mosaic(mosaic.size_wh, mosaic.has_grid or bool(task.sidecars)):
        return None
    fits_whole = mosaic.size_wh[0] * mosaic.size_wh[1] <= MAX_MEGAPIXELS * 1e6
    if fits_whole and (task.mask or task.marker_search):
        return None
    if task.mask:
        message = f"{task.path} is over {MAX_MEGAPIXELS} MP, too large for a supplied mask. Remove the mask."
        return MosaicPlan(refusal=(UNMEASURABLE, message))
    try:
        mosaic.require_windows()
    except UnreadablePhoto as error:
        return None if fits_whole else MosaicPlan(refusal=(UNREADABLE, str(error)))
    windows = plan_windows(mosaic.size_wh, model.tile_px, model.halo_px, WINDOW_PX, mosaic.is_tiled)
    return MosaicPlan(tuple(window for window in windows if mosaic.holds_data(window.core)))
