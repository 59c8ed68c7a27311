"""A progress bar on a terminal, a line now and then in a log, and a line for each validation."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich import progress as bars
from rich.console import Console

from crackdist.training.records import Progress
from crackdist.training.settings import TrainSettings
from crackdist.wording import printable

_LOG_INTERVAL_S = 30


def speaker(show: bool) -> Callable[[str], None]:
    """Warnings are given even where progress is not shown."""

    def say(line: str) -> None:
        if show or line.startswith("warning:"):
            print(printable(line), file=sys.stderr, flush=True)

    return say


@contextlib.contextmanager
def progress_display(
    settings: TrainSettings, before: Progress, show: bool
) -> Iterator[Callable[[Progress], None]]:
    say, has_bar = speaker(show), show and sys.stderr.isatty()
    columns = (
        bars.TextColumn("Training"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.description}"),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bar = bars.Progress(*columns, console=Console(stderr=True), speed_estimate_period=600)
    task = bar.add_task("preparing", total=settings.max_steps, completed=before.step)
    said_step, said_at = before.scored_step, time.monotonic()

    def update(progress: Progress) -> None:
        nonlocal said_step, said_at
        if progress.start and not progress.step:
            say(f"before the first step: val {settings.objective} {progress.start.score:.4f}")
            return
        line = f"step {progress.step}/{settings.max_steps}: loss {progress.loss:.4g}"
        bar.update(task, completed=progress.step, description=f"loss {progress.loss:.4g}")
        if progress.scored_step > said_step:
            scored = progress.validations[-1]
            best = ", the best so far" if progress.best == scored else ""
            say(f"{line}, val {settings.objective} {scored.score:.4f}{best}")
            said_step, said_at = scored.step, time.monotonic()
        elif not has_bar and time.monotonic() - said_at > _LOG_INTERVAL_S:
            say(line)
            said_at = time.monotonic()

    with bar if has_bar else contextlib.nullcontext():
        yield update
