"""Which photos each row of a scale table means: one photo, a folder, or those that fit a pattern."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from crackdist.scale.sources import ScaleSettings
from crackdist.scale.table import read_rows, refusal
from crackdist.storage.names import PathIndex, plain_path

_OF_ONE_PHOTO = float("inf")


@dataclass(frozen=True)
class ScaleTable:
    by_photo: dict[str, ScaleSettings] = field(default_factory=dict)
    elements: dict[str, str] = field(default_factory=dict)  # by photo
    unmatched_rows: list[str] = field(default_factory=list)  # the paths, as written, that name no photo
    never_matched: list[str] = field(default_factory=list)  # those of them that may be mistyped
    matches: dict[str, str | None] = field(default_factory=dict)  # the next run's `earlier`


def read_scale_table(
    data: bytes,
    name: str,
    photo_paths: Iterable[str],
    source: str = "",
    departed_paths: Iterable[str] = (),
    earlier: Mapping[str, str | None] = {},
) -> ScaleTable:
    """Paths are relative to the folder `source`; rows may start with that folder's name or path.

    An unchanged row stays with the photo that it named `earlier`, since cameras reuse file names.
    """
    present, departed = PathIndex(photo_paths, root=source), PathIndex(departed_paths, root=source)
    table = ScaleTable()
    rows_by_photo: dict[str, dict[float, ScaleSettings]] = defaultdict(dict)
    elements_by_photo: dict[str, dict[float, str]] = defaultdict(dict)
    for row in read_rows(data, name):
        stated = row.settings.model_dump_json(exclude_none=True) if row.settings else row.element
        key = f"{row.written} {stated}"
        bound = earlier.get(key)
        named = [bound] if bound else present.named(row.written) or departed.named(row.written)
        group = present.covered_by(row.written) + departed.covered_by(row.written)
        if group and row.written.endswith(("/", "\\")):
            named = []
        if len(named) > 1 or (named and group and named != group):
            first, second, *_ = dict.fromkeys([*named, *group])
            raise refusal(name, row.line, f"{row.written} may be {first} or {second}. Write the whole path")
        closeness = _OF_ONE_PHOTO if named else len(plain_path(row.written).strip(".").replace("*", ""))
        for path in named or group:
            if row.settings and rows_by_photo[path].setdefault(closeness, row.settings) != row.settings:
                raise refusal(name, row.line, f"an earlier row gives {path} another scale. Keep one of them")
            if row.element and elements_by_photo[path].setdefault(closeness, row.element) != row.element:
                raise refusal(name, row.line, f"an earlier row gives {path} another element. Keep only one")
        if named or group or key in earlier:
            table.matches[key] = named[0] if named else None
        elif row.settings:
            table.never_matched.append(row.written)
        if not (named or group):
            table.unmatched_rows.append(row.written)
    for path, rows in rows_by_photo.items():
        settings = ScaleSettings()
        for closeness in sorted(rows):
            settings = settings.with_row(rows[closeness])
        table.by_photo[path] = settings
    table.elements.update({path: names[max(names)] for path, names in elements_by_photo.items()})
    return table
