"""What is kept of each window of a mosaic. Its file is written last, and marks the window as done."""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.boxes import Box
from crackdist.storage import Location, in_threads
from crackdist.store.fingerprints import fingerprint
from crackdist.store.maps import MAPS_FOLDER, decode_map, encode_map
from crackdist.store.schemas import Row

WINDOWS_FOLDER = f"{MAPS_FOLDER}/windows"
ZOOM_FOLDER = "report/zoom"


@dataclass
class WindowFacts:
    valid_px: int = 0
    fault: str | None = None  # of its quality
    pictures: list[list[int]] = field(default_factory=list)  # see `mosaic_pictures`


class WindowFiles:
    """Of one version of one file, seen by one model. The content's hash would take a reading of it all."""

    def __init__(self, result: Location, path: str, size_bytes: int, version: str, find_hash: str) -> None:
        self.key = fingerprint(path, size_bytes, version, find_hash)
        self._folder, self.zoom_folder = result / WINDOWS_FOLDER / self.key, result / ZOOM_FOLDER / self.key

    def missing(self, cores: Iterable[Box], with_pictures: bool) -> set[Box]:
        done = _stems(self._folder, ".zip")
        if with_pictures:
            done &= _stems(self.zoom_folder, ".drawn")
        return {core for core in cores if _name(core) not in done}

    def write(
        self,
        core: Box,
        facts: WindowFacts,
        levels: NDArray[np.uint8] | None,
        thumbnail: NDArray[np.uint8] | None,
        is_drawn: bool,
    ) -> None:
        """A window without a picture has only its facts."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:  # for its checksums
            archive.writestr("facts", json.dumps(asdict(facts)))
            for name, pixels in (("levels", levels), ("thumbnail", thumbnail)):
                if pixels is not None:
                    archive.writestr(name, encode_map(pixels))
        (self._folder / f"{_name(core)}.zip").write_bytes(data.getvalue())
        if is_drawn:
            (self.zoom_folder / f"{_name(core)}.drawn").write_bytes(b"")

    def read_facts(self, core: Box) -> WindowFacts | None:
        """None for a damaged file, which only costs a run of the network."""
        try:
            archive = self._open(core)
            return None if archive.testzip() else WindowFacts(**json.loads(archive.read("facts")))
        except zipfile.BadZipFile, FileNotFoundError:
            return None

    def read_pixels(self, core: Box, name: str, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        pixels = decode_map(self._open(core).read(name), (shape[0], int(np.prod(shape[1:]))))
        assert pixels is not None
        return pixels.reshape(shape)

    def note_shown_by(self, pictures_key: str) -> None:
        (self.zoom_folder / f"{pictures_key}.shows").write_bytes(b"")

    def _open(self, core: Box) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO((self._folder / f"{_name(core)}.zip").read_bytes()))


def remove_unused_windows(result: Location, photos: Iterable[Row], used_pictures: set[str]) -> None:
    """A failed mosaic keeps its windows for the next try. Zoom pictures stay while a page shows them."""
    stored = {
        folder: [file.relative_path.partition("/") for file in (result / folder).list_files()]
        for folder in (WINDOWS_FOLDER, ZOOM_FOLDER)
    }
    if not any(stored.values()):
        return
    names = ("path", "file_size_bytes", "file_version", "find_hash")
    current = {fingerprint(*(photo[name] for name in names)) for photo in photos}
    shown = {key for key, _, name in stored[ZOOM_FOLDER] if name.removesuffix(".shows") in used_pictures}
    for folder, used in ((WINDOWS_FOLDER, current), (ZOOM_FOLDER, current | shown)):
        in_threads(
            Location.remove,
            [result / folder / key / name for key, _, name in stored[folder] if name and key not in used],
        )


def _name(core: Box) -> str:
    return "-".join(map(str, core))


def _stems(folder: Location, suffix: str) -> set[str]:
    return {file.relative_path.removesuffix(suffix) for file in folder.list_files()}
