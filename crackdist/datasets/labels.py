"""A photo's label, from a mask file or from a drawing."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.layouts import published
from crackdist.datasets.lines import trace_lines
from crackdist.errors import InputError
from crackdist.imaging.decode import decode_photo, read_raster
from crackdist.imaging.photo import Photo
from crackdist.imaging.raster import Raster
from crackdist.masks.classes import Classes, quoted
from crackdist.masks.files import BlankMask, choose_turn, fit_label, line_up, read_label
from crackdist.masks.labels import CRACK, IGNORED, Label
from crackdist.masks.legend import Legend, read_by_legend
from crackdist.masks.shapes import Drawing, Points, Size, draw
from crackdist.masks.values import VOID_COLOUR, is_class_number
from crackdist.storage import Location


@dataclass(frozen=True)
class MaskLabel:
    location: Location
    crack_value: str | None  # a level or a colour, for where the legend does not help
    other_masks: tuple[Location, ...]  # a few masks of the same set
    legend: Legend
    classes: Classes

    def read(self, photo: Photo) -> Label:
        name, raster = self.location.uri, _raster(self.location)
        try:
            stored = self._read_stored(raster)
        except BlankMask:
            if not self._is_blank_page():
                raise
            return np.zeros(photo.rgb.shape[:2], np.uint8)
        label = fit_label(stored, name, photo.size_wh, photo, raster)
        published.refuse_outline(name, np.count_nonzero(label) / label.size)
        return label

    def ink(self) -> str | None:
        """The one value that a mask marks its cracks with; None where it was named, or its shades vary."""
        if self.crack_value or self.legend:
            return None
        raster = _raster(self.location)
        values = raster.samples[self._read_stored(raster) == CRACK]
        if raster.lossy or (values != values[0]).any():
            return None
        is_plain = raster.palette is None or tuple(raster.palette[-1]) == VOID_COLOUR
        colour = np.atleast_1d(values[0] if is_plain or raster.palette is None else raster.palette[values[0]])
        return ",".join(f"{part:g}" for part in (colour[:1] if np.ptp(colour) == 0 else colour))

    def _read_stored(self, raster: Raster) -> Label:
        name, crack_value = self.location.uri, self.crack_value
        if self.legend:
            label = read_by_legend(raster, self.legend, self.classes)
            if label is not None and not self._is_white_on_black(label, raster):
                return label
            colours = [each.colour for each in self.legend if each.name in self.classes.cracks]
            if not self.classes.left:
                crack_value = None
            elif len(colours) == 1 and colours[0]:
                crack_value = ",".join(map(str, colours[0]))
            elif crack_value is None:
                raise InputError(
                    f"{name} holds values that are none of its set's classes "
                    f"({quoted({each.name for each in self.legend})}). Name the crack's with --crack-value."
                )
        return read_label(raster, name, crack_value)

    def _is_white_on_black(self, label: Label, raster: Raster) -> bool:
        """Where the only class is crack, 255 is void only if some mask has a class's number."""
        if self.classes.left or self.classes.ignored or label.max() != IGNORED:
            return False
        if raster.palette is not None and tuple(raster.palette[-1]) != (255, 255, 255):
            return False
        others = (_raster(other).samples for other in self.other_masks)
        return not any(is_class_number(each[each != 255].max(initial=0)) for each in others)

    def _is_blank_page(self) -> bool:
        """Whether the other masks are drawn on this one's colour, such as black cracks on white."""
        page = _pixels(self.location)[0, 0]
        shares = ((_pixels(other) == page).all(axis=2).mean() for other in self.other_masks)
        return any(0.5 < share < 1 for share in shares)


@dataclass(frozen=True)
class DrawnLabel:
    location: Location
    drawing: Drawing
    classes: Classes

    def read(self, photo: Photo) -> Label:
        try:
            size_wh, shapes = self.drawing.in_pixels(photo.size_wh)
            stored, lines = draw(shapes, size_wh, self.classes)
        except (ValueError, TypeError, LookupError, OverflowError, cv2.error) as error:
            raise InputError(f"{self.location} cannot be drawn: {error}.") from error
        # A tool that states no size showed the photo upright.
        turn = self._choose_turn(stored, lines, photo) if self.drawing.size_wh else 1
        label = line_up(stored, turn, photo.size_wh)
        if lines:
            trace_lines(label, [_line_up(line, turn, size_wh, photo.size_wh) for line in lines], photo)
        return label

    def _choose_turn(self, stored: Label, lines: list[Points], photo: Photo) -> int:
        sketch = stored.copy()
        cv2.polylines(sketch, [np.rint(line).astype(np.int32) for line in lines], False, CRACK)
        return choose_turn(sketch, self.location.uri, photo.size_wh, photo)


def _line_up(line: Points, turn: int, stored_wh: Size, photo_wh: Size) -> NDArray[np.float64]:
    """Where the points land when their picture is turned by an EXIF orientation, and enlarged."""
    shares = (np.array(line) + 0.5) / stored_wh
    is_flipped = turn in (2, 3, 6, 7), turn in (3, 4, 7, 8)
    shares = shares[:, ::-1] if turn >= 5 else shares
    return np.where(is_flipped, 1 - shares, shares) * photo_wh - 0.5


def _raster(mask: Location) -> Raster:
    return read_raster(mask.read_bytes(), mask.uri)


def _pixels(mask: Location) -> NDArray[np.uint8]:
    return decode_photo(mask.read_bytes(), mask.uri).rgb
