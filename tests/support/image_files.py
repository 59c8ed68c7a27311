"""Small pictures, and the files that cameras and editors would make of them."""

import io

import cv2
import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

# What a camera stores, given the upright picture and the EXIF orientation that it writes.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def grainy_picture(width=96, height=64, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    return cv2.GaussianBlur(noise, (0, 0), 0.7)


def pillow_file(pixels, format, mode=None, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.ascontiguousarray(pixels))
    file = io.BytesIO()
    (image.convert(mode) if mode else image).save(file, format, **options)
    return file.getvalue()


def tiff_file(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, metadata=None, **options)
    return file.getvalue()


def png16_file(rgb):
    return cv2.imencode(".png", rgb[..., ::-1] if rgb.ndim == 3 else rgb)[1].tobytes()


def geotiff_file(pixels, crs, transform, mask=None, **options):
    import rasterio

    height, width, count = pixels.shape
    profile = {"width": width, "height": height, "count": count, "dtype": pixels.dtype, "crs": crs}
    with rasterio.MemoryFile() as file:
        with file.open(
            driver="GTiff", transform=rasterio.Affine(*transform), **profile, **options
        ) as dataset:
            dataset.write(np.moveaxis(pixels, 2, 0))
            if mask is not None:
                dataset.write_mask(mask)
        return file.read()


def exif_block(gps=None, **tags):
    exif = Image.Exif()
    for name, value in tags.items():
        (exif if name in ("Orientation", "Software", "Make", "Model") else exif.get_ifd(IFD.Exif))[
            Base[name]
        ] = value
    if gps:
        exif[IFD.GPSInfo] = gps
    return exif.tobytes()
