"""`crackdist tune-interval`."""

from dataclasses import asdict
from typing import Annotated

import typer

from crackdist.cli.evaluate import CrackValue, Device, Model, print_table

_COLUMNS = {
    "alpha": "alpha",
    "beta": "beta",
    "iou": "IoU",
    "mba": "mBA",
    "dice": "Dice",
    "percent": "% rendered",
}


def tune_interval(
    data: Annotated[list[str], typer.Option(metavar="DIR", help="A labelled folder; may be repeated.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="Gets the best model, the trials and a plot.")],
    model: Model = None,
    trials: Annotated[
        int, typer.Option(metavar="N", help="Intervals to try; each takes milliseconds.")
    ] = 200,
    objective: Annotated[str, typer.Option(metavar="iou|mba|dice", help="The score to raise.")] = "iou",
    max_share: Annotated[
        float, typer.Option(metavar="X", help="The largest share of pixels to render, such as 0.005.")
    ] = 1.0,
    crack_value: CrackValue = None,
    device: Device = "auto",
) -> None:
    """Find a trained point-rendering model's best interval on val, without training."""
    from crackdist.tuning.interval_search import tune_interval

    search = tune_interval(
        data,
        out,
        model,
        trials=trials,
        objective=objective,
        max_share=max_share,
        crack_value=crack_value,
        device=device,
    )
    shown = {"probability map alone": search.unrendered, "before": search.original, "best": search.best}
    rows = {name: asdict(trial) | {"percent": 100 * trial.rendered_share} for name, trial in shown.items()}
    print(f"Tried {len(search.trials)} intervals.")
    print_table("On val", _COLUMNS, rows)
    print(f"\nWrote {search.model}, beside the trials and their plot.")
