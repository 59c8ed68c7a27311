"""Memory for one network of cracks near the limit: python -m benchmarks.crazed_mosaic FOLDER [SIDE_PX]

The network is drawn, and its darkness stands in for the model's probabilities.
"""

import resource
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile

from crackdist.imaging.boxes import Box
from crackdist.imaging.mosaic import Mosaic
from crackdist.imaging.mosaic_pixels import Pixels
from crackdist.measure.cracks import MeasureSettings
from crackdist.models.files import read_model
from crackdist.pipeline.mosaic import measure_mosaic
from crackdist.storage import Location

TILE_PX = 512


def crazed_tile() -> np.ndarray:
    """Wavy lines 5 px wide and 256 px apart, both ways, which carry on into the next tile."""
    along, grey = np.arange(-4, TILE_PX + 4), np.full((TILE_PX, TILE_PX), 170, np.uint8)
    for middle in (128, 384):
        line = np.column_stack([along, middle + 30 * np.sin(along * 4 * np.pi / TILE_PX)]).astype(np.int32)
        cv2.polylines(grey, [line, line[:, ::-1].copy()], False, 40, 4)
    return cv2.GaussianBlur(grey, (0, 0), 0.7)


def main() -> None:
    cv2.setNumThreads(1)
    file, count = Path(sys.argv[1], "crazed.tif"), int(sys.argv[2] if sys.argv[2:] else 8192) // TILE_PX
    grey = crazed_tile()
    tiles = (np.dstack([grey] * 3) for _ in range(count**2))
    shape = count * TILE_PX, count * TILE_PX, 3
    tifffile.imwrite(file, tiles, shape=shape, dtype=np.uint8, tile=grey.shape)
    mosaic = Mosaic(Location.parse(file), file.stat().st_size, file.name)
    cores = [Box(0, top, shape[1], top + TILE_PX) for top in range(0, shape[0], TILE_PX)]
    levels = np.tile((grey < 105) * np.uint8(255), count)
    start = time.process_time()
    found = measure_mosaic(
        Pixels(mosaic), cores, lambda _: levels, read_model(None).info, MeasureSettings(), False
    )
    print(
        f"{len(found.cracks)} rows, {sum(crack.length_px for crack in found.cracks):,.0f} px: "
        f"{time.process_time() - start:.0f} CPU-s, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"
    )


if __name__ == "__main__":
    main()
