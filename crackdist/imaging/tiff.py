"""TIFF in its many layouts, GeoTIFF included."""

import io
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from crackdist.imaging import jpeg, zero_tails
from crackdist.imaging.depth import to_8_bits
from crackdist.imaging.exif import as_orientation, read_exif
from crackdist.imaging.photo import PhotoMetadata, UnreadablePhoto
from crackdist.imaging.raster import Raster, damaged, rgb_from_unprinted, several_pictures, upright_size_wh
from crackdist.imaging.thermal import names_thermal_band

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

Page = Any  # tifffile.TiffPage

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_LONGEST_CODED_ZEROS = 256  # PackBits can end in 128
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)

# tifffile logs every odd tag; what matters is raised.
tifffile.logger().addHandler(logging.NullHandler())


def holds_sensor_data(data: bytes) -> bool:
    """Most RAW formats are TIFF files whose first page is a thumbnail."""
    return data[8:10] == b"CR" or is_sensor_data(_pages(data))


def is_sensor_data(pages: list[Page]) -> bool:
    return any(page.is_dng or page.photometric in _SENSOR_DATA for page in pages) or (
        all(page.is_reduced for page in pages) and "Make" in pages[0].tags
    )


def require_intact(data: bytes) -> None:
    """Decoders fill in strips that are missing, and paint over damage in JPEG ones."""
    for page in _pages(data):
        for start, size in zip(page.dataoffsets, page.databytecounts, strict=False):
            if start + size > len(data):
                raise damaged("its end is missing")
            require_intact_segment(page, memoryview(data)[start : start + size])


def require_intact_segment(page: Page, data: bytes | memoryview) -> None:
    if data and page.compression in (COMPRESSION.JPEG, COMPRESSION.JPEG_LOSSY) and not page.is_reduced:
        jpeg.require_intact(page.jpegtables[:-2] + data[2:] if page.jpegtables else bytes(data))


def read_size_wh(data: bytes) -> tuple[int, int]:
    page = picture_page(_pages(data))
    return upright_size_wh(page.imagewidth, page.imagelength, orientation(page))


def read_raster(data: bytes) -> Raster:
    require_intact(data)
    pages = _pages(data)
    page = picture_page(pages)
    refuse_unwritten(page)
    _refuse_zero_tail(data, page)
    raster = as_raster(page, _read_channels(page), no_data_value(page))
    if raster.alpha is None and (masks := masks_of(page, pages)):
        raster.alpha = masks[0].asarray(maxworkers=1).view(np.uint8)
    raster.metadata = _read_metadata(data, page)
    raster.is_thermal = is_thermal(page)
    return raster


def refuse_unwritten(page: Page) -> None:
    """GDAL leaves out empty tiles; elsewhere, writing was cut short."""
    if not all(page.databytecounts) and not has_grid(page):
        raise damaged("parts of the picture were never written")


def no_data_value(page: Page) -> float | None:
    value = page.tags.valueof("GDAL_NODATA", None if all(page.databytecounts) else 0)
    return None if value is None else float(value)


def masks_of(page: Page, pages: list[Page]) -> list[Page]:
    return [other for other in pages if other.is_mask and _area(other) == _area(page)]


def is_thermal(page: Page) -> bool:
    texts = (page.tags.valueof(tag, b"") for tag in ("XMP", "GDAL_METADATA"))
    return any(names_thermal_band(text if isinstance(text, bytes) else str(text).encode()) for text in texts)


def _refuse_zero_tail(data: bytes, page: Page) -> None:
    cut = zero_tails.tail_start(data)
    for start, size in zip(page.dataoffsets, page.databytecounts, strict=False):
        if start + size <= cut:
            continue
        if page.compression == COMPRESSION.NONE:
            if start < cut and page.bitspersample in (8, 16, 32):
                samples = page.samplesperpixel if page.planarconfig == PLANARCONFIG.CONTIG else 1
                row_bytes = (page.tilewidth or page.imagewidth) * samples * page.bitspersample // 8
                zero_tails.refuse_broken_row(data, start, row_bytes)
        elif page.compression == COMPRESSION.WEBP:
            zero_tails.refuse_unread_webp_tail(data[start : start + size])
        elif page.compression != COMPRESSION.LERC and start + size - max(cut, start) > _LONGEST_CODED_ZEROS:
            raise zero_tails.zero_tail()


def _pages(data: bytes) -> list[Page]:
    return read_pages(io.BytesIO(data))


def read_pages(file: BinaryIO) -> list[Page]:
    pages: list[Page] = list(tifffile.TiffFile(file).pages)
    if not pages:
        raise damaged("its table of contents is missing")
    return pages + [child for page in pages for child in page.pages or ()]


def _area(page: Page) -> int:
    return page.imagewidth * page.imagelength


def picture_page(pages: list[Page]) -> Page:
    """The largest page: the others are its thumbnails, pyramid levels or masks."""
    pictures = [page for page in pages if not page.is_mask]
    largest = max(pictures, key=_area)
    count = sum(not page.is_reduced and _area(page) > _area(largest) / 2 for page in pictures)
    if max(count, largest.imagedepth) > 1:
        raise several_pictures(max(count, largest.imagedepth))
    return largest


def has_grid(page: Page) -> bool:
    return "ModelPixelScaleTag" in page.tags or "ModelTransformationTag" in page.tags


def orientation(page: Page) -> int:
    """GIS programs ignore the tag, and a GeoTIFF's grid refers to the stored pixels."""
    return 1 if has_grid(page) else as_orientation(page.tags.valueof("Orientation"))


@contextmanager
def refusing_padding() -> Iterator[None]:
    def refuse_padding(record: logging.LogRecord) -> bool:
        """tifffile fills up a strip or tile that decodes too short, and only logs it."""
        if record.thread == reader and record.getMessage().endswith("padded"):
            raise damaged("a part of the picture decodes too short")
        return True

    reader = threading.get_ident()
    tifffile.logger().addFilter(refuse_padding)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(refuse_padding)


def _read_channels(page: Page) -> np.ndarray:
    """(H, W, C), whether the file interleaves its channels or not."""
    with refusing_padding():
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate, H, W, interleaved)
    channels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    return channels.view(np.uint8) if channels.dtype == bool else channels


def as_raster(page: Page, channels: np.ndarray, no_data: float | None) -> Raster:
    kinds = [None] * (channels.shape[2] - len(page.extrasamples)) + list(page.extrasamples)
    alphas = [at for at, kind in enumerate(kinds) if kind in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)]
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8  # 5-6-5 is unpacked to 8
    raster = Raster(channels[..., :3] if len(kinds) - len(alphas) >= 3 else channels[..., 0])
    raster.alpha = channels[..., alphas[0]] if alphas else None
    raster.bits = bits if bits % 8 else None
    raster.no_data, raster.lossy = no_data, page.compression in _JPEG
    if page.photometric == PHOTOMETRIC.PALETTE:
        raster.palette = to_8_bits(page.colormap.T)
    elif page.photometric in _GREY and bits <= 8 and raster.samples.ndim == 2 and channels.dtype == np.uint8:
        levels = np.linspace(0, 255, 2**bits).round().astype(np.uint8)
        levels = levels[::-1] if page.photometric == PHOTOMETRIC.MINISWHITE else levels
        raster.palette = np.repeat(levels[:, None], 3, axis=1)
    elif page.photometric == PHOTOMETRIC.MINISWHITE and channels.dtype.kind == "u":
        raster.samples = (2**bits - 1) - raster.samples
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        raster.samples, raster.bits = rgb_from_unprinted(~to_8_bits(channels[..., :4], bits)), None
    elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        raster.samples = cv2.cvtColor(channels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    elif page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        space = getattr(page.photometric, "name", page.photometric)
        raise UnreadablePhoto(f"uses the colour space {space}, which is not supported. Save it as RGB.")
    return raster


def _read_metadata(data: bytes, page: Page) -> PhotoMetadata:
    metadata = replace(read_exif(data), orientation=orientation(page))
    if not has_grid(page):
        return metadata
    from crackdist.imaging.georeference import read_georeference

    return replace(metadata, grid=read_georeference(data))
