"""Searching a trained point-rendering model's interval [α, β] on val, without training again."""

import csv
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from crackdist.datasets.labelled import find_labelled_set
from crackdist.errors import InputError
from crackdist.evaluation.files import write_figure
from crackdist.install import require_train_extra
from crackdist.models.files import MODEL_FILE_NAME, ModelFile, read_model
from crackdist.storage import Location, PathLike
from crackdist.tuning.interval_counts import Interval, IntervalCounts, count_intervals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OBJECTIVES = {"iou": "IoU", "mba": "mBA", "dice": "Dice"}
TRIALS_FILE_NAME = "interval_trials.csv"
PLOT_FILE_NAME = "interval_search.png"


@dataclass(frozen=True)
class IntervalTrial:
    alpha: float | None  # None: the probability map alone
    beta: float | None
    iou: float
    mba: float
    dice: float
    rendered_share: float


@dataclass(frozen=True)
class IntervalSearch:
    model: str  # where the model with the best interval is
    best: IntervalTrial
    original: IntervalTrial
    unrendered: IntervalTrial
    trials: list[IntervalTrial]  # best first; the original interval is among them


def tune_interval(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    model: PathLike | None = None,
    *,
    trials: int = 200,
    objective: str = "iou",
    max_share: float = 1.0,
    crack_value: str | None = None,
    device: str = "auto",
) -> IntervalSearch:
    """Leave in `out` the model with the interval that scores best on val, a table of trials and a plot.

    The score is the mean over the sets that have cracks. At most `max_share` of all pixels may be rendered.
    """
    require_train_extra("`tune-interval`", "optuna")
    from crackdist.models.graphs import with_graphs

    model_file, folder = read_model(model), Location.parse(out)
    _check_options(model_file, folder, trials, objective, max_share)
    model_file = with_graphs(model_file)
    original = model_file.info.interval
    widest = (min(0.01, original[0] if original else 1), 1.0)
    paths = [data] if isinstance(data, str | os.PathLike) else data
    try_interval = _predict_once(model_file, paths, widest, crack_value, device)

    def merit(trial: IntervalTrial) -> float:
        return getattr(trial, objective) if trial.rendered_share <= max_share else -trial.rendered_share

    tried = {try_interval(original)} if original else set()
    tried |= _search(try_interval, merit, model_file.info.threshold, trials)
    ranked = sorted(tried, key=lambda trial: (-merit(trial), trial.rendered_share, trial.alpha, trial.beta))
    if ranked[0].rendered_share > max_share:
        raise InputError(
            f"No trial rendered under {ranked[0].rendered_share:.3g} of the pixels. Raise --max-share."
        )
    search = IntervalSearch(
        str(folder / MODEL_FILE_NAME), ranked[0], try_interval(original), try_interval(None), ranked
    )
    _write_search(folder, search, model_file, objective)
    return search


def _check_options(model: ModelFile, folder: Location, trials: int, objective: str, max_share: float) -> None:
    if model.info.architecture != "pointrend":
        raise InputError(
            f"{model.name} is a {model.info.architecture} model. Only pointrend has an interval."
        )
    if objective not in OBJECTIVES:
        raise InputError(f"There is no objective {objective!r}. Choose from {', '.join(OBJECTIVES)}.")
    if not 1 <= trials <= 5000 or not 0 < max_share <= 1:
        raise InputError("--trials must be from 1 to 5000, and --max-share above 0 and at most 1.")
    target = folder / MODEL_FILE_NAME
    if target.exists() and read_model(target).weights_digest != model.weights_digest:
        raise InputError(
            f"{target} is another model, and would be lost. Give it as --model, or change --out."
        )
    folder.make_folder()


def _predict_once(
    model: ModelFile, paths: Sequence[PathLike], widest: Interval, crack_value: str | None, device: str
) -> Callable[[Interval | None], IntervalTrial]:
    sets = [find_labelled_set(path, crack_value, open_test=False).split("val") for path in paths]
    by_set = [count_intervals(model, photos, widest, device) for photos in sets if photos]
    with_cracks = [counts for counts in by_set if not np.isnan(counts.scores(None)["mba"])]
    if not with_cracks:
        raise InputError("No photo in val has a crack. Give labelled --data, and check --crack-value.")
    pooled = IntervalCounts(np.sum([counts.table for counts in by_set], axis=0))

    def try_interval(interval: Interval | None) -> IntervalTrial:
        scores = [counts.scores(interval) for counts in with_cracks]
        means = {name: float(np.mean([one[name] for one in scores])) for name in OBJECTIVES}
        alpha, beta = interval or (None, None)
        return IntervalTrial(alpha, beta, **means, rendered_share=pooled.scores(interval)["rendered_share"])

    return try_interval


def _search(
    try_interval: Callable[[Interval], IntervalTrial],
    merit: Callable[[IntervalTrial], float],
    threshold: float,
    trials: int,
) -> set[IntervalTrial]:
    """α runs up to the model's threshold and β on from it, in hundredths, so that α < β."""
    import optuna

    middle = min(max(round(threshold * 100), 1), 99)
    tried = set()

    def run(trial: optuna.Trial) -> float:
        alpha, beta = trial.suggest_int("alpha", 1, middle), trial.suggest_int("beta", middle + 1, 100)
        tried.add(outcome := try_interval((alpha / 100, beta / 100)))
        return merit(outcome)

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
        # The widest and the narrowest span the plot, and the best is often at an end.
        study.enqueue_trial({"alpha": 1, "beta": 100})
        study.enqueue_trial({"alpha": middle, "beta": middle + 1})
        study.optimize(run, n_trials=trials)
    finally:
        optuna.logging.set_verbosity(verbosity)
    return tried


def _write_search(folder: Location, search: IntervalSearch, model: ModelFile, objective: str) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, [column.name for column in fields(IntervalTrial)])
    writer.writeheader()
    writer.writerows(map(asdict, search.trials))
    (folder / TRIALS_FILE_NAME).write_bytes(table.getvalue().encode())
    write_figure(folder / PLOT_FILE_NAME, _plot_trials(search, objective))
    record = {"objective": objective, "interval_before": model.info.interval, "val": asdict(search.best)}
    training = model.info.training | {"interval_search": record}
    best = model.with_info(interval=(search.best.alpha, search.best.beta), training=training)
    (folder / MODEL_FILE_NAME).write_bytes(best.data)


def _plot_trials(search: IntervalSearch, objective: str) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()

    def mark(trials: list[IntervalTrial], **style: Any) -> None:
        shares = [100 * trial.rendered_share for trial in trials]
        axes.scatter(shares, [getattr(trial, objective) for trial in trials], **style)

    mark(search.trials, s=12, color="grey", label="trials")
    for name, trial, marker in (("before", search.original, "s"), ("best", search.best, "*")):
        if trial.alpha is not None:
            mark([trial], s=110, marker=marker, label=f"{name}: [{trial.alpha:g}, {trial.beta:g}]")
    unrendered = getattr(search.unrendered, objective)
    axes.axhline(unrendered, color="black", linestyle="--", label="probability map alone")
    if any(trial.rendered_share for trial in search.trials):
        axes.set_xscale("log")
    axes.set(xlabel="Pixels rendered (%)", ylabel=f"{OBJECTIVES[objective]} on val")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
