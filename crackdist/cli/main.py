"""The `crackdist` program, and the entry that `jobs/` share with it."""

import sys

import typer

from crackdist.cli.compare import compare
from crackdist.cli.data import data
from crackdist.cli.demo import demo
from crackdist.cli.evaluate import evaluate
from crackdist.cli.export import export
from crackdist.cli.export_model import export_model
from crackdist.cli.inspect import inspect
from crackdist.cli.interval import tune_interval
from crackdist.cli.report import report
from crackdist.cli.review import review
from crackdist.cli.train import train
from crackdist.cli.tune import tune
from crackdist.cli.upgrade_model import upgrade_model
from crackdist.errors import CrackdistError
from crackdist.wording import printable

app = typer.Typer(
    help="Crack length, width and severity from survey photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _commands() -> None:
    pass


app.command()(demo)
app.command()(inspect)
app.command()(review)
app.command()(report)
app.command()(export)
app.command()(data)
app.command()(compare)
app.command()(train)
app.command()(tune)
app.command()(evaluate)
app.command()(tune_interval)
app.command()(export_model)
app.command()(upgrade_model)


def main(command: str | None = None) -> None:
    """Run the command line; a job names its `command` and takes that command's options."""
    try:
        app([command, *sys.argv[1:]] if command else None, prog_name="crackdist")
    except CrackdistError as error:
        print(*map(printable, f"error: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(error.exit_status)
