"""What is known of a labelled folder before any picture is opened."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crackdist.datasets.layouts.names import SPLITS, DatasetFile
from crackdist.masks.classes import NamedClass
from crackdist.masks.shapes import Drawing
from crackdist.wording import some


@dataclass
class Entry:
    photo: DatasetFile
    label: DatasetFile | None
    drawing: Drawing | None = None  # what `label` holds for this photo, unless it is a mask
    format: str = ""  # of the drawing, or of the export in which having no label means having no cracks
    classes: tuple[NamedClass, ...] = ()  # those that its export declares
    splits: set[str] = field(default_factory=set)  # given by a list or a label file
    is_listed: bool = False  # whether `label` holds other photos too
    is_skipped: bool = False  # its export says that nobody labelled it


@dataclass
class Layout:
    entries: dict[str, list[Entry]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    has_splits: bool = False
    missing: dict[str, list[str]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    notes: list[str] = field(default_factory=list)

    @property
    def all_entries(self) -> list[Entry]:
        return list({entry.photo: entry for entries in self.entries.values() for entry in entries}.values())

    def leave_out(self, kind: str, files: Sequence[DatasetFile]) -> None:
        self.note(f"left out {kind}", files)

    def note(self, finding: str, files: Sequence[DatasetFile]) -> None:
        if files:
            self.notes.append(f"{finding} ({len(files)}): {some([file.path for file in files])}")
