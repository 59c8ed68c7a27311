"""The counts and failures of a finished run."""

from collections import Counter
from datetime import datetime

from crackdist.store.rows import PASSING, RETAKE_ADVICE, is_poor
from crackdist.store.schemas import Row
from crackdist.store.summary import Counts, Failure, Summary
from crackdist.store.tables import Published
from crackdist.survey.discovery import Source
from crackdist.survey.presence import replaced_photos
from crackdist.text import as_text


def add_totals(
    summary: Summary,
    source: Source,
    before: dict[str, Row],
    rows: dict[str, Row],
    published: Published,
    unreported_since: datetime,
) -> None:
    """A failure that only a killed run has met is still new: nobody has been told of it."""
    failures = [
        Failure(
            path=path,
            error=row["error"],
            new=row["inspected_at"] >= unreported_since,
            will_retry=row["error_kind"] == PASSING,
        )
        for path, row in rows.items()
        if row["status"] == "failed" and path in source.photos
    ]
    failures += [
        Failure(path=path, error=error, new=True, will_retry=True, earlier_rows_kept=True)
        for path, error in published.held_back.items()
    ]
    failed_paths = {failure.path for failure in failures}
    new_count = sum(failure.new for failure in failures)
    sound = [row for row in rows.values() if row["status"] == "ok"]
    summary.replaced = replaced_photos(before, rows)
    summary.counts = Counts(
        found=len(source.photos),
        inspected=len(published.paths - failed_paths),
        unchanged=len(source.photos.keys() - published.paths - failed_paths),
        newly_failed=new_count,
        already_failed=len(failures) - new_count,
        skipped_files=source.skipped_by_suffix.total(),
        replaced=len(summary.replaced),
        grades_changed=sum(_changed_grade(before.get(row["path"]), row) for row in sound),
    )
    summary.failures = sorted(failures, key=lambda failure: (not failure.new, failure.path))
    summary.skipped_by_suffix = dict(source.skipped_by_suffix.most_common())
    summary.unreadable_folders = source.unreadable_folders
    summary.unmatched_masks = sorted(as_text(file.relative_path) for file in source.unmatched_masks)
    summary.stale_masks = sorted(as_text(file.relative_path) for file in source.stale_masks)
    summary.left_out_folders = dict(sorted(source.left_out_folders.items()))
    add_table_totals(summary, rows)


def add_table_totals(summary: Summary, rows: dict[str, Row]) -> None:
    """What the tables hold, which decisions change too."""
    sound, counts = [row for row in rows.values() if row["status"] == "ok"], summary.counts
    counts.photos, counts.ok, counts.failed = len(rows), len(sound), len(rows) - len(sound)
    counts.removed_from_source = sum(row["in_source"] is False for row in rows.values())
    counts.with_cracks = sum(row["crack_count"] > 0 for row in sound)
    counts.without_scale = sum(row["mm_per_px"] is None for row in sound)
    counts.cracks = sum(row["crack_count"] for row in sound)
    counts.doubtful = sum(row["doubtful_count"] for row in sound)
    counts.reviewed = sum(row["reviewed_count"] for row in sound)
    counts.rejected = sum(row["rejected_count"] for row in sound)
    counts.wholly_reviewed = sum(row["wholly_reviewed"] for row in sound)
    counts.photos_by_severity = dict(Counter(row["severity"] for row in sound if row["severity"]))
    refusals = (row["scale_note"] for row in sound if row["scale_source"] != "neighbour")
    summary.scale_notes = dict(Counter(filter(None, refusals)).most_common())
    poor = (row for row in sound if row["in_source"] and is_poor(row["quality"]))
    summary.to_retake = dict(sorted((row["path"], row["quality"]) for row in poor))
    summary.retake_advice = {cause: RETAKE_ADVICE[cause] for cause in sorted(set(summary.to_retake.values()))}


def _changed_grade(before: Row | None, row: Row) -> bool:
    return (
        before is not None
        and before["file_hash"] == row["file_hash"]
        and before["severity"] != row["severity"]
    )
