"""Model files: weights and ONNX graphs in one safetensors file, settings in its header. None needs torch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError, model_validator
from safetensors import SafetensorError

from crackdist.errors import InputError
from crackdist.hashing import short_hash
from crackdist.models.judge import Judge
from crackdist.storage import Location, PathLike

FORMAT_VERSION = 2
TILE_MULTIPLE_PX = 32  # the coarsest stride of either network
MIN_TILE_PX = 64  # spatial-reduction attention needs two cells of that stride
BUNDLED_DIR = Path(__file__).parent / "bundled"
BUNDLED_NAME = "bundled"
MODEL_FILE_NAME = "model.safetensors"
PROBABILITY_MAP = "probability_map"  # point rendering's one side output
_HEADER_KEY = "crackdist"
_GRAPH_PREFIX = "onnx/"
_SEAL_KEY = f"{_GRAPH_PREFIX}sha256"  # ties the graphs to the weights that they were exported from
_ADVICE = f"Give the {MODEL_FILE_NAME} that `crackdist train` or `crackdist tune` left."

type Architecture = Literal["pointrend", "crackformer"]


def threshold_level(probability: float) -> int:
    """The uint8 level that stands for `probability`. Level 0 is never crack."""
    return max(1, round(probability * 255))


class ModelInfo(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    architecture: Architecture
    preset: str
    network: dict[str, Any]
    tile_px: int = Field(ge=MIN_TILE_PX, le=4096, multiple_of=TILE_MULTIPLE_PX)  # halos included
    halo_px: int = Field(ge=0, multiple_of=TILE_MULTIPLE_PX // 2)
    threshold: float = Field(default=0.5, gt=0, lt=1)
    interval: tuple[float, float] | None = None  # [α, β]: the probabilities that the point head re-decides
    min_doubtful_length_px: float = Field(default=0, ge=0)  # shorter cracks need a high confidence
    side_names: tuple[str, ...] = ()  # of the stored graphs' dense outputs
    link_threshold: float | None = Field(default=None, gt=0, lt=1)  # lines this likely join a crack's pieces
    judge: Judge | None = None
    terms: str = ""
    training: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if 2 * self.halo_px >= self.tile_px:
            raise ValueError("halo_px must be under half of tile_px")
        if self.interval and not 0 <= self.interval[0] < self.interval[1] <= 1:
            raise ValueError("the interval needs 0 <= alpha < beta <= 1")
        if self.interval and self.architecture != "pointrend":
            raise ValueError("only pointrend has an interval")
        return self


@dataclass(frozen=True)
class ModelFile:
    name: str
    data: bytes
    info: ModelInfo

    @classmethod
    def pack(
        cls,
        name: str,
        weights: dict[str, NDArray[Any]],
        info: ModelInfo,
        graphs: dict[str, bytes] | None = None,
    ) -> Self:
        info = info.model_copy(update={"format_version": FORMAT_VERSION})
        stored = {_GRAPH_PREFIX + key: graph for key, graph in (graphs or {}).items()}
        if graphs:
            stored[_SEAL_KEY] = _seal(_digest(weights), graphs)
        tensors = weights | {key: np.frombuffer(content, np.uint8) for key, content in stored.items()}
        return cls(name, safetensors.numpy.save(tensors, {_HEADER_KEY: info.model_dump_json()}), info)

    def weights(self) -> dict[str, NDArray[Any]]:
        tensors = safetensors.numpy.load(self.data)
        return {key: array for key, array in tensors.items() if not key.startswith(_GRAPH_PREFIX)}

    def graphs(self) -> dict[str, bytes]:
        """ONNX, by name. Format 1 has none, nor has the model of a run that is still under way."""
        tensors = safetensors.numpy.load(self.data)
        seal = tensors.pop(_SEAL_KEY, np.empty(0)).tobytes()
        graphs = {
            key.removeprefix(_GRAPH_PREFIX): array.tobytes()
            for key, array in tensors.items()
            if key.startswith(_GRAPH_PREFIX)
        }
        if graphs and seal != _seal(self.weights_digest, graphs):
            raise InputError(f"{self.name} is damaged: its graphs do not belong to its weights. {_ADVICE}")
        # ONNX names a tensor's external file, or memory address, only under this key, which it spells out.
        if any(b"location" in graph for graph in graphs.values()):
            raise InputError(f"{self.name} holds a graph that would read other files. {_ADVICE}")
        return graphs

    def with_info(self, **changes: Any) -> Self:
        info = ModelInfo(**{**self.info.model_dump(), **changes})
        graphs = self.graphs() if info.network == self.info.network else None
        return self.pack(self.name, self.weights(), info, graphs)

    def at_threshold(self, threshold: float | None) -> Self:
        """None keeps its own."""
        if threshold is None:
            return self
        if not 0 < threshold < 1:
            raise InputError(f"--threshold is a probability between 0 and 1, such as 0.4, not {threshold:g}.")
        return self.with_info(threshold=threshold)

    @cached_property
    def weights_digest(self) -> str:
        return _digest(self.weights())

    @cached_property
    def fingerprint(self) -> str:
        """Changes with whatever can change a mask, and not with the file's name, notes or graphs."""
        settings = self.info.model_dump_json(
            include={"network", "tile_px", "halo_px", "threshold", "interval", "min_doubtful_length_px"}
        )
        if self.info.judge or self.info.link_threshold:  # a file from before these keeps its fingerprint
            settings += self.info.model_dump_json(include={"judge", "link_threshold"})
        return short_hash(f"{self.weights_digest}{settings}", 16)


def read_model(name_or_path: PathLike | Location | None = None) -> ModelFile:
    """Read the bundled model, a model file, or the one in a training run's folder."""
    if name_or_path is None or name_or_path == BUNDLED_NAME:
        return parse_model(BUNDLED_NAME, (BUNDLED_DIR / MODEL_FILE_NAME).read_bytes())
    location = find_model(name_or_path)
    return parse_model(str(location), location.read_bytes())


def find_model(path: PathLike | Location) -> Location:
    location = Location.parse(path)
    for candidate in (location, location / MODEL_FILE_NAME):
        if candidate.file_info():
            return candidate
    raise InputError(f"There is no model at {location}. {_ADVICE} '{BUNDLED_NAME}' is the built-in one.")


def parse_model(name: str, data: bytes) -> ModelFile:
    try:
        safetensors.deserialize(data)
    except SafetensorError as error:
        raise InputError(
            f"{name} is not a whole safetensors file ({error}); pickled .pt files are never loaded. {_ADVICE}"
        ) from None
    try:
        settings = json.loads(json.loads(data[8 : _header_end(data)])["__metadata__"][_HEADER_KEY])
        if settings["format_version"] > FORMAT_VERSION:
            raise InputError(f"{name} was written by a newer crackdist. Upgrade crackdist to use it.")
        return ModelFile(name, data, ModelInfo(**settings))
    except ValidationError as error:
        raise InputError(f"{name} has unusable settings: {error.errors()[0]['msg']}. {_ADVICE}") from None
    except KeyError, TypeError, ValueError:
        raise InputError(f"{name} holds weights, but not crackdist's settings. {_ADVICE}") from None


def _digest(weights: dict[str, NDArray[Any]]) -> str:
    data = safetensors.numpy.save(weights)
    return hashlib.sha256(data[_header_end(data) :]).hexdigest()


def _seal(weights_digest: str, graphs: dict[str, bytes]) -> bytes:
    return hashlib.sha256(
        b"".join([weights_digest.encode(), *map(graphs.__getitem__, sorted(graphs))])
    ).digest()


def _header_end(data: bytes) -> int:
    return 8 + int.from_bytes(data[:8], "little")
