"""`crackdist data`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from crackdist.cli.evaluate import CrackValue
from crackdist.wording import counted, printable


def data(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A labelled folder, local or s3://.")],
    crack_value: CrackValue = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print it as JSON, with each split's photos.")
    ] = False,
    masks: Annotated[
        str | None, typer.Option(metavar="OUT", help="Save every label: 0 sound, 255 crack, 128 ignored.")
    ] = None,
    sheet: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Where the contact sheet goes.", show_default="./NAME.contact-sheet.jpg"
        ),
    ] = None,
) -> None:
    """Check a labelled folder, and show what training would see."""
    from crackdist.api.data import data
    from crackdist.datasets.layouts.folder import SHEET_SUFFIX
    from crackdist.storage import Location

    sheet = sheet or f"./{Location.parse(folder).name.lstrip('.')}{SHEET_SUFFIX}"
    report = data(folder, crack_value=crack_value, masks=masks, sheet=sheet)
    for warning in report.warnings:
        print(printable(f"warning: {warning}."), file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(report), indent=2))
        return
    sizes = {split: f"{len(photos):,} {split}" for split, photos in report.splits.items()}
    sizes["val"] += " (held out by name)" if report.val_is_held_out and report.splits["val"] else ""
    lines = {
        "Layout": ", ".join(report.formats),
        "Cracks": ", ".join(report.classes["crack"]),
        "Left as sound": ", ".join(report.classes["sound"]),
        "Ignored": ", ".join(report.classes["ignored"]),
        "Splits": ", ".join(sizes.values()),
        "Labels": f"{counted(report.photos_with_cracks, 'photo')} with cracks; "
        f"{report.crack_share:.2%} of all pixels are crack, {report.ignored_share:.2%} ignored",
        "Masks": report.masks,
        "Contact sheet": report.sheet,
    }
    for title, text in lines.items():
        if text:
            print(printable(f"{title:<15}{text}"))
