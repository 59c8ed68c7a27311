import io
import struct
import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest
import tifffile
from PIL import Image

from crackdist.imaging.decode import (
    MissingDecoder,
    UnreadablePhoto,
    decode_photo,
    is_photo_name,
    read_size_wh,
)
from tests.support.image_files import STORED, exif_block, grainy_picture, pillow_file, png16_file, tiff_file

RGB = grainy_picture()

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF data")


def twelve_bit(rgb):
    return np.round(rgb * (4095 / 255)).astype(np.uint16)


def opaque(rgb):
    return np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])


def with_thumbnail_first(rgb):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(rgb[::4, ::4].copy(), subfiletype=1)
        writer.write(rgb)
    return file.getvalue()


LOSSLESS_FORMS = {
    "png": lambda rgb: pillow_file(rgb, "PNG"),
    "png alpha": lambda rgb: pillow_file(rgb, "PNG", "RGBA"),
    "png 16 stretched": lambda rgb: png16_file(rgb.astype(np.uint16) * 257),
    "png 16 shifted": lambda rgb: png16_file(rgb.astype(np.uint16) << 8),
    "bmp": lambda rgb: pillow_file(rgb, "BMP"),
    "bmp 32": lambda rgb: pillow_file(rgb, "BMP", "RGBA"),
    "ppm": lambda rgb: pillow_file(rgb, "PPM"),
    "webp": lambda rgb: pillow_file(rgb, "WEBP", lossless=True),
    "tiff tiled": lambda rgb: tiff_file(rgb, tile=(16, 16), compression="lzw"),
    "tiff planar": lambda rgb: tiff_file(np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig="separate"),
    "tiff big": lambda rgb: tiff_file(rgb.astype(np.uint16) * 257, bigtiff=True, byteorder=">"),
    "tiff alpha": lambda rgb: tiff_file(opaque(rgb), extrasamples=["unassalpha"]),
    "tiff cmyk": lambda rgb: pillow_file(rgb, "TIFF", "CMYK"),
    "tiff 12": lambda rgb: tiff_file(twelve_bit(rgb), bitspersample=12),
    "tiff 12 shifted": lambda rgb: tiff_file(rgb.astype(np.uint16) << 4, bitspersample=12),
    "tiff float": lambda rgb: tiff_file(rgb.astype(np.float32) / 255, photometric="rgb"),
    "tiff thumbnail first": with_thumbnail_first,
}


@pytest.mark.parametrize("form", LOSSLESS_FORMS)
@pytest.mark.parametrize("rgb", [RGB, RGB // 8, RGB[:1, :1]], ids=["normal", "dark", "one pixel"])
def test_every_lossless_form_gives_the_same_pixels_whatever_its_name(form, rgb):
    data = LOSSLESS_FORMS[form](rgb)
    photo = decode_photo(data, "misnamed.jpg")
    assert np.array_equal(photo.rgb, rgb)
    assert photo.rgb.dtype == np.uint8 and photo.rgb.flags.c_contiguous and photo.valid is None
    assert read_size_wh(data, "misnamed.jpg") == photo.size_wh


@pytest.mark.parametrize(
    "save",
    [
        lambda grey: pillow_file(grey, "PNG"),
        lambda grey: pillow_file(grey, "PNG", "LA"),
        lambda grey: pillow_file(grey, "PNG", "P"),
        lambda grey: pillow_file(grey, "TIFF", "P"),
        lambda grey: pillow_file(grey, "BMP"),
        lambda grey: png16_file(grey.astype(np.uint16) * 257),
        lambda grey: tiff_file(grey),
        lambda grey: tiff_file(~grey, photometric="miniswhite"),
        lambda grey: tiff_file(~(grey.astype(np.uint16) * 257), photometric="miniswhite"),
    ],
)
def test_grey_forms(save):
    grey = RGB[..., 0]
    assert np.array_equal(decode_photo(save(grey), "a.png").rgb, np.dstack([grey] * 3))


def test_twelve_bits_in_a_sixteen_bit_file_are_not_black_even_with_a_hot_pixel():
    samples = twelve_bit(RGB)
    samples[0, 0] = 65535
    assert np.array_equal(decode_photo(png16_file(samples), "a.png").rgb[1:], RGB[1:])


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_all_eight_orientations(format, orientation):
    options = {"JPEG": {"quality": 100, "subsampling": 0}, "WEBP": {"lossless": True}}.get(format, {})
    data = pillow_file(STORED[orientation](RGB), format, exif=exif_block(Orientation=orientation), **options)
    assert read_size_wh(data, "a") == (96, 64)
    assert np.abs(decode_photo(data, "a").rgb.astype(int) - RGB).max() <= (4 if format == "JPEG" else 0)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_time_and_position(format):
    gps = {1: "S", 2: (33.0, 51.0, 36.0), 3: "W", 4: (70.0, 39.0, 0.0)}
    data = pillow_file(RGB, format, exif=exif_block(gps, DateTimeOriginal="2024:02:29 13:05:59"))
    metadata = decode_photo(data, "a").metadata
    assert metadata.taken_at == datetime(2024, 2, 29, 13, 5, 59)
    assert (metadata.latitude, metadata.longitude) == pytest.approx((-33.86, -70.65))


@pytest.mark.parametrize(
    "exif",
    [
        exif_block({1: "N", 2: (0.0,) * 3, 3: "E", 4: (0.0,) * 3}, DateTimeOriginal="0000:00:00 00:00:00"),
        exif_block({1: "N", 2: (5.0, 0.0, 0.0), 3: "E", 4: (5.0, 0.0, 0.0), 9: "V"}, Orientation=0),
        exif_block({2: (5.0, 0.0, 0.0), 4: (5.0, 0.0, 0.0)}, DateTimeOriginal="    :  :     :  :  "),
        b"Exif\0\0II*\0\xff\xff\xff\x7f broken",
    ],
)
def test_unset_or_broken_exif_gives_no_facts_and_no_failure(exif):
    photo = decode_photo(pillow_file(RGB, "JPEG", exif=exif), "a.jpg")
    assert photo.size_wh == (96, 64)
    assert photo.metadata.taken_at is photo.metadata.latitude is photo.metadata.longitude is None


@pytest.mark.parametrize("form", LOSSLESS_FORMS)
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.95])
def test_a_truncated_file_fails(form, kept):
    data = LOSSLESS_FORMS[form](RGB)
    with pytest.raises(UnreadablePhoto, match=r"^a\.tif is truncated or corrupt"):
        decode_photo(data[: int(len(data) * kept)], "a.tif")


@pytest.mark.parametrize(
    "data",
    [
        pillow_file(RGB, "PNG"),
        pillow_file(RGB, "PNG", "P"),
        tiff_file(RGB, compression="zlib"),
        tiff_file(RGB, compression="lzw"),
        tiff_file(RGB, compression="jpeg"),
    ],
    ids=["png", "palette", "deflate", "lzw", "jpeg in tiff"],
)
def test_a_wiped_sector_fails(data):
    decode_photo(data, "a")
    middle = len(data) // 2
    with pytest.raises(UnreadablePhoto, match="corrupt"):
        decode_photo(data[:middle] + bytes(512) + data[middle + 512 :], "a")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"<html>Access denied</html>", "not an image"),
        (tiff_file(np.stack([RGB, RGB])), "holds 2 pictures"),
        (pillow_file(RGB, "PNG", save_all=True, append_images=[Image.fromarray(~RGB)]), "holds 2 pictures"),
        (tiff_file(np.linspace(-30, 80, 64, dtype=np.float32).reshape(8, 8)), "not a photo"),
    ],
    ids=range(5),
)
def test_other_failures_name_their_cause(data, cause):
    with pytest.raises(UnreadablePhoto, match=cause):
        decode_photo(data, "a.jpg")


def claiming_size(format, side):
    data = bytearray(pillow_file(RGB, format))
    if format == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    elif format == "TIFF":
        tags = tifffile.TiffFile(io.BytesIO(data)).pages[0].tags
        for name in ("ImageWidth", "ImageLength"):
            struct.pack_into("<H", data, tags[name].valueoffset, side)
    else:
        struct.pack_into(">II" if format == "PNG" else "<II", data, 16 if format == "PNG" else 18, side, side)
    return bytes(data)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "TIFF"])
def test_the_size_limit_is_500_megapixels_by_the_header(format):
    assert read_size_wh(claiming_size(format, 22_000), "a") == (22_000, 22_000)
    for read in (read_size_wh, decode_photo):
        with pytest.raises(UnreadablePhoto, match="over the limit of 500 MP"):
            read(claiming_size(format, 23_000), "a")


@pytest.mark.parametrize(
    ("library", "data"), [("pillow_heif", b"\0\0\0\x18ftypheic"), ("rawpy", b"FUJIFILMCCD-RAW")]
)
def test_a_missing_decoder_says_what_to_install(monkeypatch, library, data):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MissingDecoder, match=f"pip install {library.replace('_', '-')}"):
        decode_photo(data, "a")


def test_running_out_of_memory_is_not_blamed_on_the_photo(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("simplejpeg.decode_jpeg", exhausted)
    with pytest.raises(MemoryError):
        decode_photo(pillow_file(RGB, "JPEG"), "a.jpg")


def test_photo_names():
    assert all(map(is_photo_name, ["a.JPG", "é [1]/b.Tiff", "c.NEF", "d.heic", "e.png.webp"]))
    assert not any(map(is_photo_name, ["a.jpg.xmp", "jpg", "b.mp4", "c.tif.aux.xml"]))


def test_a_jpeg_loads_no_other_decoder():
    script = (
        "import sys; import crackdist.masks.files, crackdist.scale.sources;"
        "from crackdist.imaging import decode;"
        "decode.decode_photo(sys.stdin.buffer.read(), 'a.jpg');"
        "print(sys.modules.keys() & {'tifffile', 'rawpy', 'rasterio', 'pyproj', 'pillow_heif'})"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=pillow_file(RGB, "JPEG"))
    assert output.strip() == b"set()"
