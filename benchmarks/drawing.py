"""How well drawing and editing in review agree with public labels.

python -m benchmarks.drawing SPLIT     # a folder with images/ and masks/
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from crackdist.imaging.decode import decode_photo
from crackdist.masks.files import decode_mask
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.reviewing import edits
from crackdist.reviewing.pixels import window_of
from crackdist.store.pieces import Piece

CLICKS_APART_PX, CLICK_ERROR_PX, CLICK_REACH_PX = 200, 3, 6


def draw_along(read: edits.WindowReader, line: np.ndarray, random: np.random.Generator) -> np.ndarray:
    length_px = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    places = np.linspace(0, len(line) - 1, 1 + int(np.ceil(length_px / CLICKS_APART_PX))).astype(int)
    first, *clicks = (
        line[places] + random.uniform(-CLICK_ERROR_PX, CLICK_ERROR_PX, (len(places), 2))
    ).tolist()
    ways = [np.array([first])]
    for click in clicks:
        ways.append(
            edits.snapped(
                read, ways[-1][-1].tolist(), click, (CLICK_REACH_PX * (len(ways) == 1), CLICK_REACH_PX)
            )
        )
    return np.concatenate(ways[1:])


def ratios(pieces: list[Piece], labelled: Piece) -> list[float]:
    longest = max(pieces, key=lambda piece: piece.row["length_px"])
    names = ("length_px", "mean_width_px", "p95_width_px")
    return [longest.share_on(labelled), *(longest.row[name] / labelled.row[name] for name in names)]


def main(split: Path) -> None:
    random, drawn, erased = np.random.default_rng(0), [], []
    for file in sorted((split / "images").iterdir()):
        photo = decode_photo(file.read_bytes(), file.name)
        mask = decode_mask((split / f"masks/{file.stem}.png").read_bytes(), file.name, photo.size_wh)

        read = partial(window_of, photo)

        for crack in measure_cracks(photo.rgb, mask, MeasureSettings(min_length_px=150)).cracks:
            labelled = Piece.of_crack(crack)
            tip = labelled.xy[0].tolist()
            erased.append(ratios(edits.erase(read, labelled, tip, tip).drawn, labelled))
            if crack.pattern == "single":
                drawn.append(
                    ratios(edits.draw(read, draw_along(read, labelled.xy, random), [], 20).drawn, labelled)
                )
    for title, rows in (("drawn", drawn), ("measured again after an edit", erased)):
        print(f"{len(rows)} cracks {title}: the 10th, 50th and 90th percentile, against the label's")
        for name, values in zip(
            ("share on it", "length", "mean width", "p95 width"), np.transpose(rows), strict=True
        ):
            print(f"  {name}: {np.percentile(values, [10, 50, 90]).round(2)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
