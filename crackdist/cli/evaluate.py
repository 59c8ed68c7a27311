"""`crackdist evaluate`."""

import json
import sys
from typing import Annotated, Any

import typer

Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|PATH", help="A model file or a training run's folder.", show_default="bundled"
    ),
]
CrackValue = Annotated[
    str | None,
    typer.Option(
        metavar="VALUE", help="The level, colour or class name of cracks, in labels with several classes."
    ),
]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where the model runs.")]

_MASK_COLUMNS = {
    "dice": "Dice",
    "iou": "IoU",
    "mba": "mBA",
    "cliou": "clIoU",
    "precision": "Precision",
    "recall": "Recall",
    "f1_2px": "F1 2px",
}
_CURVE_COLUMNS = {
    "ods": "ODS",
    "ois": "OIS",
    "ap": "AP",
    "ods_2px": "ODS 2px",
    "ois_2px": "OIS 2px",
    "ap_2px": "AP 2px",
}
_LABEL_COLUMNS = {"length_found": "Length found", "rows_per_crack": "Rows for each"}
_ROW_COLUMNS = {
    "rows_real": "All",
    "widest_rows_real": "Widest tenth",
    "severe_rows_real": "Severe at 0.1 mm/px",
    "worst_row_real": "Each photo's worst",
}


def evaluate(
    data: Annotated[str, typer.Option(metavar="DIR", help="A labelled folder, local or s3://.")],
    model: Model = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="test|val|train|all",
            help="Without splits, test is all that was not trained on.",
            show_default="test, or else val",
        ),
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Save the scores, the precision-recall plot and the worst photos."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    crack_value: CrackValue = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="The probability from which a pixel is crack.", show_default="the model's"),
    ] = None,
    guidance: Annotated[
        str, typer.Option(metavar="probability-map|coarse-mask", help="What chooses the points to render.")
    ] = "probability-map",
    device: Device = "auto",
) -> None:
    """Score a model on labelled photos."""
    from crackdist.evaluation.scoring import evaluate

    result = evaluate(
        data,
        model,
        split,
        out,
        crack_value=crack_value,
        threshold=threshold,
        guidance=guidance,
        device=device,
    )
    for warning in result["warnings"]:
        print(f"warning: {warning}.", file=sys.stderr)
    if as_json:
        print(json.dumps(result, indent=2, allow_nan=False))
        return
    print(f"{result['model']} on {result['data']}, {result['split']}: {result['photos']} photos")
    if result["crack_free_photos"] < result["photos"]:
        outputs = dict(reversed(result["outputs"].items()))
        print_table(
            f"At threshold {result['threshold']:.2f}",
            _MASK_COLUMNS,
            {"as inspect reports": result, **outputs},
        )
        print_table("Over all thresholds", _CURVE_COLUMNS, outputs)
        print_table("Share that is real", _ROW_COLUMNS, {f"of {result['rows']} rows": result})
        print_table("Labelled cracks", _LABEL_COLUMNS, {f"of {result['labelled_cracks']}": result})
        print(f"\nMissed cracks: {result['missed_cracks']}. Doubtful pieces: {result['doubtful_rows']}.")
    print()
    if result["crack_free_photos"]:
        print(
            f"False alarms: {result['false_alarm_photos']} of {result['crack_free_photos']} crack-free photos"
        )
    if worst := [photo["path"] for photo in result["per_photo"][:3] if photo["cliou"] not in (None, 1)]:
        print(f"Most errors: {', '.join(worst)}")
    print(
        f"The plot and overlays are in {out}"
        if out
        else "Add --out DIR for the precision-recall plot and overlays."
    )


def print_table(title: str, columns: dict[str, str], rows: dict[str, dict[str, Any]]) -> None:
    lines = {title: list(columns.values())}
    for name, row in rows.items():
        lines[name] = ["-" if row[key] is None else f"{row[key]:.3f}" for key in columns]
    widths = [max(map(len, column)) + 2 for column in zip(*lines.values(), strict=True)]
    print()
    for name, cells in lines.items():
        print(name.ljust(max(map(len, lines))) + "".join(map(str.rjust, cells, widths, strict=True)))
