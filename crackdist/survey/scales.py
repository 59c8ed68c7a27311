"""Each photo's scale, from the facts stored with it and the options in force."""

from collections.abc import Iterable
from functools import lru_cache

from crackdist.errors import InputError
from crackdist.scale.sources import Scale, ScaleFacts, choose_scale
from crackdist.scale.table import ScaleTable, read_scale_table
from crackdist.storage import Location
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings

_parse_facts = lru_cache(maxsize=1024)(ScaleFacts.model_validate_json)


def open_scale_table(file: str | None, paths: Iterable[str], source: Location) -> ScaleTable:
    if not file:
        return ScaleTable({}, [])
    try:
        return read_scale_table(Location(file).read_bytes(), file, paths, str(source))
    except FileNotFoundError:
        raise InputError(
            f"There is no scale table at {file}. To go on without one, add --forget scale-table."
        ) from None


class Scales:
    def __init__(self, settings: Settings, table: ScaleTable) -> None:
        self._options, self._table = settings.scale, table

    def marker_search(self, path: str) -> str | None:
        return self._options.with_row(self._table.for_photo(path)).marker_search

    def needs_a_look(self, photo: Row) -> bool:
        """Whether the options ask for something that the stored facts do not tell."""
        settings = self._options.with_row(self._table.for_photo(photo["path"]))
        return not _parse_facts(photo["scale_facts"]).suffice_for(settings)

    def of(self, photo: Row) -> Scale:
        return choose_scale(
            _parse_facts(photo["scale_facts"]), self._options, self._table.for_photo(photo["path"])
        )
