"""`crackdist inspect`."""

from typing import Annotated, Any

import typer


def _option(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


_SCALE = "Scale (remembered)"
_CRACKS = "Cracks (remembered)"
_OUTPUT = "Output (remembered)"
_RUN = "This run"


def inspect(
    photos: Annotated[str, typer.Argument(help="A folder of photos, one photo, or s3://bucket/folder.")],
    out: Annotated[str, typer.Option(help="The result folder, local or s3://.", metavar="DIR")],
    mm_per_px: Annotated[
        float | None, _option(_SCALE, "Millimetres per pixel. Remembered for each camera.")
    ] = None,
    scale_table: Annotated[
        str | None, _option(_SCALE, "A scale for each photo, folder or pattern.", metavar="CSV")
    ] = None,
    marker_size_mm: Annotated[
        float | None, _option(_SCALE, "Side of the black square of an ArUco marker in the photos.")
    ] = None,
    marker_dictionary: Annotated[
        str | None, _option(_SCALE, "The marker's dictionary, if not a usual one.", metavar="NAME")
    ] = None,
    distance_m: Annotated[float | None, _option(_SCALE, "From the camera to the surface.")] = None,
    sensor_width_mm: Annotated[float | None, _option(_SCALE, "For cameras that do not record it.")] = None,
    model: Annotated[
        str | None, _option(_CRACKS, "bundled (the default), or a trained model.", metavar="NAME|PATH")
    ] = None,
    threshold: Annotated[
        float | None, _option(_CRACKS, "In place of the model's own, from 0 to 1. Lower finds more.")
    ] = None,
    use_masks: Annotated[
        str | None,
        _option(_CRACKS, "Measure these masks (a.png or a.jpg.png) in place of the model's.", metavar="DIR"),
    ] = None,
    crack_value: Annotated[
        str | None, _option(_CRACKS, "The crack's value, in masks with several classes.", metavar="VALUE")
    ] = None,
    severity: Annotated[
        str | None,
        _option(
            _CRACKS,
            "aashto-reinforced (the default), aashto-prestressed, ltpp-asphalt, or limits in mm: 0.2,0.5.",
            metavar="SCHEME",
        ),
    ] = None,
    min_length_px: Annotated[float | None, _option(_CRACKS, "Shorter cracks are dropped.")] = None,
    min_doubtful_length_px: Annotated[
        float | None, _option(_CRACKS, "The same, for cracks that the model doubts.")
    ] = None,
    max_gap_px: Annotated[float | None, _option(_CRACKS, "The longest gap bridged along one crack.")] = None,
    save_masks: Annotated[bool | None, _option(_OUTPUT, "Write masks/<path>.png. Off at first.")] = None,
    report: Annotated[bool | None, _option(_OUTPUT, "Write report/index.html. On at first.")] = None,
    merge: Annotated[
        bool | None, _option(_OUTPUT, "Count a crack once, however many photos show it. On at first.")
    ] = None,
    forget: Annotated[
        list[str] | None,
        _option(_RUN, "Drop a remembered option, such as mm-per-px, or all. Repeatable.", metavar="OPTION"),
    ] = None,
    retry_failed: Annotated[
        bool, _option(_RUN, "Try files known to be unreadable.", "--retry-failed")
    ] = False,
    source_moved: Annotated[
        bool, _option(_RUN, "PHOTOS is the same survey as before, in a new place.", "--source-moved")
    ] = False,
    prune: Annotated[
        bool, _option(_RUN, "Move photos that left the source to the history.", "--prune")
    ] = False,
    folder_gone: Annotated[
        list[str] | None, _option(_RUN, "This folder was removed on purpose. Repeatable.", metavar="FOLDER")
    ] = None,
    workers: Annotated[int | None, _option(_RUN, "Photos at a time. Above 1, through Ray.")] = None,
    device: Annotated[
        str, _option(_RUN, "auto uses GPUs if there are any.", metavar="auto|cpu|cuda")
    ] = "auto",
    address: Annotated[str | None, _option(_RUN, "The Ray cluster to join.", metavar="HOST:PORT")] = None,
) -> None:
    """Find and measure the cracks in photos. A rerun does only what is new or changed."""
    options = {**locals(), "forget": forget or (), "folder_gone": folder_gone or ()}
    from crackdist.api.inspect import inspect

    summary = inspect(**options, progress=True)
    from crackdist.survey.summary_text import summary_text

    print(summary_text(summary))
    raise typer.Exit(summary.exit_status)
