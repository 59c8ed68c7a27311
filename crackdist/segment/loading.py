"""From a model file to a segmenter on one device."""

from dataclasses import dataclass

from crackdist.errors import InputError
from crackdist.install import INSTALL_TRAIN_EXTRA, has_train_extra
from crackdist.models.files import ModelFile
from crackdist.segment.devices import Device, resolve_device
from crackdist.segment.segmenter import Segmenter


@dataclass(frozen=True)
class PreparedModel:
    """All that a worker needs to open a segmenter. Made once, on the driver."""

    model: ModelFile
    device: Device
    graphs: dict[str, bytes]  # ONNX, for the CPU
    side_names: tuple[str, ...]


def prepare_model(model: ModelFile, device: Device, side_outputs: bool = False) -> PreparedModel:
    graphs, side_names = model.graphs(), model.info.side_names
    if not graphs:
        graphs, side_names = _export_now(model, device, side_outputs)
    return PreparedModel(model, device, graphs if device == "cpu" else {}, side_names if side_outputs else ())


def _export_now(
    model: ModelFile, device: Device, side_outputs: bool
) -> tuple[dict[str, bytes], tuple[str, ...]]:
    if not has_train_extra():
        raise InputError(
            f"{model.name} is from crackdist 0.1.0 or an unfinished run, so it needs PyTorch: "
            f"{INSTALL_TRAIN_EXTRA}, or run `crackdist upgrade-model` on it once where that is installed."
        )
    from crackdist.models.graphs import export_graphs
    from crackdist.models.networks import load_network

    network = load_network(model)
    return export_graphs(network, side_outputs) if device == "cpu" else {}, network.side_names


def open_segmenter(prepared: PreparedModel, threads: int) -> Segmenter:
    if prepared.device == "cpu":
        from crackdist.segment.onnx_backend import OnnxBackend

        return Segmenter(OnnxBackend(prepared.graphs, threads), prepared.model.info, prepared.side_names)
    resolve_device("cuda")  # on a cluster, no one has tried this worker's card yet
    import torch

    from crackdist.models.networks import load_network
    from crackdist.segment.torch_backend import torch_segmenter

    torch.set_num_threads(threads)
    network = load_network(prepared.model)
    return torch_segmenter(network, prepared.model.info, torch.device("cuda"), prepared.side_names)
