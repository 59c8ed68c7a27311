"""A `steady` guide's body in 8-bit integers, which a CPU multiplies two to four times as fast."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from numpy.typing import NDArray

from crackdist.models.files import ModelFile, threshold_level
from crackdist.models.graphs import with_graphs
from crackdist.segment.onnx_backend import OnnxBackend

Tiles = Sequence[NDArray[np.uint8]]
MIN_MASK_IOU = 0.96
# The first filters read faint lines beside strong edges, and the last gives the map: both stay in floats.
_BODY_SCOPES = ("/down.", "/up.")


def quantised(model: ModelFile, tiles: Tiles) -> ModelFile:
    """The model with its graphs. The guide stays in floats if integers would change its masks of `tiles`."""
    model = with_graphs(ModelFile.pack(model.name, model.weights(), model.info))
    graphs = model.graphs()
    in_integers = graphs | {"guide": _quantise(graphs["guide"], tiles)}
    exact, rounded = (_masks(each, tiles, model.info.threshold) for each in (graphs, in_integers))
    if (exact & rounded).sum() <= MIN_MASK_IOU * (exact | rounded).sum():
        return model
    return ModelFile.pack(model.name, model.weights(), model.info, in_integers)


def _masks(graphs: dict[str, bytes], tiles: Tiles, threshold: float) -> NDArray[np.bool_]:
    backend = OnnxBackend(graphs, threads=1)
    return np.stack([backend.guide([tile])[0] >= threshold_level(threshold) for tile in tiles])


def _quantise(graph: bytes, tiles: Tiles) -> bytes:
    from onnxruntime import quantization  # after the back end has turned the library's telemetry off

    feeds = ({"tiles": tile[None]} for tile in tiles)
    with tempfile.TemporaryDirectory() as folder:
        plain, result = Path(folder, "plain.onnx"), Path(folder, "result.onnx")
        quantization.quant_pre_process(onnx.load_from_string(graph), plain, skip_symbolic_shape=True)
        names = [node.name for node in onnx.load(plain).graph.node]
        body = [index for index, name in enumerate(names) if name.startswith(_BODY_SCOPES)]
        quantization.quantize_static(
            plain,
            result,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_quantize=names[body[0] : body[-1] + 1],
            per_channel=True,
            reduce_range=True,  # with full 8-bit weights, AVX2's sums of two products saturate
            activation_type=quantization.QuantType.QUInt8,
        )
        return result.read_bytes()
