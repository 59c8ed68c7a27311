"""A run's summary, for a terminal or a log."""

from collections.abc import Iterable, Iterator

from crackdist.pipeline.severity import GRADES
from crackdist.store.settings import as_option
from crackdist.store.summary import Summary
from crackdist.wording import counted, printable

_MOST_LISTED = 10


def summary_text(summary: Summary) -> str:
    lines = [*_this_run(summary), *_the_tables(summary), *_warnings(summary), f"Results: {summary.out}"]
    if summary.report:
        lines.append(f"Report:  {summary.report}")
    return "\n".join(map(printable, lines))


def _this_run(summary: Summary) -> Iterator[str]:
    counts, speed = summary.counts, summary.throughput
    parts = {"unchanged": counts.unchanged, "newly failed": counts.newly_failed}
    parts["failed before"] = counts.already_failed
    others = "".join(f", {number:,} {name}" for name, number in parts.items() if number)
    yield f"{counted(counts.found, 'photo')}: {counts.inspected:,} inspected{others}."
    if counts.regraded:
        yield f"Graded {counted(counts.regraded, 'photo')} again, from their stored figures."
    if counts.inspected:
        yield (
            f"Took {speed.seconds:,.1f} s: {speed.photos_per_second:,.2f} photos/s, "
            f"{speed.megapixels_per_second:,.1f} MP/s."
        )
    if summary.remembered:
        options = (
            as_option(name if value else f"no_{name}")
            if isinstance(value, bool)
            else f"{as_option(name)} {value}"
            for name, value in summary.remembered.items()
        )
        yield f"Kept from earlier runs: {' '.join(options)} (--forget drops one)."


def _the_tables(summary: Summary) -> Iterator[str]:
    counts = summary.counts
    yield f"{counted(counts.cracks, 'crack')} in {counts.with_cracks:,} of {counted(counts.ok, 'photo')}."
    if counts.doubtful:
        yield f"{counted(counts.doubtful, 'doubtful piece')}, outside the totals, for a person to decide."
    if graded := counts.photos_by_severity:
        grades = ", ".join(f"{graded[name]:,} {name}" for name in reversed(GRADES) if name in graded)
        yield f"Photos by severity: {grades}."
    if counts.without_scale:
        yield (
            f"No scale, so no millimetres or severity, for {counted(counts.without_scale, 'photo')}. "
            "Give --mm-per-px, --scale-table, --marker-size-mm or --distance-m."
        )
    if counts.removed_from_source:
        yield f"The tables keep {counted(counts.removed_from_source, 'photo')} that only earlier runs found."


def _warnings(summary: Summary) -> Iterator[str]:
    if summary.skipped_by_suffix:
        kinds = [f"{number:,} {suffix}" for suffix, number in summary.skipped_by_suffix.items()]
        commonest = ", ".join(kinds[:_MOST_LISTED])
        yield f"Skipped {counted(summary.counts.skipped_files, 'other file')}: {commonest}"
    notes = (f"{counted(number, 'photo')}: {note}" for note, number in summary.scale_notes.items())
    yield from _listed("Scales refused", notes)
    yield from _listed("Rows of the scale table that match no photo", summary.unmatched_scale_rows)
    yield from _listed("Masks that match no photo", summary.unmatched_masks)
    yield from _listed("Folders that could not be read", summary.unreadable_folders.values())
    failures = (
        ("" if failure.path in failure.error else f"{failure.path}: ")
        + failure.error
        + " Its earlier rows are kept." * failure.earlier_rows_kept
        for failure in summary.failures
    )
    yield from _listed("Failed", failures)


def _listed(title: str, items: Iterable[str]) -> Iterator[str]:
    if lines := list(items):
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:_MOST_LISTED])
        if len(lines) > _MOST_LISTED:
            yield f"  and {len(lines) - _MOST_LISTED:,} more, in summary.json"
