"""A photo's truth, from a mask file or from annotations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.layouts import published
from crackdist.datasets.layouts.polygons import ClassNames, Drawing
from crackdist.errors import InputError
from crackdist.imaging.decode import decode_photo, read_raster
from crackdist.imaging.photo import Photo
from crackdist.masks.files import BlankMask, decode_mask, fit_mask
from crackdist.masks.values import find_crack_pixels
from crackdist.storage import Location


@dataclass(frozen=True)
class MaskLabel:
    location: Location
    crack_value: str | None
    other_masks: tuple[Location, ...]  # a few masks of the same set

    def read(self, photo: Photo) -> NDArray[np.bool_]:
        name = self.location.uri
        try:
            mask = decode_mask(self.location.read_bytes(), name, photo.size_wh, self.crack_value, photo)
        except BlankMask:
            if not self._is_blank_page():
                raise
            return np.zeros(photo.rgb.shape[:2], bool)
        published.refuse_outline(name, np.count_nonzero(mask) / mask.size)
        return mask

    def ink(self) -> str | None:
        """The one value that a mask with cracks marks them with; None where its shades vary."""
        raster = read_raster(self.location.read_bytes(), self.location.uri)
        values = raster.samples[find_crack_pixels(raster, None)]
        if raster.lossy or (values != values[0]).any():
            return None
        colour = np.atleast_1d(values[0] if raster.palette is None else raster.palette[values[0]])
        return ",".join(f"{part:g}" for part in (colour[:1] if np.ptp(colour) == 0 else colour))

    def _is_blank_page(self) -> bool:
        """Whether the other masks are drawn on this one's colour, such as black cracks on white."""
        page = _pixels(self.location)[0, 0]
        shares = ((_pixels(other) == page).all(axis=2).mean() for other in self.other_masks)
        return any(0.5 < share < 1 for share in shares)


@dataclass(frozen=True)
class DrawnLabel:
    location: Location
    drawing: Drawing
    cracks: frozenset[ClassNames]

    def read(self, photo: Photo) -> NDArray[np.bool_]:
        size_wh = self.drawing.width, self.drawing.height
        try:
            if max(size_wh) > max(photo.size_wh):
                raise ValueError(f"it is for a picture of {size_wh[0]}×{size_wh[1]}, larger than the photo")
            mask = self.drawing.draw(self.cracks)
        except (ValueError, TypeError, IndexError, OSError) as error:
            raise InputError(f"{self.location} cannot be drawn: {error}.") from error
        return fit_mask(mask, self.location.uri, photo.size_wh, photo)


def _pixels(mask: Location) -> NDArray[np.uint8]:
    return decode_photo(mask.read_bytes(), mask.uri).rgb
