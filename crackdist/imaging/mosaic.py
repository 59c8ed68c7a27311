"""A TIFF too large to decode at once, read box by box from a disk or from S3."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, product

import numpy as np
import tifffile

from crackdist.imaging import tiff
from crackdist.imaging.boxes import Box
from crackdist.imaging.decode import blaming, placed, to_rgb
from crackdist.imaging.depth import gain_to_8_bits, spread_sample
from crackdist.imaging.exif import read_exif_file
from crackdist.imaging.no_data import fill_invalid, find_valid
from crackdist.imaging.photo import Photo, PhotoMetadata, UnreadablePhoto
from crackdist.imaging.raster import Raster, damaged
from crackdist.imaging.thermal import refuse_thermal
from crackdist.imaging.tiff_segments import Segments
from crackdist.storage import Location
from crackdist.storage.ranges import open_by_ranges

MAX_GIGAPIXELS = 20
MAX_SIDE_PX = 500_000  # float32 places a point there to 0.03 px
MAX_STRIP_WIDTH_PX = 65_536  # every window decodes the strips that it touches whole
MAX_SEGMENT_BYTES = 2**26

_MARGIN_PX = 64  # around a box, so that no-data just beyond it gives it a rim
_SAMPLED_SEGMENTS = 32
_GRID_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)


class Mosaic:
    """Opening reads only the header. Every method raises UnreadablePhoto for a fault of the file."""

    def __init__(self, file: Location, size_bytes: int, name: str) -> None:
        self._file, self._size_bytes, self._name = file, size_bytes, name
        self._stream = open_by_ranges(file, size_bytes)
        with blaming(name):
            self._pages = tiff.read_pages(self._stream)
            self._page = tiff.picture_page(self._pages)
        self.size_wh: tuple[int, int] = self._page.imagewidth, self._page.imagelength
        self.whole = Box(0, 0, *self.size_wh)
        self.is_tiled: bool = self._page.is_tiled
        self.has_grid = tiff.has_grid(self._page)

    def require_windows(self) -> None:
        """Refuses a file that is past the limits, cut short, or laid out so that no box can be read alone."""
        width, height = self.size_wh
        with blaming(self._name):
            if width * height > MAX_GIGAPIXELS * 1e9 or max(width, height) > MAX_SIDE_PX:
                raise UnreadablePhoto(
                    f"is {width:,}×{height:,} pixels, over the limit of {MAX_GIGAPIXELS} gigapixels, or "
                    f"{MAX_SIDE_PX:,} a side. Cut it into parts."
                )
            if max(each.end_in_file for each in self._layers) > self._size_bytes:
                raise damaged("its end is missing")
            if (
                max(each.decoded_bytes for each in self._layers) > MAX_SEGMENT_BYTES
                or (width > MAX_STRIP_WIDTH_PX and not self.is_tiled)
                or tiff.orientation(self._page) != 1
                or tiff.is_sensor_data(self._pages)
            ):
                raise UnreadablePhoto(
                    f"is {width:,}×{height:,} pixels, and not stored in a way that can be read by windows. "
                    "Save it as a tiled TIFF: gdal_translate -of COG -co BIGTIFF=YES in.tif out.tif"
                )
            tiff.refuse_unwritten(self._page)
            refuse_thermal(tiff.is_thermal(self._page), PhotoMetadata().camera, self.size_wh)

    def refuse_zero_tail(self) -> None:
        with blaming(self._name):
            self._layers[0].refuse_zero_tail()

    def holds_data(self, box: Box) -> bool:
        return self._layers[0].holds_data(box)

    def metadata(self, sidecars: Mapping[str, bytes]) -> PhotoMetadata:
        from crackdist.imaging.georeference import read_georeference

        with blaming(self._name):
            metadata = replace(read_exif_file(self._stream), orientation=1)
            if self.has_grid:  # GDAL reads it from a file of one pixel that has the same tags
                tags = [tag.astuple() for tag in self._page.tags if tag.code in _GRID_TAGS]
                stub = io.BytesIO()
                tifffile.imwrite(
                    stub, np.zeros((1, 1), np.uint8), byteorder=self._page.parent.byteorder, extratags=tags
                )
                metadata = replace(metadata, grid=read_georeference(stub.getvalue()))
            return placed(metadata, self.size_wh, self._name, sidecars)

    def read(self, box: Box) -> Photo | None:
        """None where the box holds no picture."""
        if not self.holds_data(box):
            return None
        outer = box.grown(_MARGIN_PX).cut_to(self.whole)
        inner = box.slices_in(outer)
        with blaming(self._name):
            raster = self._raster(outer)
            valid = find_valid(raster, self._collar_values)
            if valid is not None and not valid[inner].any():
                return None
            rgb = to_rgb(raster, valid, self._gain)
        del raster
        rgb = np.ascontiguousarray(rgb)
        if valid is None:
            return Photo(np.ascontiguousarray(rgb[inner]))
        fill_invalid(rgb, valid)
        return Photo(np.ascontiguousarray(rgb[inner]), np.ascontiguousarray(valid[inner]))

    @cached_property
    def _layers(self) -> list[Segments]:
        """The picture and, if it has one, its mask."""
        return [
            Segments(self._file, page) for page in (self._page, *tiff.masks_of(self._page, self._pages)[:1])
        ]

    def _raster(self, box: Box) -> Raster:
        picture, *masks = self._layers
        raster = tiff.as_raster(self._page, picture.read(box, self._no_data or 0), self._no_data)
        if raster.alpha is None and masks:
            raster.alpha = masks[0].read(box)[..., 0]
        return raster

    @cached_property
    def _no_data(self) -> float | None:
        return tiff.no_data_value(self._page)

    @cached_property
    def _collar_values(self) -> set[int]:
        """Pure black or white in a corner, where the file declares no other way to mark empty parts."""
        width, height = self.size_wh
        values = set()
        for x, y in product((0, width - 1), (0, height - 1)):
            corner = self._raster(Box(x, y, x + 1, y + 1))
            if corner.alpha is not None or corner.no_data is not None or corner.samples.dtype.kind != "u":
                break
            values |= {v for v in (0, np.iinfo(corner.samples.dtype).max) if np.all(corner.samples == v)}
        return values

    @cached_property
    def _gain(self) -> float | None:
        """To 8 bits. It is one for all boxes, or a dark one would come out as bright as the rest."""
        if self._page.bitspersample == 8:
            return None
        samples = list(islice(self._valid_samples(), _SAMPLED_SEGMENTS))
        bits = self._raster(Box(0, 0, 1, 1)).bits
        return gain_to_8_bits(np.concatenate(samples), bits) if samples else None

    def _valid_samples(self) -> Iterator[np.ndarray]:
        for box in self._layers[0].written_boxes():
            raster = self._raster(box)
            sample = spread_sample(raster.samples, find_valid(raster, self._collar_values))
            if sample.any():
                yield sample
