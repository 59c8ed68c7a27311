"""Make a model the bundled one: `python -m crackdist.models.bundle MODEL...`."""

import argparse

import numpy as np

from crackdist.models.files import BUNDLED_DIR, MODEL_FILE_NAME, ModelFile, read_model
from crackdist.models.graphs import with_graphs


def average(stages: list[ModelFile]) -> ModelFile:
    """The mean weights of successive stages of one training, with the last one's settings."""
    weights, last = [stage.weights() for stage in stages], stages[-1]
    means = {
        name: np.asarray(np.mean([each[name] for each in weights], axis=0), array.dtype)
        for name, array in weights[-1].items()
    }
    training = last.info.training | {"mean_of_last_stages": len(stages)}
    return ModelFile.pack(last.name, means, last.info.model_copy(update={"training": training}))


def bundle(model: ModelFile) -> None:
    (BUNDLED_DIR / MODEL_FILE_NAME).write_bytes(with_graphs(model).data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="several are averaged")
    parser.add_argument("--threshold", type=float, default=argparse.SUPPRESS)
    parser.add_argument("--interval", type=float, nargs=2, default=argparse.SUPPRESS)
    parser.add_argument("--min-doubtful-length-px", type=float, default=argparse.SUPPRESS)
    changes = vars(parser.parse_args())
    bundle(average([read_model(path) for path in changes.pop("models")]).with_info(**changes))
