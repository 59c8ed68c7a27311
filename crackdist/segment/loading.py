"""From a model file to a segmenter on one device."""

from dataclasses import dataclass

from crackdist.models.files import BUNDLED_DIR, PROBABILITY_MAP, ModelFile, read_model
from crackdist.segment.backend import Backend
from crackdist.segment.devices import Device
from crackdist.segment.segmenter import Segmenter


@dataclass(frozen=True)
class PreparedModel:
    """All that a worker needs to open a segmenter. Made once, on the driver."""

    model: ModelFile
    device: Device
    graphs: dict[str, bytes]  # ONNX, for the CPU
    side_names: tuple[str, ...]


def prepare_model(model: ModelFile, device: Device, side_outputs: bool = False) -> PreparedModel:
    if _is_bundled(model):
        shipped = {path.stem: path.read_bytes() for path in BUNDLED_DIR.glob("*.onnx")}
        return PreparedModel(model, device, shipped, (PROBABILITY_MAP,) if side_outputs else ())
    from crackdist.models.graphs import export_graphs
    from crackdist.models.networks import load_network

    network = load_network(model)
    graphs = export_graphs(network, side_outputs) if device == "cpu" else {}
    return PreparedModel(model, device, graphs, network.side_names if side_outputs else ())


def _is_bundled(model: ModelFile) -> bool:
    return model.weights_digest == read_model().weights_digest


def open_segmenter(prepared: PreparedModel, threads: int) -> Segmenter:
    backend: Backend
    if prepared.device == "cpu":
        from crackdist.segment.onnx_backend import OnnxBackend

        backend = OnnxBackend(prepared.graphs, threads)
    else:
        import torch

        from crackdist.models.networks import load_network
        from crackdist.segment.torch_backend import TorchBackend

        torch.set_num_threads(threads)
        backend = TorchBackend(load_network(prepared.model), torch.device("cuda"), bool(prepared.side_names))
    return Segmenter(backend, prepared.model.info, prepared.side_names)
