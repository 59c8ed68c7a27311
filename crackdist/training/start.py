"""The model that a run starts from."""

from collections.abc import Callable

import torch
from pydantic import ValidationError

from crackdist.models.base import CrackNetwork
from crackdist.models.files import ModelFile, ModelInfo, read_model
from crackdist.models.networks import build_network, config_type, load_network, preset_info, save_network
from crackdist.models.pointrend import PointRend
from crackdist.training.recipes import explain
from crackdist.training.settings import TrainSettings


def starting_model(settings: TrainSettings, say: Callable[[str], None], download: bool = True) -> ModelFile:
    """Made once, on the driver, so that workers need no internet and all start alike."""
    if settings.start_from:
        model = read_model(settings.start_from)
        load_network(model)  # refuses a damaged one before any worker starts
        if model.info.terms:
            say(
                f"warning: the new model will inherit the terms of {model.name}: {model.info.terms} "
                "A model trained without --start-from inherits none."
            )
        origin = {"fingerprint": model.fingerprint, "training": model.info.training}
        return model.with_info(training={"started_from": origin})
    info = preset_info(settings.model, settings.preset, **{str(k): v for k, v in settings.network.items()})
    network = _seeded_network(info, settings.seed)
    pretrained = download and settings.imagenet_weights and _load_imagenet_weights(network, say)
    info = info.model_copy(update={"training": {"started_from": "imagenet" if pretrained else "random"}})
    return save_network(network, info)


def _seeded_network(info: ModelInfo, seed: int) -> CrackNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        try:
            return build_network(info)
        except ValidationError as error:
            raise explain(error, config_type(info), "network") from None


def _load_imagenet_weights(network: CrackNetwork, say: Callable[[str], None]) -> bool:
    if not isinstance(network, PointRend):
        return False
    try:
        network.front_end.load_imagenet_weights()
    except OSError as error:
        say(
            f"warning: the ImageNet weights cannot be downloaded ({type(error).__name__}), so the front end "
            "starts at random and needs more steps. `--start-from bundled` needs no download."
        )
        return False
    return True
