"""Which cameras a newly given scale is for. It never changes what another value gave another camera."""

from collections.abc import Collection
from typing import NamedTuple

from crackdist.scale.sources import ScaleSettings


class Assignment(NamedTuple):
    cameras: list[str]
    is_ambiguous: bool = False


def updated(settings: ScaleSettings, given: ScaleSettings) -> ScaleSettings:
    """A new marker size or distance drops a remembered value, which comes first and would override it."""
    dropped = {"mm_per_px": None} if given.marker_size_mm or given.distance_m else {}
    return settings.model_copy(update=dropped | given.model_dump(exclude_none=True))


def assign(given: ScaleSettings, scales: dict[str, ScaleSettings], waiting: Collection[str]) -> Assignment:
    """`waiting` are the cameras that have no scale, or get one only by `given`. They come first.

    Otherwise it corrects the one value that it can stand for.
    """
    if waiting:
        return Assignment(sorted(waiting))
    if any(updated(settings, given) == settings for settings in scales.values()):
        return Assignment([])  # the command of an earlier run, repeated
    names = set(given.model_dump(exclude_none=True))
    values = {
        camera: each.model_dump_json(include=names, exclude_none=True) for camera, each in scales.items()
    }
    holders = {camera: value for camera, value in values.items() if value != "{}"} or scales
    return (
        Assignment(sorted(holders)) if len(set(holders.values())) <= 1 else Assignment([], is_ambiguous=True)
    )
