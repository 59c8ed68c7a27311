"""Whether the ranges of widths are honest: real cracks, measured close up and again from four times as far.

python -m benchmarks.width_ranges ../shared/data/cracksight/test ../shared/data/deepcrack537/test
"""

import argparse
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from benchmarks.spoiled_photos import from_afar
from crackdist.imaging.decode import decode_photo
from crackdist.masks.files import decode_mask
from crackdist.measure.cracks import Crack, MeasureSettings, measure_cracks
from crackdist.pipeline.severity import SCHEMES, grade

SHRINK = 4
BLURS_PX = (0.5, 0.8, 1.2)  # in the far view
STRETCH_PX = 768  # long cracks are cut up, as a model finds hairlines in pieces
MIN_LENGTH_PX = 30


def close_views(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The labelled squares of each photo, with their masks."""
    for file in sorted(folder.glob("images/*")):
        photo = decode_photo(file.read_bytes(), file.name)
        mask_data = (folder / "masks" / f"{file.stem}.png").read_bytes()
        mask = decode_mask(mask_data, file.name, photo.size_wh, None, photo)
        height, width = np.array(mask.shape) // SHRINK * SHRINK
        for top in range(0, height, STRETCH_PX):
            for left in range(0, width, STRETCH_PX):
                square = np.s_[top : min(top + STRETCH_PX, height), left : min(left + STRETCH_PX, width)]
                if mask[square].any():
                    yield photo.rgb[square].copy(), mask[square].copy()


def measured_close_up(rgb: np.ndarray, mask: np.ndarray) -> list[Crack]:
    cracks = measure_cracks(
        rgb, mask, MeasureSettings(min_length_px=SHRINK * MIN_LENGTH_PX, max_gap_px=0)
    ).cracks
    return [crack for crack in cracks if crack.measured_share > 0.5 and not crack.below_resolution]


def far_mask(mask: np.ndarray) -> np.ndarray:
    """A pixel wider on each side than what it covers, as a model draws hairlines."""
    shrunk = cv2.resize(
        mask * np.uint8(255), None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA
    )
    return cv2.dilate(shrunk, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 48


def pairs(close: list[Crack], far_rgb: np.ndarray, mask: np.ndarray) -> Iterator[tuple[Crack, Crack]]:
    """Each crack with itself in the far view, unless it has merged with another there."""
    for far in measure_cracks(far_rgb, mask, MeasureSettings(min_length_px=20, max_gap_px=0)).cracks:
        for crack in close:
            if np.abs(np.divide(crack.box_xyxy_px, SHRINK) - far.box_xyxy_px).max() <= 4:
                yield crack, far


def turns_low(close: Crack, far: Crack) -> bool:
    """Whether it is severe close up and low from afar, at any scale at all and by any built-in scheme."""
    for scheme in SCHEMES.values():
        just_severe = 1.001 * scheme.limits_mm[1] / getattr(close, f"{scheme.statistic}_width_px")
        if (found := grade(far, SHRINK * just_severe, scheme)) and found.name == "low":
            return True
    return False


def print_figures(name: str, found: list[tuple[Crack, Crack]]) -> None:
    print(f"{name}: {len(found)} cracks, {sum(turns_low(*pair) for pair in found)} severe turned low")
    for figure in ("mean_width", "p95_width") if found else ():
        true = np.array([getattr(close, f"{figure}_px") / SHRINK for close, _ in found])
        low, high = ([getattr(far, f"{figure}_{end}_px") for _, far in found] for end in ("low", "high"))
        ratio = np.median(high / np.maximum(low, 1e-9))
        print(
            f"  {figure}: {np.mean((low <= true) & (true <= high)):.0%} held, "
            f"{np.mean(true > high):.0%} wider; median high/low {ratio if ratio < 1e6 else np.inf:.2f}"
        )


def summarise(found: list[tuple[Crack, Crack]]) -> None:
    print_figures("all", found)
    read = [pair for pair in found if pair[1].width_source != "mask"]
    print_figures("from darkness", [pair for pair in read if pair[1].below_resolution])
    print_figures("resolved", [pair for pair in read if not pair[1].below_resolution])
    print_figures("from the mask", [pair for pair in found if pair[1].width_source == "mask"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    found = []
    for folder in parser.parse_args().folders:
        own: list[tuple[Crack, Crack]] = []
        for (rgb, mask), blur_px in zip(close_views(folder), cycle(BLURS_PX)):
            if close := measured_close_up(rgb, mask):
                own += pairs(close, from_afar(rgb, 1 / SHRINK, blur_px), far_mask(mask))
        print_figures(str(folder), own)
        found += own
    summarise(found)


if __name__ == "__main__":
    main()
