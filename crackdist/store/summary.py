"""summary.json: what a run did, and what the result folder holds after it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from crackdist.store.schemas import FORMAT_VERSION


class ModelFacts(BaseModel):
    name: str
    fingerprint: str
    terms: str


class Failure(BaseModel):
    path: str
    error: str
    new: bool  # no earlier finished run has reported it
    will_retry: bool
    earlier_rows_kept: bool = False


class Replaced(BaseModel):
    """The findings of a photo whose name another has taken."""

    path: str
    severity: str | None
    crack_count: int


class Counts(BaseModel):
    # Photos in the source, at this run.
    found: int = 0
    inspected: int = 0
    unchanged: int = 0
    newly_failed: int = 0
    already_failed: int = 0
    skipped_files: int = 0
    regraded: int = 0  # from their stored figures, and so among the unchanged
    moved: int = 0  # likewise
    replaced: int = 0
    pruned: int = 0
    grades_changed: int = 0  # of photos whose content is the same
    # The tables, which also keep photos that have left the source.
    photos: int = 0
    ok: int = 0
    failed: int = 0
    removed_from_source: int = 0
    with_cracks: int = 0
    without_scale: int = 0
    cracks: int = 0
    doubtful: int = 0
    reviewed: int = 0  # of `cracks`: accepted or drawn
    rejected: int = 0
    wholly_reviewed: int = 0  # photos
    defects: int = 0
    surfaces: int = 0
    with_borrowed_scale: int = 0
    photos_by_severity: dict[str, int] = {}


class Throughput(BaseModel):
    engine: str = "none"  # "in-process" or "ray" where there was work
    device: str | None = None
    workers: int = 0
    seconds: float = 0
    photos_per_second: float = 0
    megapixels_per_second: float = 0


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    status: str = "running"  # then "complete" or "failed"; a killed run stays "running"
    complete: bool = False  # the last run succeeded
    tables_agree: bool = False  # with each other, as they also do after a run that was refused
    applying_decisions: bool = False  # a review is writing the tables, or was killed at it
    decisions_hash: str | None = None  # of the decisions that the tables follow
    reviewers: list[str] = []  # who made them
    error: str | None = None
    source: str
    out: str
    report: str | None = None
    started_at: datetime
    finished_at: datetime | None = None
    model: ModelFacts
    settings: dict[str, Any]
    remembered: dict[str, Any] = {}  # options that this run left out and took from earlier ones
    counts: Counts = Counts()
    length_by_severity_mm: dict[str, float] = {}  # of the defects that have a scale, stretch by stretch
    throughput: Throughput = Throughput()
    failures: list[Failure] = []
    to_retake: dict[str, str] = {}  # photos that could not show a crack, with their `quality`
    retake_advice: dict[str, str] = {}  # for each of those causes
    replaced: list[Replaced] = []
    missing_folders: dict[str, int] = {}  # that lost all their photos, and how many
    left_out_folders: dict[str, str] = {}
    unreadable_folders: dict[str, str] = {}
    skipped_by_suffix: dict[str, int] = {}
    scale_notes: dict[str, int] = {}  # why a scale was refused, and for how many photos
    camera_scales: dict[str, dict[str, Any]] = {}  # the scale options that each camera has
    scale_remark: str | None = None  # where this run's scale options did not go to every camera
    scale_refused: bool = False  # they went to none
    unmatched_scale_rows: list[str] = []
    unmatched_masks: list[str] = []
    stale_masks: list[str] = []
    stale_exports: list[str] = []  # in `export`, made before the results last changed

    @property
    def cameras_differ(self) -> bool:
        """Then the scale in `settings` and `remembered` is only the one that was given last."""
        scales = list(self.camera_scales.values())
        return any(each != scales[0] for each in scales)

    @property
    def exit_status(self) -> int:
        uninspected = any(failure.new or failure.will_retry for failure in self.failures)
        return (
            3 if uninspected or self.unreadable_folders or self.missing_folders or self.scale_refused else 0
        )
