"""What a decoded photo is, and how decoding one fails."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError

if TYPE_CHECKING:
    from crackdist.imaging.georeference import Georeference


class UnreadablePhoto(InputError):
    """The file's content is at fault, so trying again will not help."""


class MissingDecoder(UnreadablePhoto):
    """Installing something will make the file readable."""


class NoScale(Exception):
    """A source of scale cannot be trusted for this photo. The message says why."""


@dataclass(frozen=True)
class Camera:
    """The optics as EXIF states them. They describe the frame as shot, not a later crop or resize."""

    focal_length_mm: float | None = None
    focal_length_35mm: float | None = None
    sensor_px_per_mm: float | None = None
    frame_size_wh: tuple[float, float] | None = None
    digital_zoom: float | None = None
    software: str = ""
    make: str = ""
    model: str = ""


@dataclass(frozen=True)
class PhotoMetadata:
    taken_at: datetime | None = None  # the camera's own clock, without a time zone
    latitude: float | None = None
    longitude: float | None = None
    orientation: int = 1  # the EXIF code that turns the stored pixels upright
    camera: Camera = field(default_factory=Camera)
    grid: Georeference | None = None  # from a GeoTIFF or a world file; may be in local coordinates

    @property
    def georeference(self) -> Georeference | None:
        """The pixel grid, where it can be placed on the Earth."""
        return self.grid if self.grid and self.grid.is_on_earth else None


@dataclass
class Photo:
    rgb: NDArray[np.uint8]  # (H, W, 3), upright, C-contiguous
    valid: NDArray[np.bool_] | None = None  # (H, W), False at transparent or no-data pixels
    metadata: PhotoMetadata = field(default_factory=PhotoMetadata)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]
