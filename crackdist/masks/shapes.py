"""What every labelling tool's file is read into: named shapes on a photo. And their pixels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackdist.masks.classes import Classes, NamedClass, class_name
from crackdist.masks.labels import CRACK, IGNORED, SOUND, Label

Points = tuple[tuple[float, float], ...]
type Mask = NDArray[np.bool_]
Size = tuple[int, int]
# An area covers the pixels whose centres it encloses, as in COCO. An outline covers those on it too, as in
# LabelMe. A line follows a crack of any width, and a box has one somewhere inside.
Kind = Literal["area", "outline", "line", "box", "bitmap"]

_HOLE = "_background_"
_MAX_COORDINATE_PX = 1e5


@dataclass(frozen=True)
class Shape:
    name: str
    kind: Kind
    points: Points  # of a bitmap, its top left corner
    holes: tuple[Points, ...] = ()
    packed: Any = None
    unpack: Callable[[Any, Size], Mask] | None = None  # a bitmap's pixels, from `packed` and the photo's size


@dataclass(frozen=True)
class Drawing:
    shapes: Sequence[Shape]
    size_wh: Size | None = None  # None: that of the upright photo
    is_relative: bool = False  # whether points run from 0 to 1

    def in_pixels(self, photo_wh: Size) -> tuple[Size, list[Shape]]:
        size_wh = self.size_wh or photo_wh
        if max(size_wh) > max(photo_wh):
            raise ValueError(f"it is for a picture of {size_wh[0]}×{size_wh[1]}, larger than the photo")
        scale = size_wh if self.is_relative else (1, 1)
        return size_wh, [
            replace(one, points=points_of(np.reshape(one.points, (-1, 2)) * scale)) for one in self.shapes
        ]


@dataclass(frozen=True)
class Listed:
    """One photo in a file that labels many."""

    photo: str
    drawing: Drawing | None  # None: nobody has labelled it
    subset: str = ""


@dataclass(frozen=True)
class LabelFile:
    """One photo's drawing, or those of many, or only the names of classes."""

    format: str
    drawing: Drawing | None = None
    photos: Sequence[Listed] = ()
    classes: Sequence[NamedClass] = ()
    folders: dict[str, list[str]] = field(default_factory=dict)  # of photos, by split


def points_of(numbers: Any) -> Points:
    xy = np.asarray(numbers, float).reshape(-1, 2)
    if not (np.abs(xy) <= _MAX_COORDINATE_PX).all():
        raise ValueError("a point lies far outside any photo")
    return tuple(map(tuple, xy.tolist()))


def size_of(width: Any, height: Any) -> Size:
    size_wh = int(float(width)), int(float(height))
    if min(size_wh) <= 0:
        raise ValueError(f"a photo's size is {width}×{height}")
    return size_wh


def shape(name: object, kind: Kind, numbers: Any) -> Shape:
    points = points_of(numbers)
    encloses_nothing = kind in ("area", "outline") and len(points) < 3
    return Shape(class_name(name), "line" if encloses_nothing else kind, points)


def bitmap(name: object, corner_xy: Any, packed: Any, unpack: Callable[[Any, Size], Mask]) -> Shape:
    return Shape(class_name(name), "bitmap", points_of(corner_xy), packed=packed, unpack=unpack)


def unsupported(name: object, kind: object) -> Shape:
    """An error only if it turns out to be a crack."""
    return bitmap(name, (0, 0), kind, _refuse)


def _refuse(kind: object, _: Size) -> Mask:
    raise ValueError(f"a crack is drawn as {kind!r}; redraw it as a polygon, a line or with the brush")


def unpack_png(data: bytes, _: Size) -> Mask:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if data else None
    if pixels is None:
        raise ValueError("a brush stroke is no PNG picture")
    ink = pixels if pixels.ndim == 2 else pixels[..., 3] if pixels.shape[2] == 4 else pixels.max(axis=2)
    return ink > ink.max() // 2


def corners(left: float, top: float, width: float, height: float) -> NDArray[np.float64]:
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float) + np.array([left, top])


def ellipse(x: float, y: float, radius_x: float, radius_y: float) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)], axis=1)


def turned(xy: NDArray[np.float64], degrees: float, pivot_xy: Any = None) -> NDArray[np.float64]:
    """Clockwise on the screen, by default about the middle."""
    pivot_xy = xy.mean(axis=0) if pivot_xy is None else pivot_xy
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (xy - pivot_xy) @ np.array([[cos, sin], [-sin, cos]]) + pivot_xy


def is_open(points: Points) -> bool:
    """Whether a converter wrote a line as this polygon: the way back to its start is one long jump.

    A jump along an axis is where a true polygon was cut by the photo's edge.
    """
    if len(points) < 4:
        return False
    steps = np.hypot(*np.diff(points, axis=0).T)
    jump = np.subtract(points[-1], points[0])
    return bool(jump.all() and np.hypot(*jump) > max(0.4 * steps.sum(), 2.5 * steps.max()))


def draw(shapes: Iterable[Shape], size_wh: Size, classes: Classes) -> tuple[Label, list[Points]]:
    """The label without its cracks' lines, whose width only the photo can tell; and those lines."""
    label, lines = np.zeros(size_wh[::-1], np.uint8), []
    # Boxes go first, so that they hide no crack that was traced.
    for one in sorted(shapes, key=lambda one: one.kind != "box" or one.name not in classes.cracks):
        if one.name in classes.cracks:
            value = IGNORED if one.kind == "box" else CRACK
        elif one.name in classes.ignored or one.name == _HOLE:
            value = SOUND if one.name == _HOLE else IGNORED
        else:
            continue
        if not one.points:
            raise ValueError(f"a shape of {one.name!r} has no points")
        if one.kind != "line":
            _paint(label, one, value)
        elif value == CRACK:
            lines.append(one.points)
        else:
            cv2.polylines(label, [np.rint(one.points).astype(np.int32)], False, value, 10)
    return label, lines


def _paint(label: Label, one: Shape, value: int) -> None:
    size_wh = label.shape[1], label.shape[0]
    if one.unpack:
        corner_xy, covered = np.array(one.points[0], int), one.unpack(one.packed, size_wh)
        cut_x, cut_y = np.maximum(-corner_xy, 0)
        corner_xy, covered = np.maximum(corner_xy, 0), covered[cut_y:, cut_x:]
    else:
        corner_xy = np.clip(np.min(one.points, axis=0), 0, size_wh).astype(int)
        window_wh = np.clip(np.max(one.points, axis=0) + 2, 0, size_wh).astype(int) - corner_xy
        if not window_wh.all():
            return
        covered = _fill(one.kind, one.points - corner_xy, window_wh)
        for hole in one.holes:
            covered = covered & ~_fill("area", hole - corner_xy + 0.5, window_wh)
    window = label[corner_xy[1] :, corner_xy[0] :][: covered.shape[0], : covered.shape[1]]
    window[covered[: window.shape[0], : window.shape[1]]] = value


def _fill(kind: Kind, xy: NDArray[np.float64], size_wh: NDArray[np.int_]) -> Mask:
    """By the libraries that COCO and LabelMe use themselves."""
    width, height = size_wh.tolist()
    if kind == "area" and len(xy) > 2:
        from pycocotools import mask as coco

        return coco.decode(coco.frPyObjects([xy.ravel().tolist()], height, width))[..., 0] > 0
    canvas = Image.new("1", (width, height))
    ImageDraw.Draw(canvas).polygon(xy.ravel().tolist(), 1, outline=1)
    return np.asarray(canvas)
