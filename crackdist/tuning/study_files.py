"""What a search leaves: the best model and its recipe, a table of trials, and plots."""

import csv
import io
import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from crackdist.evaluation.files import write_figure
from crackdist.training.folder import RECIPE_FILE_NAME
from crackdist.training.recipes import recipe_text
from crackdist.tuning.study import Study, Trial, trial_job

TABLE_FILE_NAME = "trials.csv"
_PANELS_ACROSS = 3


def write_results(study: Study, best: Trial) -> None:
    folder, winner = study.base.folder, trial_job(study.base, best.number, best.params)
    (folder.root / TABLE_FILE_NAME).write_bytes(_table(study))
    write_figure(folder.root / "plots/trials.png", _plot_curves(study, best))
    write_figure(folder.root / "plots/settings.png", _plot_settings(study, best))
    (folder.root / RECIPE_FILE_NAME).write_bytes(recipe_text(winner.settings))
    folder.model.write_bytes(winner.folder.model.read_bytes())


def _table(study: Study) -> bytes:
    settings, text = study.base.settings, io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ["trial", "status", settings.objective, "steps", "threshold", *study.search.space, "error"]
    )
    for trial in sorted(study.trials, key=lambda trial: 1 if trial.score is None else -trial.score):
        progress, status = trial.progress, trial.status(settings.max_steps)
        threshold = progress.best.threshold if progress.best else None
        params = [trial.params[name] for name in study.search.space]
        writer.writerow(
            [trial.number, status, trial.score, progress.scored_step, threshold, *params, trial.error]
        )
    return text.getvalue().encode()


def _style(trial: Trial, best: Trial) -> dict[str, Any]:
    if trial is best:
        return {"color": "tab:blue", "zorder": 4, "label": f"best: trial {trial.number}"}
    if trial.number == 0:
        return {"color": "tab:orange", "zorder": 3, "label": "the recipe as given"}
    return {"color": "darkgrey"}


def _plot_curves(study: Study, best: Trial) -> Figure:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for trial in study.trials:
        scored = trial.progress.validations
        axes.plot(
            [each.step for each in scored], [each.score for each in scored], "o-", **_style(trial, best)
        )
    axes.set(xlabel="Step", ylabel=f"{study.base.settings.objective} on val")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _plot_settings(study: Study, best: Trial) -> Figure:
    space, settings = study.search.space, study.base.settings
    rows = math.ceil(len(space) / _PANELS_ACROSS)
    figure = Figure(figsize=(12, 3.2 * rows + 0.4), layout="constrained")
    figure.suptitle("Blue: the best. Orange: the recipe as given. Crosses: ended early.")
    figure.supylabel(f"{settings.objective} on val")
    for number, (name, span) in enumerate(space.items(), start=1):
        axes = figure.add_subplot(rows, _PANELS_ACROSS, number, xlabel=name)
        for trial in study.trials:
            value = str(trial.params[name]) if span.choices else trial.params[name]
            marker = "o" if trial.status(settings.max_steps) == "finished" else "x"
            if trial.score is not None and value is not None:
                axes.plot(value, trial.score, marker, **_style(trial, best))
        if span.log:
            axes.set_xscale("log")
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    return figure
