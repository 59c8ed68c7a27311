"""`crackdist upgrade-model`."""

from typing import Annotated

import typer

from crackdist.install import require_train_extra


def upgrade_model(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a training run's folder.")],
) -> None:
    """Add to a model file, in place, what inspecting without PyTorch needs. Its masks stay the same."""
    require_train_extra("Upgrading a model")
    from crackdist.models.graphs import store_graphs

    print(f"{store_graphs(model)} runs without PyTorch.")
