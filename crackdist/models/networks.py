"""Building a network from a preset, and moving it into and out of a model file."""

from typing import Any

import torch
from pydantic import BaseModel, ValidationError

from crackdist.errors import InputError
from crackdist.models import crackformer, pointrend
from crackdist.models.base import CrackNetwork
from crackdist.models.files import Architecture, ModelFile, ModelInfo

_NETWORKS: dict[str, tuple[Any, type[BaseModel], dict[str, Any]]] = {
    "pointrend": (pointrend.PointRend, pointrend.PointRendConfig, pointrend.PRESETS),
    "crackformer": (crackformer.CrackFormer, crackformer.CrackFormerConfig, crackformer.PRESETS),
}
_INFERENCE_DEFAULTS: dict[str, dict[str, Any]] = {
    "pointrend": {"tile_px": 1792, "halo_px": 128, "interval": (0.3, 0.8)},
    "crackformer": {"tile_px": 512, "halo_px": 32},
}


def preset_info(architecture: Architecture, preset: str, **network_changes: Any) -> ModelInfo:
    presets = _NETWORKS[architecture][2]
    if preset not in presets:
        raise InputError(f"{architecture} has no preset '{preset}'. Choose from: {', '.join(presets)}.")
    network = {**presets[preset].model_dump(mode="json"), **network_changes}
    return ModelInfo(
        architecture=architecture, preset=preset, network=network, **_INFERENCE_DEFAULTS[architecture]
    )


def build_network(info: ModelInfo) -> CrackNetwork:
    """A network with fresh random weights."""
    network_type, config_type, _ = _NETWORKS[info.architecture]
    return network_type(config_type(**info.network))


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
