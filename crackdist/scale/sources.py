"""Millimetres per pixel, from the first source that applies. No source that is in doubt gives a figure."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from crackdist.imaging.photo import NoScale, Photo
from crackdist.scale.camera import scale_from_distance
from crackdist.scale.marker import dictionary_name, scale_from_marker

SCALE_VERSION = 1  # raise it when a photo would get another scale
SOURCE_SETTINGS = ("mm_per_px", "distance_m", "marker_size_mm")  # the others only support these

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Source = Literal["table", "given", "marker", "geotiff", "distance"]

_MAX_GROUND_SPREAD = 0.02


class ScaleSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    mm_per_px: Positive | None = None
    distance_m: Positive | None = None  # from the camera to the surface
    sensor_width_mm: Annotated[Positive, Field(le=200)] | None = None  # what the photo's long side spans
    marker_size_mm: Positive | None = None  # the side of the black square
    marker_dictionary: str | None = None

    @field_validator("marker_dictionary")
    @classmethod
    def _known_dictionary(cls, name: str | None) -> str | None:
        return None if name is None else dictionary_name(name)


@dataclass(frozen=True)
class Scale:
    mm_per_px: float | None = None
    source: Source | None = None
    note: str | None = None  # why a source that was asked for gave no scale


def find_scale(photo: Photo, settings: ScaleSettings, table_row: ScaleSettings | None = None) -> Scale:
    """In order: the table's row, the given value, a marker, a GeoTIFF's grid, the distance."""
    settings = _with_row(settings, table_row)
    if settings.mm_per_px:
        return Scale(settings.mm_per_px, "table" if table_row and table_row.mm_per_px else "given")
    note = None
    try:
        if settings.marker_size_mm:
            found = scale_from_marker(photo.rgb, settings.marker_size_mm, settings.marker_dictionary)
            if found:
                return Scale(found, "marker")
            note = "No marker was found."
        if photo.metadata.grid:
            return Scale(_scale_from_grid(photo), "geotiff", note)
        if settings.distance_m:
            return Scale(
                scale_from_distance(photo, settings.distance_m, settings.sensor_width_mm), "distance", note
            )
    except NoScale as refusal:  # later sources are not tried: a tilted view makes the distance wrong too
        note = f"{note or ''} {refusal}".strip()
    return Scale(note=note)


def _with_row(settings: ScaleSettings, row: ScaleSettings | None) -> ScaleSettings:
    """A row that names its own source replaces the survey's sources, which do not hold for this photo."""
    if row is None:
        return settings
    stated = row.model_dump(exclude_none=True)
    cleared = dict.fromkeys(SOURCE_SETTINGS) if stated.keys() & SOURCE_SETTINGS else {}
    return settings.model_copy(update=cleared | stated)


def _scale_from_grid(photo: Photo) -> float:
    assert photo.metadata.grid is not None
    width, height = photo.size_wh
    sizes_mm = []
    for x, y in (((width - 1) / 2, (height - 1) / 2), (0, 0), (width - 1, height - 1)):
        steps = photo.metadata.grid.ground_steps_mm(x, y)
        if steps is None or not np.isfinite(steps).all() or not np.linalg.det(steps):
            raise NoScale("The GeoTIFF's coordinate system or units are unknown. Give --mm-per-px.")
        sizes_mm.append(np.linalg.svd(steps, compute_uv=False))
    smallest, largest = np.min(sizes_mm), np.max(sizes_mm)
    if largest > smallest * (1 + _MAX_GROUND_SPREAD):
        raise NoScale(
            f"The GeoTIFF's pixels are not square on the ground, or not all alike ({smallest:.4g} to "
            f"{largest:.4g} mm). Reproject it, for example to UTM."
        )
    return float(np.sqrt(np.prod(sizes_mm[0])))
