"""bindings.json: what each remembered input was given for, so that it never goes to anything else."""

from pydantic import BaseModel

from crackdist.scale.sources import ScaleSettings
from crackdist.storage import Location
from crackdist.store.ownership import Owner
from crackdist.store.results import read_versioned_json
from crackdist.store.schemas import FORMAT_VERSION

BINDINGS_FILE = "bindings.json"


class Bindings(BaseModel):
    format_version: int = FORMAT_VERSION
    camera_scales: dict[str, ScaleSettings] = {}
    unassigned_scale: ScaleSettings | None = None  # given to a run that has not yet seen all its cameras
    # Each row of the scale table that ever matched, with its photo if it names one.
    table_rows: dict[str, str | None] = {}
    former_paths: dict[str, str] = {}  # of moved photos, under which the scale table knows them
    masks: dict[str, dict[str, str]] = {}  # by photo's path and mask's hash: the photo's hash
    folders_gone: list[str] = []  # removed on purpose

    @classmethod
    def read(cls, result: Location) -> Bindings:
        return cls.model_validate(read_versioned_json(result / BINDINGS_FILE) or {})

    def write(self, result: Location, owner: Owner) -> None:
        owner.write(result / BINDINGS_FILE, self.model_dump_json(indent=2).encode())
