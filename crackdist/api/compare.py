"""`crackdist.compare`: two surveys of one structure in, what changed out."""

from collections import Counter
from functools import lru_cache

import pyarrow as pa

from crackdist.api.results import with_decisions_applied
from crackdist.defects.changes import CHANGES_IN_ORDER, find_changes
from crackdist.defects.dark_line import Look
from crackdist.defects.linking import over_cores
from crackdist.defects.visits import Visit, Visits, link_visits
from crackdist.errors import InputError
from crackdist.report.comparison import write_comparison_page
from crackdist.storage import Location, PathLike
from crackdist.store.comparison import CHANGES, CHANGES_FOLDER, COMPARISON_FILE, Comparison
from crackdist.store.features import FEATURES_FOLDER
from crackdist.store.ownership import own
from crackdist.store.results import PAGE_FILE, as_parquet, part_name, read_summary
from crackdist.store.schemas import Row
from crackdist.store.state import STATE_FILE
from crackdist.survey.discovery import find_photos
from crackdist.text import as_text

_PHOTOS_IN_MEMORY = 8


def compare(
    before: PathLike,
    after: PathLike,
    out: PathLike,
    *,
    before_photos: PathLike | None = None,
    after_photos: PathLike | None = None,
) -> Comparison:
    """Match two result folders by what their photos show, and write `changes` and its page to `out`.

    The photos are read from where they were inspected, or from `before_photos` and `after_photos`.
    Raises InputError for unusable input.
    """
    folder = Location.parse(out)
    _refuse_occupied(folder)
    earlier, later = _open(before, before_photos, "before"), _open(after, after_photos, "after")
    names = {"before": earlier.result, "after": later.result, "out": folder}
    comparison = Comparison.model_validate({name: as_text(str(each)) for name, each in names.items()})
    with own(folder) as owner:
        owner.write(folder / COMPARISON_FILE, comparison.model_dump_json(indent=2).encode())
        visits = link_visits(earlier, later, folder, over_cores)
        looks = _Looks(visits)
        changes = find_changes(visits, looks.at)
        table = pa.Table.from_pylist([change.row for change in changes], CHANGES)
        owner.write(folder / CHANGES_FOLDER / part_name(0), as_parquet(table))
        _add_totals(comparison, [change.row for change in changes], visits)
        comparison.unreadable_photos = sorted(looks.unreadable | visits.without_features)
        write_comparison_page(folder, comparison, changes, table, visits, looks.at)
        comparison.complete, comparison.report = True, as_text(str(folder / PAGE_FILE))
        owner.write(folder / COMPARISON_FILE, comparison.model_dump_json(indent=2).encode())
    return comparison


def _refuse_occupied(out: Location) -> None:
    if (out / STATE_FILE).exists():
        raise InputError(f"{out} holds a survey's results. Give --out a folder of its own.")
    for name in CHANGES_FOLDER, FEATURES_FOLDER, "report":
        if (out / name).exists() and not (out / COMPARISON_FILE).exists():
            raise InputError(
                f"{out / name} exists, and is not from a comparison. Choose a new folder for --out."
            )


def _open(result: PathLike, photos: PathLike | None, which: str) -> Visit:
    folder = with_decisions_applied(result)
    place = Location.parse(photos or read_summary(folder).source)
    advice = (
        f"A comparison needs the photos of {folder}, as they were inspected. Name them with --{which}-photos."
    )
    if not place.exists():
        raise InputError(f"There is no {place}. {advice}")
    source = find_photos(place, folder)
    visit = Visit(folder, source.root, source.photos)
    if not visit.files:
        raise InputError(f"{place} has none of the photos. {advice}")
    return visit


class _Looks:
    """Photos' pixels, of which the last few are kept."""

    def __init__(self, visits: Visits) -> None:
        self.unreadable: set[str] = set()
        self._visits, self._cached = visits, lru_cache(_PHOTOS_IN_MEMORY)(self._read)

    def at(self, visit: Visit, photo: Row) -> Look | None:
        return self._cached(visit, photo["file_hash"])

    def _read(self, visit: Visit, content: str) -> Look | None:
        if photo := visit.read(content):
            return Look(photo.rgb, self._visits.blur_px.get(content, 1))
        self.unreadable.add(visit.name_of(content))
        return None


def _add_totals(comparison: Comparison, rows: list[Row], visits: Visits) -> None:
    counts = Counter(row["change"] for row in rows)
    comparison.counts = {change: counts[change] for change in CHANGES_IN_ORDER}
    comparison.new_length_mm = round(sum(row["new_length_mm"] or 0 for row in rows), 1)
    comparison.unscaled_count = sum(
        bool(row["new_length_px"]) and row["new_length_mm"] is None for row in rows
    )
    comparison.not_photographed_again = visits.unshared(visits.before, visits.after)
    comparison.first_photographed = visits.unshared(visits.after, visits.before)
