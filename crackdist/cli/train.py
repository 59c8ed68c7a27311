"""`crackdist train`, and the options that `tune` shares with it."""

from typing import Annotated, Any

import typer

from crackdist.install import require_train_extra


def _option(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Data = Annotated[list[str], _option("A labelled folder, local or s3://. Repeatable.", "DIR")]
Out = Annotated[str, _option("Gets model.safetensors. A rerun resumes from here.", "DIR")]
Model = Annotated[str | None, _option("The default is pointrend.", "pointrend|crackformer")]
Preset = Annotated[str | None, _option("compact, steady or paper; for crackformer, small or paper.", "NAME")]
Config = Annotated[str | None, _option("A recipe in YAML. Options win over it.", "FILE")]
StartFrom = Annotated[str | None, _option("Fine-tune this model: bundled, or a model file.", "NAME|PATH")]
MaxSteps = Annotated[int | None, _option("The length of a run, and of its schedule.", "N")]
CrackValue = Annotated[str | None, _option("The crack's value, in labels with several classes.", "VALUE")]
Device = Annotated[str, _option("auto, the default, uses GPUs if there are any.", "auto|cpu|cuda")]
Address = Annotated[str | None, _option("The Ray cluster to join.", "HOST:PORT")]
Workers = Annotated[int | None, _option("Workers that share each batch. By default, one for each GPU.", "N")]


def train(
    data: Data,
    out: Out,
    model: Model = None,
    preset: Preset = None,
    config: Config = None,
    start_from: StartFrom = None,
    max_steps: MaxSteps = None,
    crack_value: CrackValue = None,
    workers: Workers = None,
    device: Device = "auto",
    address: Address = None,
) -> None:
    """Train a model on labelled photos, and keep the one that scores best on val."""
    options = dict(locals())
    require_train_extra("`train`")
    from crackdist.api.train import train

    result = train(**options, progress=True)
    best, progress = result.best, result.progress
    print(
        f"{progress.step:,} steps in {progress.train_s / 60:.1f} minutes, "
        f"{progress.data_wait_s / progress.train_s:.0%} of it waiting for data."
    )
    start = f"; it started at {progress.start.score:.4f}" if progress.start else ""
    print(f"Best on val: {result.objective} {best.score:.4f}, at step {best.step:,}{start}.")
    print(f"Model: {result.model} (threshold {best.threshold:.2f})")
