"""`crackdist review`."""

from typing import Annotated

import typer

from crackdist.cli.report import ResultFolder


def review(
    result_dir: ResultFolder,
    import_file: Annotated[
        str | None,
        typer.Option(
            "--import", metavar="CSV", help="Take decisions from a table of path, crack_id and decision."
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(help="On 127.0.0.1. Default: any free one.")] = None,
    photos: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where the photos are now, if they have moved.")
    ] = None,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Kept with each decision. Default: your login name.")
    ] = None,
) -> None:
    """Correct the results in a browser. Tables, masks, the report and exports follow."""
    from crackdist.api.review import review
    from crackdist.survey.summary_text import review_text

    print(
        review_text(review(result_dir, import_file=import_file, port=port, photos=photos, reviewer=reviewer))
    )
