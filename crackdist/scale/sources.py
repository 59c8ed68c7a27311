"""Millimetres per pixel, from the first source that applies. No source that is in doubt gives a figure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from crackdist.imaging.photo import Camera, NoScale, Photo
from crackdist.scale.camera import scale_from_distance
from crackdist.scale.marker import marker_plane
from crackdist.scale.marker_search import USUAL_MARKERS, dictionary_name
from crackdist.scale.plane import Plane, homogeneous, photo_centre_px, photo_corners_px

SOURCE_SETTINGS = ("mm_per_px", "distance_m", "marker_size_mm")  # the others only support these

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Source = Literal["review", "table", "given", "marker", "geotiff", "distance", "rectangle", "neighbour"]

_MAX_GROUND_SPREAD = 0.02
_MAX_SLANT_DEG = 55
_MAX_DEPTH_RATIO = 10  # of the photo's farthest corner to its nearest
_FINEST_MM_PER_PX = 0.001  # a microscope's; metres typed for millimetres give less
_WIDEST_CRACK_MM, _FAR_VIEW_MM, _WIDEST_CRACK_IN_FAR_VIEW_MM = 800, 20_000, 300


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

    @property
    def marker_search(self) -> str | None:
        """The markers that these settings need to have looked for."""
        return (
            (self.marker_dictionary or USUAL_MARKERS) if self.marker_size_mm and not self.mm_per_px else None
        )

    def with_row(self, row: ScaleSettings | None) -> ScaleSettings:
        """A row that names its own source replaces the survey's sources, which do not hold for its photo."""
        if row is None:
            return self
        stated = row.model_dump(exclude_none=True)
        cleared = dict.fromkeys(SOURCE_SETTINGS) if stated.keys() & SOURCE_SETTINGS else {}
        return self.model_copy(update=cleared | stated)


@dataclass(frozen=True)
class Scale:
    mm_per_px: float | None = None
    source: Source | None = None
    note: str | None = None  # why a source that was asked for gave no scale
    plane: Plane | None = (
        None  # where the source tells the slant; `mm_per_px` then holds at the photo's centre
    )

    @classmethod
    def on(cls, plane: Plane, size_wh: tuple[int, int], source: Source) -> Self:
        nearness = homogeneous(photo_corners_px(size_wh)) @ plane.matrix[2]
        is_in_front = (nearness * nearness[0] > 0).all() and np.linalg.det(plane.matrix) * nearness[0] > 0
        if not is_in_front or np.abs(nearness).max() > _MAX_DEPTH_RATIO * np.abs(nearness).min():
            raise NoScale("The slant is so steep that the photo nears the horizon. Shoot more squarely.")
        if (slant_deg := plane.slant_deg(size_wh)) > _MAX_SLANT_DEG:
            raise NoScale(f"The slant is {slant_deg:.0f}°, over {_MAX_SLANT_DEG}°. Shoot more squarely.")
        return cls(float(np.sqrt(plane.pixel_sizes_mm(photo_centre_px(size_wh)).prod())), source, plane=plane)

    @property
    def surface(self) -> Plane | None:
        """From pixels to millimetres, also where the photo is taken to be square-on."""
        return self.plane or (Plane.square_on(self.mm_per_px) if self.mm_per_px else None)

    def coarsest_mm_per_px(self, size_wh: tuple[int, int]) -> float | None:
        """Anywhere in the photo, in any direction."""
        if not self.plane:
            return self.mm_per_px
        return float(self.plane.pixel_sizes_mm(photo_corners_px(size_wh)).max())


class Reading[Value](BaseModel, frozen=True):
    """A figure, or why it was refused."""

    value: Value | None = None
    refusal: str | None = None

    @classmethod
    def of(cls, read: Callable[[], Value | None]) -> Self:
        try:
            return cls(value=read())
        except NoScale as refusal:
            return cls(refusal=str(refusal))

    def get(self) -> Value | None:
        if self.refusal:
            raise NoScale(self.refusal)
        return self.value


class ScaleFacts(BaseModel, frozen=True):
    """All that a photo says about its scale, so that a new option needs no second look at it."""

    UNRECORDED: ClassVar = "camera not recorded"

    size_wh: tuple[int, int]
    camera: Camera = Camera()
    grid_mm_per_px: Reading[float] | None = None
    marker_search: str | None = None  # which markers were looked for
    markers: Reading[Plane] = Reading[Plane]()  # as if each were 1 mm wide
    # Result format 1 kept none of these, only the scale that certain settings gave.
    outcomes: tuple[tuple[ScaleSettings, Scale], ...] | None = None

    @property
    def camera_name(self) -> str:
        """What must be the same for a scale to carry over from one photo to another."""
        camera = self.camera
        focal_length_mm = camera.focal_length_mm or camera.focal_length_35mm
        parts = [
            self.UNRECORDED if self.outcomes is not None else None,
            " ".join(dict.fromkeys(f"{camera.make} {camera.model}".split())),
            f"{max(self.size_wh)}×{min(self.size_wh)} px",
            focal_length_mm and f"{focal_length_mm:.3g} mm lens",
            (camera.digital_zoom or 1) > 1.01 and f"zoom {camera.digital_zoom:.3g}",
            self.grid_mm_per_px and "with a grid",
        ]
        return ", ".join(str(part) for part in parts if part)

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def suffice_for(self, settings: ScaleSettings) -> bool:
        if self.outcomes is not None:
            return bool(settings.mm_per_px) or settings in dict(self.outcomes)
        return settings.marker_search in (None, self.marker_search)


def read_scale_facts(photo: Photo, marker_search: str | None) -> ScaleFacts:
    return ScaleFacts(
        size_wh=photo.size_wh,
        camera=photo.metadata.camera,
        grid_mm_per_px=Reading[float].of(lambda: _scale_from_grid(photo)) if photo.metadata.grid else None,
        marker_search=marker_search,
        markers=Reading[Plane].of(lambda: marker_plane(photo.rgb, marker_search) if marker_search else None),
    )


def choose_scale(facts: ScaleFacts, settings: ScaleSettings, table_row: ScaleSettings | None = None) -> Scale:
    """In order: the table's row, the given value, a marker, a GeoTIFF's grid, the distance."""
    settings = settings.with_row(table_row)
    if settings.mm_per_px:
        return Scale(settings.mm_per_px, "table" if table_row and table_row.mm_per_px else "given")
    if not facts.suffice_for(settings):
        return Scale(note="These options need another look at the photo, which could not be read.")
    if facts.outcomes:
        return dict(facts.outcomes)[settings]
    note = None
    try:
        if settings.marker_size_mm:
            if plane := facts.markers.get():
                return Scale.on(plane.enlarged(settings.marker_size_mm), facts.size_wh, "marker")
            note = "No marker was found."
        if facts.grid_mm_per_px:
            return Scale(facts.grid_mm_per_px.get(), "geotiff", note)
        if settings.distance_m:
            optics = facts.camera, facts.size_wh
            return Scale(
                scale_from_distance(*optics, settings.distance_m, settings.sensor_width_mm), "distance", note
            )
    except NoScale as refusal:  # later sources are not tried: a tilted view makes the distance wrong too
        note = f"{note or ''} {refusal}".strip()
    return Scale(note=note)


def questioned(scale: Scale, long_side_px: int, widest_crack_px: float) -> Scale:
    """No scale, in place of one that is probably in another unit. A raster's own grid is believed."""
    if not scale.mm_per_px or scale.source == "geotiff":
        return scale
    side_mm, crack_mm = long_side_px * scale.mm_per_px, widest_crack_px * scale.mm_per_px
    if scale.mm_per_px <= _FINEST_MM_PER_PX:
        finding = f"a pixel would span {scale.mm_per_px * 1000:.2g} µm"
    elif crack_mm > _WIDEST_CRACK_MM or (side_mm > _FAR_VIEW_MM and crack_mm > _WIDEST_CRACK_IN_FAR_VIEW_MM):
        finding = f"the photo would span {side_mm / 1000:,.1f} m and a crack be {crack_mm:,.0f} mm wide"
    else:
        return scale
    return Scale(
        note=f"The scale is implausible, probably a unit mistake: {finding}. "
        "A scale is in millimetres per pixel, a distance in metres and a marker in millimetres."
    )


def _scale_from_grid(photo: Photo) -> float:
    assert photo.metadata.grid is not None
    if photo.metadata.grid.fault:
        raise NoScale(photo.metadata.grid.fault)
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
