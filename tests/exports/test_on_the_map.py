"""Exports are read back with GDAL, and drawn over the raster by GDAL."""

import ezdxf
import geopandas
import numpy as np
import pytest
from rasterio import Affine
from rasterio.features import rasterize

from crackdist import InputError, export
from crackdist.imaging.georeference import Georeference
from crackdist.imaging.photo import PhotoMetadata
from tests.support.results import SIZE_WH, Shot, straight_crack, write_results

GRIDS = {
    "metres": ("EPSG:32615", Affine(0.0002, 0, 500_000, 0, -0.0002, 5_000_000), 6),
    "northing first": (
        "EPSG:31467",
        Affine.translation(3.5e6, 5.5e6) @ Affine.rotation(30) @ Affine.scale(1e-3, -1e-3),
        6,
    ),
    "survey feet": ("EPSG:2263", Affine(0.003, 0, 1e6, 0, -0.003, 2e5), 21),
    "degrees": ("EPSG:4326", Affine(1e-8, 0, 151.2, 0, -8e-9, -33.9), 6),
}


def raster_shot(name, crs, transform, *cracks):
    return Shot(name, list(cracks), 1.0, PhotoMetadata(grid=Georeference(crs=crs, transform=transform[:6])))


@pytest.mark.parametrize("format", ["gpkg", "dxf"])
@pytest.mark.parametrize(("crs", "transform", "units"), GRIDS.values(), ids=GRIDS)
def test_lines_fall_on_the_cracks_own_pixels(tmp_path, format, crs, transform, units):
    forked = straight_crack((50, 150), (350, 150), 4)
    forked.branches += straight_crack((350, 150), (350, 10), 4).branches
    (file,), notes = export(write_results(tmp_path, [raster_shot("a.tif", crs, transform, forked)]), format)
    lines = geopandas.read_file(str(file))
    if format == "dxf":
        assert ezdxf.readfile(file).units == units
        lines = lines[lines.Layer.str.startswith("CRACKS")]
        lines = lines.set_crs(32756 if crs == "EPSG:4326" else crs).to_crs(crs)
    else:
        assert lines.crs == crs and lines.length_mm.tolist() == [300]
    expected = np.zeros(SIZE_WH[::-1], np.uint8)
    expected[150, 50:351] = expected[10:151, 350] = 1
    np.testing.assert_array_equal(rasterize(lines.geometry, expected.shape, transform=transform), expected)
    assert not notes


def test_each_system_has_a_layer_and_plain_photos_are_left_out(tmp_path):
    crack = straight_crack((50, 150), (350, 150), 4)
    shots = [
        raster_shot(f"{n}'.tif", *GRIDS[grid][:2], crack)
        for n, grid in enumerate(["metres", "degrees", "metres"])
    ]
    shots += [raster_shot("sound.tif", *GRIDS["survey feet"][:2]), Shot("plain.jpg", [crack])]
    (file,), notes = export(write_results(tmp_path, shots), "gpkg")
    layers = [geopandas.read_file(str(file), layer=name) for name in geopandas.list_layers(str(file)).name]
    assert {layer.crs.to_epsg(): layer.path.tolist() for layer in layers} == {
        32615: ["0'.tif", "2'.tif"],
        4326: ["1'.tif"],
        2263: [],
    }
    assert notes == ["Left out: 1 photo without a georeference."]
    with pytest.raises(InputError, match="no georeferenced raster"):
        export(write_results(tmp_path, shots[-1:]), "gpkg")
    assert not file.exists()
