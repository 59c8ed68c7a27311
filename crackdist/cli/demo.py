"""`crackdist demo`."""

from typing import Annotated

import typer

_COLUMNS = ["path", "crack_id", "length_mm", "mean_width_mm", "max_width_mm", "pattern", "severity"]


def demo(
    out: Annotated[
        str, typer.Option(metavar="DIR", help="Where the photos and results go.")
    ] = "crackdist-demo",
) -> None:
    """Draw a small survey, inspect it and print its cracks."""
    from crackdist.api.demo import demo as run_demo
    from crackdist.storage import Location
    from crackdist.store.results import read_table
    from crackdist.survey.summary_text import summary_text

    summary = run_demo(out, progress=True)
    cracks = read_table(Location.parse(out), "cracks", _COLUMNS).to_pandas()
    print(cracks.to_string(index=False, float_format="{:.2f}".format), summary_text(summary), sep="\n\n")
    raise typer.Exit(summary.exit_status)
