"""`crackdist tune`."""

from typing import Annotated

import typer

from crackdist.cli.train import (
    Address,
    Config,
    CrackValue,
    Data,
    Device,
    MaxSteps,
    Model,
    Out,
    Preset,
    StartFrom,
)
from crackdist.install import require_train_extra

Trials = Annotated[int | None, typer.Option(help="The default is 20. A rerun may add more.", metavar="N")]
Workers = Annotated[int | None, typer.Option(help="Workers in each trial. The default is 1.", metavar="N")]


def tune(
    data: Data,
    out: Out,
    model: Model = None,
    trials: Trials = None,
    preset: Preset = None,
    config: Config = None,
    start_from: StartFrom = None,
    max_steps: MaxSteps = None,
    crack_value: CrackValue = None,
    workers: Workers = None,
    device: Device = "auto",
    address: Address = None,
) -> None:
    """Search training settings for the best score on val, and keep the best model and its recipe."""
    options = dict(locals())
    require_train_extra("`tune`")
    from crackdist.api.tune import tune

    result = tune(**options, progress=True)
    best, given = result.best, result.trials[0]
    print(
        f"Best on val: {result.objective} {best.score:.4f}, from trial {best.number} of {len(result.trials)}."
    )
    for name, value in best.params.items():
        print(f"  {name}: {value:.4g}" if isinstance(value, float) else f"  {name}: {value}")
    print("The recipe as given (trial 0):", "no score" if given.score is None else f"{given.score:.4f}")
    print(f"Model: {result.model}\nRecipe: {result.recipe}\nTrials: {result.table}")
