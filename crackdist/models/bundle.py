"""Make a model the bundled one: `python -m crackdist.models.bundle MODEL`."""

import sys

from crackdist.models.files import BUNDLED_DIR, MODEL_FILE_NAME, ModelFile, read_model
from crackdist.models.graphs import export_graphs
from crackdist.models.networks import load_network


def bundle(model: ModelFile) -> None:
    """Its ONNX graphs ship beside it, so that inspecting on a CPU never imports torch."""
    graphs = {f"{name}.onnx": graph for name, graph in export_graphs(load_network(model)).items()}
    for name, content in {MODEL_FILE_NAME: model.data, **graphs}.items():
        (BUNDLED_DIR / name).write_bytes(content)


if __name__ == "__main__":
    bundle(read_model(sys.argv[1]))
