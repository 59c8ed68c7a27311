"""A run's summary, for a terminal or a log."""

from collections.abc import Iterable, Iterator

from crackdist.pipeline.severity import GRADES
from crackdist.storage.names import grouped
from crackdist.store.results import SUMMARY_FILE
from crackdist.store.rows import cause_in_words
from crackdist.store.settings import as_options
from crackdist.store.summary import Summary
from crackdist.wording import abridged, counted, printable, some

_MOST_LISTED = 10


def summary_text(summary: Summary) -> str:
    return _with_places(summary, [*_this_run(summary), *_the_tables(summary), *_warnings(summary)])


def review_text(summary: Summary) -> str:
    return _with_places(summary, list(_the_tables(summary)))


def _with_places(summary: Summary, lines: list[str]) -> str:
    if summary.stale_exports:
        lines.append(f"Out of date until `crackdist export` is run again: {some(summary.stale_exports)}.")
    lines.append(f"Results: {summary.out}")
    if summary.report:
        lines.append(f"Report:  {summary.report}")
    return "\n".join(map(printable, lines))


def _this_run(summary: Summary) -> Iterator[str]:
    counts, speed = summary.counts, summary.throughput
    parts = {"unchanged": counts.unchanged, "newly failed": counts.newly_failed}
    parts["failed before"] = counts.already_failed
    others = "".join(f", {number:,} {name}" for name, number in parts.items() if number)
    yield f"{counted(counts.found, 'photo')}: {counts.inspected:,} inspected{others}."
    if counts.moved:
        yield f"Knew {counted(counts.moved, 'photo')} in a new place by content, and kept the findings."
    if counts.regraded:
        yield f"Graded {counted(counts.regraded, 'photo')} again, from their stored figures."
    if counts.inspected:
        yield (
            f"Took {speed.seconds:,.1f} s: {speed.photos_per_second:,.2f} photos/s, "
            f"{speed.megapixels_per_second:,.1f} MP/s."
        )
    if counts.grades_changed:
        yield f"The grade changed for {counted(counts.grades_changed, 'photo')} inspected before."
    if counts.pruned:
        yield f"Moved {counted(counts.pruned, 'photo')} that left the source to the history."
    by_camera = summary.camera_scales if summary.cameras_differ else {}
    listed = {name for options in by_camera.values() for name in options}
    if kept := {name: value for name, value in summary.remembered.items() if name not in listed}:
        yield f"Kept from earlier runs: {as_options(kept)} (--forget drops one)."
    scales = (f"{camera}: {as_options(options)}" for camera, options in by_camera.items())
    yield from _listed("Scales by camera", scales)
    if summary.scale_remark:
        yield summary.scale_remark


def _the_tables(summary: Summary) -> Iterator[str]:
    counts = summary.counts
    yield f"{counted(counts.defects, 'crack')} in {counts.with_cracks:,} of {counted(counts.ok, 'photo')}."
    if counts.surfaces < counts.ok:
        yield (
            f"The photos overlap into {counted(counts.surfaces, 'surface')}. "
            f"Each crack is counted once, from {counted(counts.cracks, 'sighting')} in all."
        )
    if counts.reviewed or counts.rejected:
        yield f"Reviewed: {counts.reviewed:,} accepted or drawn, and {counts.rejected:,} rejected."
    if lengths_mm := summary.length_by_severity_mm:
        lengths = ", ".join(
            f"{lengths_mm[name] / 1000:,.2f} m {name}" for name in reversed(GRADES) if name in lengths_mm
        )
        yield f"Length by severity: {lengths}."
    if counts.doubtful:
        yield f"{counted(counts.doubtful, 'doubtful piece')}, outside the totals, for a person to decide."
    if graded := counts.photos_by_severity:
        grades = ", ".join(f"{graded[name]:,} {name}" for name in reversed(GRADES) if name in graded)
        yield f"Photos by severity: {grades}."
    if counts.with_borrowed_scale:
        yield f"Took the scale of {counted(counts.with_borrowed_scale, 'photo')} from overlapping ones."
    if counts.without_scale:
        yield (
            f"No scale, so no millimetres or severity, for {counted(counts.without_scale, 'photo')}. "
            "Give --mm-per-px, --scale-table, --marker-size-mm or --distance-m."
        )
    if counts.removed_from_source:
        departed = counted(counts.removed_from_source, "photo")
        yield f"These include {departed} no longer in the source, which --prune moves to the history."


def _warnings(summary: Summary) -> Iterator[str]:
    if summary.skipped_by_suffix:
        kinds = [f"{number:,} {suffix}" for suffix, number in summary.skipped_by_suffix.items()]
        commonest = ", ".join(kinds[:_MOST_LISTED])
        yield f"Skipped {counted(summary.counts.skipped_files, 'other file')}: {commonest}"
    notes = (f"{counted(number, 'photo')}: {note}" for note, number in summary.scale_notes.items())
    yield from _listed("Scales refused", notes)
    yield from _listed("Rows of the scale table that match no photo", summary.unmatched_scale_rows)
    yield from _listed("Masks that match no photo", summary.unmatched_masks)
    yield from _listed(
        "Masks of an earlier photo of the same name, so the model was used", summary.stale_masks
    )
    yield from _listed("Left out", (f"{folder}: {what}" for folder, what in summary.left_out_folders.items()))
    replaced = (
        f"{each.path}: {counted(each.crack_count, 'crack')}, {each.severity or 'ungraded'}"
        for each in summary.replaced
    )
    yield from _listed("Replaced by another photo of the same name, and now only in the history", replaced)
    by_cause = grouped(summary.to_retake, lambda path: [summary.to_retake[path]])
    retake = (
        f"{len(by_cause[cause]):,} {cause_in_words(cause)}: {some(by_cause[cause], SUMMARY_FILE)}. {advice}"
        for cause, advice in summary.retake_advice.items()
    )
    yield from _listed("Photos to take again, as they could not show a crack", retake)
    missing = (f"{folder}: {counted(count, 'photo')}" for folder, count in summary.missing_folders.items())
    yield from _listed("Folders that vanished (restore each, or confirm it with --folder-gone)", missing)
    yield from _listed("Folders that could not be read", summary.unreadable_folders.values())
    failures = (
        ("" if failure.path in failure.error else f"{failure.path}: ")
        + failure.error
        + " Its earlier rows are kept." * failure.earlier_rows_kept
        for failure in summary.failures
    )
    yield from _listed("Failed", failures)


def _listed(title: str, items: Iterable[str]) -> Iterator[str]:
    if lines := abridged(items, _MOST_LISTED, SUMMARY_FILE):
        yield f"{title}:"
        yield from (f"  {line}" for line in lines)
