"""How thin a real crack can be in a photo and still be found: labelled cracks, seen from farther away.

python -m benchmarks.finest_crack ../shared/data/cracksight/train ../shared/data/cracksight/val
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.spoiled_photos import from_afar
from crackdist.imaging.decode import decode_photo
from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.masks.files import decode_mask
from crackdist.measure.cracks import Crack, MeasureSettings
from crackdist.models.files import read_model
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.segment.loading import open_segmenter, prepare_model

WIDTHS_PX = (0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2)
MIN_LENGTH_PX = 80  # as seen from afar
VIEW_PX = 384
REACH_PX = 3


def longest_measured_cracks(folders: list[Path]) -> Iterator[tuple[Photo, Crack]]:
    for file in sorted(file for folder in folders for file in folder.glob("images/*")):
        photo = decode_photo(file.read_bytes(), file.name)
        mask_data = (file.parents[1] / "masks" / f"{file.stem}.png").read_bytes()
        mask = decode_mask(mask_data, file.name, photo.size_wh, None, photo)
        cracks = find_cracks(photo, mask, MeasureSettings()).cracks
        if measured := [each for each in cracks if each.measured_share > 0.5 and not each.below_resolution]:
            yield photo, max(measured, key=lambda crack: crack.length_px)


def is_found(close: np.ndarray, crack: Crack, zoom: float, finder: Finder) -> bool:
    """Whether a listed crack covers a quarter of what the view shows of it."""
    xy = np.concatenate([np.c_[branch.x_px, branch.y_px] for branch in crack.branches])
    left, top = np.maximum(xy[len(xy) // 2] - VIEW_PX / 2 / zoom, 0).astype(int)
    view = close[top : top + int(VIEW_PX / zoom), left : left + int(VIEW_PX / zoom)]
    rgb = from_afar(view, zoom, 0.6)
    mask = find_cracks(Photo(rgb, None, PhotoMetadata()), finder, MeasureSettings()).mask
    near = cv2.dilate(mask.view(np.uint8), np.ones((2 * REACH_PX + 1,) * 2, np.uint8))
    xy = np.floor((xy - (left, top)) * zoom).astype(int)
    x, y = xy[((xy >= 0) & (xy < near.shape[::-1])).all(axis=1)].T
    return bool(near[y, x].mean() >= 0.25)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model")
    options = parser.parse_args()
    model = read_model(options.model)
    finder = Finder(model, open_segmenter(prepare_model(model, "cpu"), 1).probability)
    found: dict[float, list[bool]] = {width_px: [] for width_px in WIDTHS_PX}
    for photo, crack in longest_measured_cracks(options.folders):
        for width_px in WIDTHS_PX:
            zoom = width_px / crack.mean_width_px
            if crack.length_px * zoom >= MIN_LENGTH_PX:
                found[width_px].append(is_found(photo.rgb, crack, zoom, finder))
    for width_px, outcomes in found.items():
        print(f"{width_px:4} px wide: {sum(outcomes)} of {len(outcomes)} found")


if __name__ == "__main__":
    main()
