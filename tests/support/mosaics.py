"""Small GeoTIFFs that are read by windows all the same."""

import numpy as np
import pytest

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.storage import Location

TILED = {"tiled": True, "blockxsize": 128, "blockysize": 128, "compress": "deflate", "zlevel": 1}


def write_geotiff(path, samples, mask=None, **options):
    import rasterio

    grid = {"crs": "EPSG:32615", "transform": rasterio.Affine(0.0005, 0, 500_000, 0, -0.0005, 5_000_000)}
    bands = np.moveaxis(np.atleast_3d(samples), 2, 0)
    path.parent.mkdir(exist_ok=True)
    shape = {"count": len(bands), "height": bands.shape[1], "width": bands.shape[2], "dtype": bands.dtype}
    with rasterio.open(path, "w", driver="GTiff", **shape, **grid, **options) as raster:
        raster.write(bands)
        if mask is not None:
            raster.write_mask(mask)
    return path


def open_mosaic(path):
    from crackdist.imaging.mosaic import Mosaic

    mosaic = Mosaic(Location.parse(path), path.stat().st_size, path.name)
    mosaic.require_windows()
    return mosaic


def write_deck(folder):
    """Three of the bundled model's tiles long, with a crack across their borders."""
    rgb, _ = draw_photo((1760, 160), 3, crack_count=0)
    rgb = np.hstack([rgb, rgb[:, ::-1]])
    x = np.arange(100, 3400)
    y = (80 + 30 * np.sin(x / 90) + 6 * np.sin(x / 11)).astype(int)
    for step in range(-2, 3):
        rgb[y + step, x] = 25
    return write_geotiff(folder / "deck.tif", rgb, **TILED).parent


@pytest.fixture
def by_windows(monkeypatch):
    """After a call of it, every GeoTIFF is a mosaic, and every tile of the model a window."""

    def switch():
        monkeypatch.setattr("crackdist.imaging.decode.MOSAIC_ABOVE_MP", {"with a grid": 0, "without": 200})
        monkeypatch.setattr("crackdist.survey.mosaics.WINDOW_PX", 1)

    return switch
