"""`export_model`: a model for programs other than crackdist."""

import sys

from crackdist.errors import InputError
from crackdist.install import require_train_extra
from crackdist.models.files import read_model
from crackdist.storage import Location, PathLike
from crackdist.wording import printable


def export_model(model: PathLike, out: PathLike) -> str:
    """Write `model` to the ONNX file `out`, and return where that is."""
    file, model_file = Location.parse(out), read_model(model)
    if not file.name.lower().endswith(".onnx"):
        raise InputError(f"--out needs the name of an ONNX file, such as cracks.onnx, not {file.name}.")
    require_train_extra("Exporting a model")
    from crackdist.models.standalone import standalone_graph

    file.write_bytes(standalone_graph(model_file))
    if terms := model_file.info.terms:
        print(printable(f"warning: the file keeps its model's terms: {terms}"), file=sys.stderr)
    return file.uri
