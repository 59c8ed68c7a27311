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


class Counts(BaseModel):
    # Photos in the source, at this run.
    found: int = 0
    inspected: int = 0
    unchanged: int = 0
    newly_failed: int = 0
    already_failed: int = 0
    skipped_files: int = 0
    regraded: int = 0  # from their stored figures, and so among the unchanged
    # The tables, which also keep photos that have left the source.
    photos: int = 0
    ok: int = 0
    failed: int = 0
    removed_from_source: int = 0
    with_cracks: int = 0
    without_scale: int = 0
    cracks: int = 0
    doubtful: int = 0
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
    complete: bool = False  # the tables agree with each other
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
    throughput: Throughput = Throughput()
    failures: list[Failure] = []
    unreadable_folders: dict[str, str] = {}
    skipped_by_suffix: dict[str, int] = {}
    scale_notes: dict[str, int] = {}  # why a scale was refused, and for how many photos
    unmatched_scale_rows: list[str] = []
    unmatched_masks: list[str] = []

    @property
    def exit_status(self) -> int:
        return 3 if self.counts.newly_failed or self.unreadable_folders else 0
