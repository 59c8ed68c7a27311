"""What people decided in review. No rerun can make it again, so files are only ever added.

Each action is one whole file with a name of its own: writers need no lock, and a kill tears none.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from crackdist.errors import InputError
from crackdist.scale.sources import Positive, Scale
from crackdist.storage import Location, in_threads
from crackdist.store.fingerprints import fingerprint
from crackdist.store.schemas import Row

DECISIONS_FOLDER = "decisions"
DECISIONS_FORMAT_VERSION = 1
_FILE_NAME = re.compile(r"(\d{8}T\d{12}-[0-9a-f]{12})\.json")

Verdict = Literal["accepted", "rejected"]
# An edit marks the cracks that it started from as `replaced`, and what it measured as `drawn`.
Kind = Literal[Verdict, "replaced", "drawn", "note", "gauge", "wholly_reviewed", "scale"]


class Decision(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    kind: Kind
    file_hash: str
    path: str  # at the time, for people: nothing is matched by it
    crack: Row | None = None  # its figures in pixels
    lines: bytes | None = None  # its rows of `branches`, as an Arrow stream
    note: str | None = None
    gauge_width_mm: Positive | None = None
    scale: Scale | None = None
    points_px: list[tuple[float, float]] | None = None  # clicked for that scale, if on this very photo


class _Versioned(BaseModel):
    format_version: int


class Action(_Versioned):
    """All that one key press, click or import decided. It is undone as a whole."""

    by: str
    at: datetime
    decisions: list[Decision] = []
    undoes: str | None = None  # an earlier action's name


class Signed(NamedTuple):
    decision: Decision
    name: str
    action: Action


class DecisionLog:
    """The actions of a result folder, by their names, which sort by time."""

    def __init__(self, result: Location, known: Mapping[str, Action] = {}) -> None:
        """Actions never change, so those already `known` are not read again."""
        self._folder = result / DECISIONS_FOLDER
        self.actions: dict[str, Action] = {}
        self.undone: set[str] = set()
        self._by_photo: dict[str, list[Signed]] = defaultdict(list)
        self._fingerprints: dict[str, str | None] = {}
        for name, action in known.items():
            self._note(name, action)
        self.refresh()

    def refresh(self) -> None:
        """Take in what others have added."""
        names = [name for name in action_names(self._folder.parent) if name not in self.actions]
        for name, action in zip(names, in_threads(self._read, names), strict=True):
            self._note(name, action)

    def add(self, by: str, decisions: Iterable[Decision] = (), undoes: str | None = None) -> str:
        """Returns the action's name. It follows all that are known, whatever this machine's clock says."""
        at = datetime.now(UTC)
        if self.actions:
            at = max(at, self.actions[max(self.actions)].at + timedelta.resolution)
        name = f"{at:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:12]}"
        action = Action(
            format_version=DECISIONS_FORMAT_VERSION, by=by, at=at, decisions=list(decisions), undoes=undoes
        )
        (self._folder / f"{name}.json").write_bytes(action.model_dump_json(exclude_none=True).encode())
        self._note(name, action)
        return name

    def of_photo(self, file_hash: str) -> list[Signed]:
        """Those that stand, oldest first."""
        standing = (each for each in self._by_photo.get(file_hash, ()) if each.name not in self.undone)
        return sorted(standing, key=lambda each: each.name)

    def photo_fingerprint(self, file_hash: str) -> str | None:
        if file_hash not in self._fingerprints:
            self._fingerprints[file_hash] = names_fingerprint(each.name for each in self.of_photo(file_hash))
        return self._fingerprints[file_hash]

    @property
    def fingerprint(self) -> str | None:
        return names_fingerprint(self.actions)

    @property
    def reviewers(self) -> list[str]:
        standing = (each for name, each in self.actions.items() if each.decisions and name not in self.undone)
        return sorted({action.by for action in standing})

    def _note(self, name: str, action: Action) -> None:
        self.actions[name] = action
        if action.undoes:
            self.undone.add(action.undoes)
            self._fingerprints.clear()
        for decision in action.decisions:
            self._by_photo[decision.file_hash].append(Signed(decision, name, action))
            self._fingerprints.pop(decision.file_hash, None)

    def _read(self, name: str) -> Action:
        file = self._folder / f"{name}.json"
        data = file.read_bytes()
        try:
            if (version := _Versioned.model_validate_json(data).format_version) > DECISIONS_FORMAT_VERSION:
                raise InputError(
                    f"{file} has decision format {version}, and this crackdist reads up to "
                    f"{DECISIONS_FORMAT_VERSION}. Upgrade crackdist."
                )
            return Action.model_validate_json(data)
        except ValidationError as error:
            raise InputError(
                f"{file} is damaged, and holds a reviewer's decisions. Restore it from a backup, or move it "
                "elsewhere to go on without them."
            ) from error


def action_names(result: Location) -> list[str]:
    matches = (_FILE_NAME.fullmatch(file.relative_path) for file in (result / DECISIONS_FOLDER).list_files())
    return [match[1] for match in matches if match]


def names_fingerprint(names: Iterable[str]) -> str | None:
    return fingerprint(ordered) if (ordered := sorted(set(names))) else None
