"""What a signer must know: where these results fall short, and how they were made."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crackdist import __version__
from crackdist.pipeline.severity import SeverityScheme
from crackdist.store.results import SUMMARY_FILE
from crackdist.store.rows import cause_in_words, is_poor
from crackdist.store.schemas import Row
from crackdist.store.settings import as_options
from crackdist.store.summary import Summary
from crackdist.store.views import is_upper_bound
from crackdist.wording import counted, some

STATISTIC_NAMES = {"mean": "mean width", "p95": "95th-percentile width", "max": "maximum width"}
_SETTING_WORDS = {
    "mm_per_px": ("Given scale", "mm per pixel"),
    "distance_m": ("Distance to the surface", "m"),
    "sensor_width_mm": ("Sensor width", "mm"),
    "marker_size_mm": ("Marker size", "mm"),
    "marker_dictionary": ("Kind of marker", ""),
    "scale_table": ("Scale table", ""),
    "threshold": ("Model's threshold", ""),
    "min_length_px": ("Shortest crack kept", "px"),
    "min_doubtful_length_px": ("Shortest doubtful piece kept", "px"),
    "max_gap_px": ("Longest gap bridged", "px"),
    "use_masks": ("Supplied masks", ""),
    "crack_value": ("Crack value in those masks", ""),
}


class Note(NamedTuple):
    is_warning: bool  # about this survey; the others hold for every survey
    headline: str
    detail: str


def notes_for(photos: list[Row], cracks: pa.Table, summary: Summary, scheme: SeverityScheme) -> list[Note]:
    ok = [photo for photo in photos if photo["status"] == "ok"]
    return [
        *_coverage_notes(len(photos) - len(ok), summary),
        *_photo_notes(photos),
        *_scale_notes(ok, summary, scheme),
        *_width_notes(cracks),
        *_picture_notes(ok),
        _overlap_note(summary),
        Note(
            False,
            "Severity is advisory.",
            f"It rests on {STATISTIC_NAMES[scheme.statistic]} alone ({_limits(scheme)}). "
            "The standards also weigh position, extent, pattern and cause.",
        ),
        Note(
            False,
            "Detection is automatic.",
            "It can miss hairline cracks, and can take joints, edges or stains for cracks. "
            f"The model's terms: {_terms(summary)}",
        ),
    ]


def method_facts(photos: list[Row], summary: Summary, scheme: SeverityScheme) -> list[tuple[str, str]]:
    ok = [photo for photo in photos if photo["status"] == "ok"]
    facts = [
        ("Photos", summary.source),
        ("Results", summary.out),
        ("Software", f"crackdist {__version__}"),
        ("Model", f"{summary.model.name} ({summary.model.fingerprint})"),
        ("Model's terms", _terms(summary)),
        ("Severity scheme", f"{scheme.name}, by {STATISTIC_NAMES[scheme.statistic]}: {_limits(scheme)}"),
        ("Scale from", _tally(Counter(photo["scale_source"] or "no scale" for photo in ok))),
        ("Reviewed by", ", ".join(summary.reviewers)),
        ("Masks from", _tally(Counter(photo["mask_source"] for photo in ok))),
        ("Other files left out", _tally(summary.skipped_by_suffix, "file")),
        (
            "Folders left out",
            _examples(f"{name} ({what})" for name, what in summary.left_out_folders.items()),
        ),
    ]
    return [(label, value) for label, value in facts if value]


def setting_facts(summary: Summary) -> list[tuple[str, str]]:
    """In words. The model and the scheme stand under the method."""
    settings = summary.settings
    values = settings | settings["measure"] | ({} if summary.cameras_differ else settings["scale"])
    facts = [
        (label, f"{value:g} {unit}" if unit else str(value))
        for name, (label, unit) in _SETTING_WORDS.items()
        if (value := values.get(name)) is not None
    ]
    cameras = summary.camera_scales.items() if summary.cameras_differ else ()
    return [*facts, *((camera, as_options(options)) for camera, options in cameras)]


def _overlap_note(summary: Summary) -> Note:
    if summary.settings.get("merge"):
        return Note(
            False,
            "A crack counts once where its photos could be matched.",
            "Views of a blank surface, or from very different angles, may not be, and then count it again.",
        )
    return Note(
        False,
        "Overlapping photos count a crack more than once.",
        "The photos were not merged, so counts and lengths are not totals for the structure.",
    )


def _coverage_notes(failed_count: int, summary: Summary) -> Iterator[Note]:
    if failed_count:
        yield Note(
            True,
            f"{counted(failed_count, 'photo')} could not be inspected.",
            "Nothing is known about what failed photos show. The report lists the causes.",
        )
    if folders := summary.unreadable_folders:
        yield Note(
            True,
            f"{counted(len(folders), 'folder')} could not be read.",
            f"The survey may be incomplete: {_examples(folders)}.",
        )
    if kept := [failure.path for failure in summary.failures if failure.earlier_rows_kept]:
        yield Note(
            True,
            f"An earlier run's figures stand for {counted(len(kept), 'photo')}.",
            f"The last run met a passing error on {_examples(kept)}.",
        )
    if vanished := summary.missing_folders:
        yield Note(
            True,
            f"{counted(len(vanished), 'folder')} vanished from the source.",
            f"The figures are those of an earlier run: {_examples(vanished)}.",
        )
    if replaced := [f"{each.path} ({each.severity or 'ungraded'})" for each in summary.replaced]:
        yield Note(
            True,
            f"Other photos took the names of {counted(len(replaced), 'earlier photo')}.",
            f"The earlier findings are now only in the history: {_examples(replaced)}.",
        )
    if stale := summary.stale_masks:
        yield Note(
            True,
            f"The model stood in for {counted(len(stale), 'supplied mask')}.",
            f"Each was made for an earlier photo of the same name: {_examples(stale)}.",
        )
    if masks := summary.unmatched_masks:
        yield Note(True, f"{counted(len(masks), 'supplied mask')} matched no photo:", f"{_examples(masks)}.")


def _photo_notes(photos: list[Row]) -> Iterator[Note]:
    departed = [photo for photo in photos if photo["in_source"] is False]
    if causes := Counter(cause_in_words(each["quality"]) for each in photos if is_poor(each["quality"])):
        yield Note(
            True,
            f"{counted(causes.total(), 'photo')} could not show a crack: {_tally(causes)}.",
            "Cracks in them may have gone unseen. The report lists them, with how to take each again.",
        )
    if doubted := [photo["doubtful_count"] for photo in photos if photo["doubtful_count"]]:
        yield Note(
            True,
            f"{counted(sum(doubted), 'doubtful piece')} in {counted(len(doubted), 'photo')}.",
            "They may be cracks, or joints, gaps or paint. They are in no total: look at each.",
        )
    if departed:
        yield Note(
            True,
            f"The figures include {counted(len(departed), 'photo')} no longer in the source.",
            "Each is marked, and graded like the others. inspect --prune moves them to the history.",
        )


def _scale_notes(ok: list[Row], summary: Summary, scheme: SeverityScheme) -> Iterator[Note]:
    if unscaled_count := sum(photo["mm_per_px"] is None for photo in ok):
        yield Note(
            True,
            f"No scale for {unscaled_count:,} of {counted(len(ok), 'inspected photo')}.",
            "Their figures are in pixels and have no grade, which does not mean harmless. "
            "Inspect again with --mm-per-px or another source of scale. Where one was refused, "
            "the photo's page says why.",
        )
    lowest_mm = scheme.limits_mm[0]
    if coarse_count := sum((photo["min_measurable_width_mm"] or 0) > lowest_mm for photo in ok):
        yield Note(
            True,
            f"{counted(coarse_count, 'photo')} cannot resolve the lowest limit, {lowest_mm:g} mm.",
            "Cracks near that width may be missed or undetermined. Take such photos closer.",
        )
    if rows := summary.unmatched_scale_rows:
        yield Note(
            True, f"{counted(len(rows), 'row')} of the scale table matched no photo:", f"{_examples(rows)}."
        )


def _width_notes(cracks: pa.Table) -> Iterator[Note]:
    if bound_count := pc.sum(is_upper_bound(cracks)).as_py():
        yield Note(
            True,
            f"Width is only an upper bound for {bound_count:,} of {counted(len(cracks), 'crack')}.",
            "They are too fine for the photo, or only their mask could be measured. "
            "Each is graded by the range of its width, and is undetermined where that crosses a limit.",
        )


def _picture_notes(ok: list[Row]) -> Iterator[Note]:
    if count := sum(not photo["pictures"] for photo in ok):
        yield Note(
            True,
            f"No pictures of {counted(count, 'photo')}.",
            "The run used --no-report, or they were deleted. The figures are complete. "
            "To add the pictures, run crackdist inspect again with --report.",
        )


def _terms(summary: Summary) -> str:
    return summary.model.terms or "none are stated in its file."


def _limits(scheme: SeverityScheme) -> str:
    return "low up to {:g} mm, moderate up to {:g} mm, severe above".format(*scheme.limits_mm)


def _tally(counts: dict[str, int], noun: str = "photo") -> str:
    return ", ".join(f"{name} ({counted(count, noun)})" for name, count in Counter(counts).most_common())


def _examples(names: Iterable[str]) -> str:
    return some(names, SUMMARY_FILE)
