"""Time and memory on large mosaics: python -m benchmarks.mosaics FOLDER GIGAPIXELS... [--workers N]

Each is a square, sparse GeoTIFF whose data is a drawn runway on its diagonal, with one crack along all of it.
"""

import argparse
import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import rasterio
from rasterio.windows import Window

from benchmarks.timing import cpu_name, time_command
from crackdist.datasets.synthetic.cracks import draw_photo

TILE_PX = 512
PERIOD_PX = 2048  # after which the runway repeats
HALF_WIDTH_PX = 512  # along a row
CRACK_WIDTH_PX = 5


def crack_line(length_px: int) -> np.ndarray:
    """Points as x + iy, along the diagonal, that wander at every scale."""
    along, waves = np.arange(length_px), np.arange(1, 100)[:, None]
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, waves.shape)
    across = (22 * waves**-1.1 * np.sin(2 * np.pi * waves * along[:PERIOD_PX] / PERIOD_PX + phases)).sum(
        axis=0
    )
    return along * (1 + 1j) + across[along % PERIOD_PX] * (1 - 1j)


def runway() -> np.ndarray:
    """Three periods along the diagonal, of which the middle one has whole neighbours."""
    surface, _ = draw_photo((PERIOD_PX // 2,) * 2, 3, crack_count=0)
    rgb = np.pad(surface, ((0, 5 * PERIOD_PX // 2),) * 2 + ((0, 0),), "symmetric")
    line, crack = crack_line(len(rgb)), np.zeros(rgb.shape[:2], np.uint8)
    points = (np.column_stack([line.real, line.imag]) * 16).astype(np.int32)
    cv2.polylines(crack, [points], False, 200, CRACK_WIDTH_PX - 1, cv2.LINE_AA, 4)
    rgb = cv2.multiply(rgb, cv2.merge([255 - cv2.GaussianBlur(crack, (5, 5), 0.7)] * 3), scale=1 / 255)
    inside = np.tri(len(rgb), k=HALF_WIDTH_PX - 1, dtype=bool) & ~np.tri(
        len(rgb), k=-HALF_WIDTH_PX - 1, dtype=bool
    )
    return np.maximum(rgb, 1) * inside[..., None]


def write_mosaic(file: Path, side_px: int) -> None:
    periods = np.moveaxis(runway(), 2, 0)
    grid = {"crs": "EPSG:32615", "transform": rasterio.Affine(0.0005, 0, 500_000, 0, -0.0005, 5_000_000)}
    layout = {
        "tiled": True,
        "blockxsize": TILE_PX,
        "blockysize": TILE_PX,
        "sparse_ok": True,
        "bigtiff": "yes",
    }
    coding = {"dtype": "uint8", "nodata": 0, "compress": "deflate", "zlevel": 1}
    with rasterio.open(file, "w", "GTiff", side_px, side_px, 3, **grid, **layout, **coding) as raster:
        for top in range(0, side_px, TILE_PX):
            left, right = max(top - TILE_PX, 0), min(top + 2 * TILE_PX, side_px)
            bottom, shift = min(top + TILE_PX, side_px), (top // PERIOD_PX - 1) * PERIOD_PX
            part = periods[:, top - shift : bottom - shift, left - shift : right - shift]
            raster.write(part, window=Window(left, top, right - left, bottom - top))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gigapixels", type=float, nargs="+")
    parser.add_argument("--workers", type=int, default=1, help="over 1, through Ray Data")
    arguments = parser.parse_args()
    print(cpu_name())
    for gigapixels in arguments.gigapixels:
        side_px, photos = math.isqrt(int(gigapixels * 1e9)), arguments.folder / f"{gigapixels}"
        if not photos.exists():
            photos.mkdir(parents=True)
            write_mosaic(photos / "runway.tif", side_px)
        out = arguments.folder / f"{gigapixels}-by-{arguments.workers}"
        shutil.rmtree(out, ignore_errors=True)
        timing = time_command("inspect", photos, "--out", out, "--workers", arguments.workers)
        rows = pd.concat([pd.read_parquet(out / table) for table in ("cracks", "doubtful")])
        data_mp, drawn_px = 2 * HALF_WIDTH_PX * side_px / 1e6, np.abs(np.diff(crack_line(side_px))).sum()
        print(
            f"{gigapixels} gigapixels, {data_mp:.1f} MP of data: {timing.cpu_seconds:.1f} CPU-s, "
            f"{timing.cpu_seconds / data_mp:.2f} a megapixel; {timing.worker_mb:.0f} MB a worker; "
            f"{len(rows)} rows, the longest {rows.length_px.max():,.0f} px of {drawn_px:,.0f} drawn",
            flush=True,
        )


if __name__ == "__main__":
    main()
