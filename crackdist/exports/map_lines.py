"""The cracks of georeferenced rasters, for the formats that put them on a map."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.georeference import Georeference
from crackdist.store.schemas import Row
from crackdist.store.views import PhotoCracks, json_ready


def placed_cracks(
    raster: Row, photo: PhotoCracks, crs: str
) -> Iterator[tuple[Row, list[NDArray[np.float64]]]]:
    """Each crack's figures, and its branches as (N, 2) coordinates in that system."""
    grid = Georeference.model_validate_json(raster["georeference"])
    figures = json_ready(photo.cracks.drop_columns("is_doubtful"))
    for crack, lines in replace(photo, cracks=figures).simplified_lines():
        placed = np.column_stack(grid.to_system(crs, *np.concatenate(lines).T))
        branches = np.split(placed, np.cumsum([len(line) for line in lines])[:-1])
        yield crack | {"in_source": raster["in_source"]}, branches
