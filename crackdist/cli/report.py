"""`crackdist report`."""

from typing import Annotated

import typer

from crackdist.wording import printable

ResultFolder = Annotated[
    str, typer.Argument(metavar="DIR", help="The folder given to `inspect --out`, local or s3://.")
]


def report(result_dir: ResultFolder) -> None:
    """Write DIR/report/index.html from the results. The photos are not needed."""
    from crackdist.api.results import with_decisions_applied
    from crackdist.report.page import write_page

    page = write_page(with_decisions_applied(result_dir))
    print(f"Report: {page.file}")
    for warning in page.warnings:
        print(printable(f"note: {warning}"))
