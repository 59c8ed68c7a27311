"""Building a network from a preset, and moving it into and out of a model file."""

from typing import Any

import torch
from pydantic import BaseModel, ValidationError

from crackdist.errors import InputError
from crackdist.models import crackformer, pointrend, steady
from crackdist.models.base import CrackNetwork
from crackdist.models.files import Architecture, ModelFile, ModelInfo

_POINT_RENDERING = {"tile_px": 1792, "halo_px": 128, "interval": (0.3, 0.8)}
# For each architecture and preset: the network's type, its settings, and how it is run.
_PRESETS: dict[str, dict[str, tuple[Any, BaseModel, dict[str, Any]]]] = {
    "pointrend": {
        "steady": (steady.Steady, steady.PRESET, _POINT_RENDERING),
        **{name: (pointrend.PointRend, each, _POINT_RENDERING) for name, each in pointrend.PRESETS.items()},
    },
    "crackformer": {
        name: (crackformer.CrackFormer, each, {"tile_px": 512, "halo_px": 32})
        for name, each in crackformer.PRESETS.items()
    },
}


def _preset(architecture: Architecture, preset: str) -> tuple[Any, BaseModel, dict[str, Any]]:
    presets = _PRESETS[architecture]
    if preset not in presets:
        raise InputError(f"{architecture} has no preset '{preset}'. Choose from: {', '.join(presets)}.")
    return presets[preset]


def preset_info(architecture: Architecture, preset: str, **network_changes: Any) -> ModelInfo:
    _, config, running = _preset(architecture, preset)
    network = {**config.model_dump(mode="json"), **network_changes}
    return ModelInfo(architecture=architecture, preset=preset, network=network, **running)


def config_type(info: ModelInfo) -> type[BaseModel]:
    return type(_preset(info.architecture, info.preset)[1])


def build_network(info: ModelInfo) -> CrackNetwork:
    """A network with fresh random weights."""
    return _preset(info.architecture, info.preset)[0](config_type(info)(**info.network))


def load_network(model: ModelFile) -> CrackNetwork:
    """The file's network, in evaluation mode on the CPU."""
    weights = {name: torch.tensor(array) for name, array in model.weights().items()}
    try:
        network = build_network(model.info)
        network.load_state_dict(weights)
    except (RuntimeError, ValidationError) as error:
        raise InputError(
            f"The weights in {model.name} do not fit its settings. Use the file as training left it."
        ) from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{model.name} holds NaN or infinite weights. Train again at a lower learning rate.")
    return network.eval()


def save_network(network: CrackNetwork, info: ModelInfo, name: str = "trained") -> ModelFile:
    weights = {key: value.detach().cpu().contiguous().numpy() for key, value in network.state_dict().items()}
    return ModelFile.pack(name, weights, info)
