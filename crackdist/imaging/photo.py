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


@dataclass(frozen=True)
class PhotoMetadata:
    taken_at: datetime | None = None  # the camera's own clock, without a time zone
    latitude: float | None = None
    longitude: float | None = None
    georeference: "Georeference | None" = None


@dataclass
class Photo:
    rgb: NDArray[np.uint8]  # (H, W, 3), upright, C-contiguous
    valid: NDArray[np.bool_] | None = None  # (H, W), False at transparent or no-data pixels
    metadata: PhotoMetadata = field(default_factory=PhotoMetadata)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]
