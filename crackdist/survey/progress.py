"""A progress bar on a terminal, and a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_LOG_INTERVAL_S = 30


@contextlib.contextmanager
def progress_display(total: int, title: str, show: bool) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the numbers of photos done and failed so far."""
    if not show:
        yield lambda done, failed: None
    elif sys.stderr.isatty():
        yield from _bar(total, title)
    else:
        yield _log(total, title)


def _bar(total: int, title: str) -> Iterator[Callable[[int, int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn(title, markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[failed]} failed"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), speed_estimate_period=300) as bar:
        task = bar.add_task("", total=total, failed=0)
        yield lambda done, failed: bar.update(task, completed=done, failed=failed)


def _log(total: int, title: str) -> Callable[[int, int], None]:
    print(f"{title}: 0/{total}", file=sys.stderr, flush=True)
    last_printed = time.monotonic()

    def update(done: int, failed: int) -> None:
        nonlocal last_printed
        if time.monotonic() - last_printed > _LOG_INTERVAL_S or done == total:
            print(f"{title}: {done}/{total}, {failed} failed", file=sys.stderr, flush=True)
            last_printed = time.monotonic()

    return update
