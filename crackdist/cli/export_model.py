"""`crackdist export-model`."""

from typing import Annotated

import typer

from crackdist.wording import printable


def export_model(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="bundled, a model file, or a training run's folder.")
    ],
    out: Annotated[str, typer.Option(metavar="FILE.onnx", help="Local or s3://.")],
) -> None:
    """Write a model as one ONNX graph, from pixels to their probabilities and mask, for other programs."""
    from crackdist.api.export_model import export_model

    print(printable(f"Wrote {export_model(model, out)}"))
