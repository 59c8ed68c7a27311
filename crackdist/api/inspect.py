"""`crackdist.inspect`: a folder of photos in, crack tables out."""

import contextlib
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from crackdist.errors import InputError
from crackdist.execution.isolation import IsolatedProcess
from crackdist.storage import Location, PathLike

if TYPE_CHECKING:
    from crackdist.store.summary import Summary


def inspect(
    photos: PathLike,
    out: PathLike,
    *,
    model: PathLike | None = None,
    threshold: float | None = None,
    mm_per_px: float | None = None,
    scale_table: PathLike | None = None,
    marker_size_mm: float | None = None,
    marker_dictionary: str | None = None,
    distance_m: float | None = None,
    sensor_width_mm: float | None = None,
    severity: str | tuple[float, float] | None = None,
    min_length_px: float | None = None,
    min_doubtful_length_px: float | None = None,
    max_gap_px: float | None = None,
    use_masks: PathLike | None = None,
    crack_value: str | int | tuple[int, int, int] | None = None,
    save_masks: bool | None = None,
    report: bool | None = None,
    merge: bool | None = None,
    forget: Sequence[str] = (),
    retry_failed: bool = False,
    source_moved: bool = False,
    prune: bool = False,
    folder_gone: Sequence[str] = (),
    workers: int | None = None,
    device: str = "auto",
    address: str | None = None,
    progress: bool = False,
) -> "Summary":  # noqa: UP037, or `inspect.signature` would fail on the name
    """Inspect the photos that `out` does not yet have up-to-date rows for, and return its summary.

    `out` remembers the arguments from `model` to `merge`: None keeps what the last run used, and
    `forget` names those to set back to their defaults. A photo that cannot be inspected becomes a
    `failed` row. Raises InputError for unusable input, and CrackdistError if the job itself fails.
    """
    clock_start = time.monotonic()
    given = {
        "model": model,
        "threshold": threshold,
        "mm_per_px": mm_per_px,
        "scale_table": scale_table,
        "marker_size_mm": marker_size_mm,
        "marker_dictionary": marker_dictionary,
        "distance_m": distance_m,
        "sensor_width_mm": sensor_width_mm,
        "severity": severity,
        "min_length_px": min_length_px,
        "min_doubtful_length_px": min_doubtful_length_px,
        "max_gap_px": max_gap_px,
        "use_masks": use_masks,
        "crack_value": crack_value,
        "save_masks": save_masks,
        "report": report,
        "merge": merge,
    }
    # The isolated process loads its libraries while this process loads its own, on another core.
    with contextlib.closing(IsolatedProcess()) as first_process:
        from crackdist.api.engines import open_engine, spread
        from crackdist.report.page import write_page
        from crackdist.survey.driver import Request, run_survey
        from crackdist.survey.failure import failure_recorded

        request = Request(
            photos=Location.parse(photos),
            result=Location.parse(out),
            given=given,
            forget=[forget] if isinstance(forget, str) else forget,
            retry_failed=retry_failed,
            source_moved=source_moved,
            prune=prune,
            folders_gone=[folder_gone] if isinstance(folder_gone, str) else folder_gone,
            open_engine=lambda batches: open_engine(batches, workers, device, address, first_process),
            spread=lambda function, items: spread(function, items, address),
            write_report=write_page,
            progress=progress,
            clock_start=clock_start,
        )
        with failure_recorded(request.result):
            _check_resources(request.result, workers, device, address)
            return run_survey(request)


def _check_resources(result: Location, workers: int | None, device: str, address: str | None) -> None:
    from crackdist.runtime.startup import inside_cluster, refuse_job_copy
    from crackdist.segment.devices import resolve_device

    refuse_job_copy(result)
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device {device!r}. Choose auto, cpu or cuda.")
    if device == "cuda" and not (address or inside_cluster()):
        resolve_device(device)
