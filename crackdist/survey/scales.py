"""Each photo's scale, from the facts stored with it, its row of the table and its camera's options."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from crackdist.errors import InputError
from crackdist.scale.cameras import assign, updated
from crackdist.scale.sources import SOURCE_SETTINGS, Scale, ScaleFacts, ScaleSettings, choose_scale
from crackdist.scale.table_photos import ScaleTable, read_scale_table
from crackdist.storage import Location
from crackdist.storage.names import grouped
from crackdist.store.bindings import Bindings
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings, as_options
from crackdist.wording import counted, some

_NONE = ScaleSettings()
_parse_facts = lru_cache(maxsize=1024)(ScaleFacts.model_validate_json)


def open_scale_table(
    file: str | None,
    source: Location,
    paths: Iterable[str],
    departed_paths: Iterable[str],
    bindings: Bindings,
) -> ScaleTable:
    if not file:
        return ScaleTable()
    try:
        data = Location(file).read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"There is no scale table at {file}. To go on without one, add --forget scale-table."
        ) from None
    departed_paths = {*departed_paths, *bindings.former_paths.values()}.difference(paths)
    table = read_scale_table(data, file, paths, str(source), sorted(departed_paths), bindings.table_rows)
    bindings.table_rows = table.matches
    return table


class Scales:
    """Keeps `bindings` up to date. Until `assign_given`, the scales of new cameras are provisional."""

    def __init__(
        self,
        settings: Settings,
        table: ScaleTable,
        bindings: Bindings,
        given: dict[str, Any],
        forgotten: set[str],
    ) -> None:
        self._table, self._bindings = table, bindings
        # A marker's size is the same in front of any camera.
        self._of_new_camera = ScaleSettings(
            marker_size_mm=settings.scale.marker_size_mm, marker_dictionary=settings.scale.marker_dictionary
        )
        cleared = dict.fromkeys(forgotten & ScaleSettings.model_fields.keys())
        remaining = {name: each.model_copy(update=cleared) for name, each in bindings.camera_scales.items()}
        self._cameras = bindings.camera_scales = {
            name: each for name, each in remaining.items() if each != _NONE
        }
        stated = ScaleSettings(
            **{name: value for name, value in settings.scale if given.get(name) is not None}
        )
        self._given = updated((bindings.unassigned_scale or _NONE).model_copy(update=cleared), stated)
        bindings.unassigned_scale = self._given if self._given != _NONE else None
        self.remark: str | None = None
        self.is_refused = False

    def of(self, photo: Row) -> Scale:
        facts, row = _parse_facts(photo["scale_facts"]), self._row(photo["path"])
        options = self._bound(facts) or (not facts.grid_mm_per_px and self._bindings.unassigned_scale)
        scale = choose_scale(facts, options or self._of_new_camera, row)
        if self._table.never_matched and not row and not _names_a_source(self._given):
            own = choose_scale(facts, _NONE)
            if scale.mm_per_px and scale != own:
                return Scale(
                    note=f"The scale table's row {self._table.never_matched[0]} matches no photo. It may be "
                    "meant for this one, so no remembered scale is used. Correct or remove that row."
                )
        if not (scale.mm_per_px or options or row) and self._cameras:
            note = (
                f"The remembered scale is for another camera, size or lens than {facts.camera_name}. "
                "Give these photos their own, with an option or a scale table."
            )
            return replace(scale, note=f"{scale.note or ''} {note}".strip())
        return scale

    def element(self, photo: Row) -> str | None:
        """As the scale table names it."""
        path: str = photo["path"]
        named = self._table.elements
        return named.get(path) or named.get(self._bindings.former_paths.get(path, path))

    def marker_search(self, path: str, photo: Row | None) -> str | None:
        """Of a photo that is about to be read, and may turn out to be of any camera."""
        likeliest = (
            [self._prospective(_parse_facts(photo["scale_facts"]))] if photo and photo["scale_facts"] else []
        )
        every = (*likeliest, updated(self._of_new_camera, self._given), *self._cameras.values())
        return next(filter(None, (each.with_row(self._row(path)).marker_search for each in every)), None)

    def needs_a_look(self, photo: Row) -> bool:
        """Whether the options ask for something that the stored facts do not tell."""
        facts = _parse_facts(photo["scale_facts"])
        return not facts.suffice_for(self._prospective(facts).with_row(self._row(photo["path"])))

    def follow(self, moves: dict[str, str]) -> None:
        """A moved photo keeps its row of the table, unless its new path has one."""
        former = self._bindings.former_paths
        former |= {path: former.get(old, old) for path, old in moves.items() if self._row(old)}

    def assign_given(self, facts_by_path: dict[str, str]) -> None:
        """Bind this run's options to cameras, now that every photo's is known."""
        photos = [
            (facts, row)
            for path, text in facts_by_path.items()
            for facts, row in [(_parse_facts(text), self._row(path))]
        ]
        every_camera = {facts.camera_name for facts, _ in photos}
        by_camera = grouped(
            {(facts, row) for facts, row in photos if not (row and row.mm_per_px)},
            lambda photo: [photo[0].camera_name],
        )
        new, gridded, gaining = set[str](), set[str](), set[str]()
        for camera, own in by_camera.items():
            name, facts = str(camera), own[0][0]
            bound = self._bound(facts)
            sources = {choose_scale(each, bound or self._of_new_camera, row).source for each, row in own}
            if bound or ("marker" in sources and self._given == _NONE):
                self._cameras[name] = bound or self._of_new_camera
            elif any(not _names_a_source(row) for _, row in own) or not _names_a_source(self._given):
                (gridded if sources == {"geotiff"} else new).add(name)
            prospective = self._prospective(facts)
            if sources == {None} and any(choose_scale(each, prospective, row).source for each, row in own):
                gaining.add(name)
        for name in self._cameras.keys() - every_camera:
            if name.startswith(ScaleFacts.UNRECORDED):  # its photos have told their cameras by now
                del self._cameras[name]
        if self._given != _NONE:
            present = {name: each for name, each in self._cameras.items() if name in every_camera}
            self._give(present, new | gaining or (set() if present else gridded))
        self._bindings.unassigned_scale = None

    def _give(self, scales: dict[str, ScaleSettings], waiting: set[str]) -> None:
        cameras, self.is_refused = assign(self._given, scales, waiting)
        for name in cameras:
            self._cameras[name] = updated(self._cameras.get(name, self._of_new_camera), self._given)
        others = [name for name in scales if updated(self._cameras[name], self._given) != self._cameras[name]]
        if others:
            given = self._given.model_dump(exclude_none=True)
            forget = " ".join(f"--forget {name.replace('_', '-')}" for name in given)
            went = f"went only to {some(cameras)}" if cameras else "changed nothing"
            self.remark = (
                f"{as_options(given)} {went}. Another scale stands for {counted(len(others), 'camera')}: "
                f"{some(others)}. To change one, use --scale-table; to change all, add {forget}."
            )

    def _row(self, path: str) -> ScaleSettings | None:
        rows = self._table.by_photo
        return rows.get(path) or rows.get(self._bindings.former_paths.get(path, path))

    def _bound(self, facts: ScaleFacts) -> ScaleSettings | None:
        """Result format 1 recorded no camera, so its scale goes by the size alone."""
        if (settings := self._cameras.get(facts.camera_name)) or facts.grid_mm_per_px:
            return settings
        return self._cameras.get(ScaleFacts(size_wh=facts.size_wh, outcomes=()).camera_name)

    def _prospective(self, facts: ScaleFacts) -> ScaleSettings:
        return updated(self._bound(facts) or self._of_new_camera, self._given)


def _names_a_source(settings: ScaleSettings | None) -> bool:
    return any(getattr(settings, name, None) for name in SOURCE_SETTINGS)
