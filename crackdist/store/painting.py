"""Stored cracks as pixels again."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.masks.files import encode_mask
from crackdist.store.pieces import Piece

_BOX_COLUMNS = ("x_min_px", "y_min_px", "x_max_px", "y_max_px")


def paint(
    canvas: NDArray[np.uint8],
    branches: Iterable[NDArray[np.floating]],
    value: int,
    margin_px: float = 0,
    origin_xy: tuple[int, int] = (0, 0),
) -> None:
    """Each branch is (N, 3): x, y and width. It is painted that wide, plus the margin on either side."""
    for branch in branches:
        points = np.round(branch[:, :2] - origin_xy).astype(int).tolist()
        # OpenCV paints a thickness of 2r as 2r + 1 pixels across.
        radii_px = np.round((branch[:, 2] - 1) / 2 + margin_px).astype(int).tolist()
        for start, end, radius_px in zip(points, points[1:], radii_px, strict=False):
            cv2.line(canvas, start, end, value, max(2 * radius_px, 1))


def reviewed_mask(found_png: bytes, pieces: list[Piece]) -> bytes | None:
    """The mask of the cracks that count, from that of the cracks as found. None where it is the same."""
    was_in, is_in = ({each for each in pieces if each.row[key] == "cracks"} for key in ("found_as", "table"))
    if was_in == is_in:
        return None
    mask = np.asarray(cv2.imdecode(np.frombuffer(found_png, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)
    kept_boxes = [_box(piece) for piece in was_in & is_in]
    for piece in was_in - is_in:
        _wipe(mask, _box(piece), kept_boxes)
    for piece in is_in - was_in:
        paint(mask, piece.branches, 255)
    return encode_mask(mask > 0)


def _box(piece: Piece) -> tuple[int, ...]:
    return tuple(int(piece.row[name]) for name in _BOX_COLUMNS)


def _wipe(mask: NDArray[np.uint8], box: tuple[int, ...], kept_boxes: list[tuple[int, ...]]) -> None:
    """A crack's blob is the one with its box. Specks in its holes go too; a crack in one of them stays."""
    left, top = max(box[0] - 1, 0), max(box[1] - 1, 0)
    window = mask[top : box[3] + 1, left : box[2] + 1]
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(window)
    corners = stats[:, :2] + (left, top)
    boxes = np.hstack([corners, corners + stats[:, 2:4]])
    is_inside = (boxes[:, :2] >= box[:2]).all(axis=1) & (boxes[:, 2:] <= box[2:]).all(axis=1)
    is_kept = np.array([tuple(each) in kept_boxes for each in boxes.tolist()])
    window[(is_inside & ~is_kept)[blobs]] = 0
