"""What the find stage keeps: each photo's probabilities, so that measuring again needs no network."""

import contextlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crackdist.storage import Location, in_threads
from crackdist.store.schemas import Row

MAPS_FOLDER = "probabilities"
_CODEC = pa.Codec("zstd", compression_level=1)


def map_name(file_hash: str, find_hash: str) -> str:
    """By content and model, so that it also serves the photo under another name."""
    return f"{file_hash}-{find_hash}.zst"


def read_map(result: Location, name: str) -> bytes | None:
    with contextlib.suppress(FileNotFoundError):
        return (result / MAPS_FOLDER / name).read_bytes()
    return None


def remove_unused_maps(result: Location, photos: Iterable[Row]) -> None:
    used = {map_name(photo["file_hash"], photo["find_hash"]) for photo in photos}
    stored = {file.relative_path for file in (result / MAPS_FOLDER).list_files()}
    unused = [result / MAPS_FOLDER / name for name in stored - used if name.endswith(".zst")]
    in_threads(Location.remove, unused)


def encode_map(levels: NDArray[np.uint8]) -> bytes:
    return _CODEC.compress(np.ascontiguousarray(levels).reshape(-1), asbytes=True)


def decode_map(data: bytes, size_hw: tuple[int, ...]) -> NDArray[np.uint8] | None:
    """None for a damaged file, which only costs a run of the network."""
    try:
        levels = _CODEC.decompress(data, size_hw[0] * size_hw[1])
    except OSError, pa.ArrowInvalid:
        return None
    return np.frombuffer(levels, np.uint8).reshape(size_hw)
