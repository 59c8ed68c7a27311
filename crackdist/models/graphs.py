"""A network's inference steps as modules from uint8 to uint8. CUDA runs them; the CPU runs their export."""

import copy
import io
import warnings

import torch
from torch import Tensor, nn

from crackdist.models.base import CrackNetwork, PointNetwork
from crackdist.models.files import ModelFile, find_model, read_model
from crackdist.models.folding import fold_for_inference
from crackdist.models.networks import load_network
from crackdist.models.steady import Steady
from crackdist.storage import Location, PathLike


def _to_levels(logits: Tensor) -> Tensor:
    return (logits.float().sigmoid() * 255 + 0.5).to(torch.uint8)


class GuideGraph(nn.Module):
    """Tiles to probability levels (N, K, H, W), then the features for rendering.

    K is 1, or with `side_outputs` one for each side name; the probability map is last.
    """

    def __init__(self, network: CrackNetwork, side_outputs: bool) -> None:
        super().__init__()
        self.network = network
        self.with_sides = side_outputs and len(network.side_names) > 1

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        if self.with_sides:
            return (_to_levels(torch.cat(self.network.side_logits(tiles), dim=1)),)
        logits, features = self.network.guide(tiles)
        return _to_levels(logits), *features


class RenderGraph(nn.Module):
    def __init__(self, network: PointNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, points_nyx: Tensor, *features: Tensor) -> Tensor:
        return _to_levels(self.network.render(points_nyx, list(features)))


def export_graphs(network: CrackNetwork, side_outputs: bool = False) -> dict[str, bytes]:
    """ONNX graphs for one tile of any size: `guide`, and `render` where the network has a point head."""
    if isinstance(network, Steady):  # the exporter cannot fold a normalisation of two convolutions
        fold_for_inference(network := copy.deepcopy(network))
    guide = GuideGraph(network, side_outputs).eval()
    tile = torch.zeros(1, 96, 128, 3, dtype=torch.uint8)
    with torch.no_grad():
        _, *features = guide(tile)
    feature_axes = {f"features_{i}": {2: f"rows_{i}", 3: f"columns_{i}"} for i in range(len(features))}
    level_axes = {"levels": {2: "height", 3: "width"}}
    graphs = {
        "guide": _export(guide, (tile,), {"tiles": {1: "height", 2: "width"}}, level_axes | feature_axes)
    }
    if isinstance(network, PointNetwork):
        inputs = (torch.zeros(5, 3, dtype=torch.long), *features)
        input_axes = {"points_nyx": {0: "points"}} | feature_axes
        graphs["render"] = _export(RenderGraph(network).eval(), inputs, input_axes, {"levels": {0: "points"}})
    return graphs


def with_graphs(model: ModelFile) -> ModelFile:
    """The model as it runs without torch. Side outputs cost next to nothing, so one graph serves all."""
    if model.graphs():
        return model
    network = load_network(model)
    graphs = export_graphs(network, side_outputs=True)
    info = model.info.model_copy(update={"side_names": network.side_names})
    return ModelFile.pack(model.name, model.weights(), info, graphs)


def store_graphs(path: PathLike | Location) -> Location:
    """Rewrite a model file with its graphs, if it has none."""
    location = find_model(path)
    model = read_model(location)
    if not model.graphs():
        location.write_bytes(with_graphs(model).data)
    return location


def _export(
    module: nn.Module,
    inputs: tuple[Tensor, ...],
    input_axes: dict[str, dict[int, str]],
    output_axes: dict[str, dict[int, str]],
) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but starts many times sooner
        torch.onnx.export(
            module,
            inputs,
            graph,  # type: ignore[arg-type]
            input_names=list(input_axes),
            output_names=list(output_axes),
            dynamic_axes=input_axes | output_axes,
            opset_version=18,
            dynamo=False,
        )
    return graph.getvalue()
