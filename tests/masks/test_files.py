import io

import cv2
import numpy as np
import pytest
from PIL import Image

from crackdist.errors import InputError
from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.masks.files import BlankMask, UnreadableMask, decode_mask, encode_mask
from tests.support.image_files import STORED, exif_block, pillow_file, png16_file, tiff_file

SIZE_WH = (160, 120)


def line(points, width=5):
    return cv2.polylines(np.zeros((120, 160), np.uint8), [np.array(points)], False, 1, width) > 0


CRACK = line([(10, 10), (50, 40), (140, 30)])
SPALL = line([(20, 100), (120, 80)], 9)
WHITE = CRACK * np.uint8(255)
SOFT = cv2.GaussianBlur(WHITE, (0, 0), 0.8)
CLASSES = (CRACK * 2 + SPALL).astype(np.uint8)
COLOURS = np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0)], np.uint8)


def coloured(mask, colour, paper=(0, 0, 0)):
    return np.where(mask[..., None], colour, paper).astype(np.uint8)


def palette_file(indices, colours, format="PNG"):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return pillow_file(image, format)


def read(data, crack_value=None, **options):
    return decode_mask(data, "m.png", SIZE_WH, crack_value, **options)


def overlap(mask, truth=CRACK):
    return (mask & truth).sum() / (mask | truth).sum()


EXACT = {
    "0/255": pillow_file(WHITE, "PNG"),
    "0/1": pillow_file(CRACK.astype(np.uint8), "PNG"),
    "1/2": pillow_file(CRACK + np.uint8(1), "PNG"),
    "1 bit": pillow_file(CRACK, "PNG"),
    "1 bit bmp": pillow_file(CRACK, "BMP"),
    "fax tiff": pillow_file(CRACK, "TIFF", compression="group4"),
    "bmp": pillow_file(WHITE, "BMP"),
    "gif": pillow_file(WHITE, "GIF"),
    "16 bits": png16_file(CRACK * np.uint16(65535)),
    "16 bits 0/1": png16_file(CRACK.astype(np.uint16)),
    "float": tiff_file(CRACK.astype(np.float32)),
    "int32": tiff_file(CRACK.astype(np.int32)),
    "palette": palette_file(CRACK, [(0, 0, 0), (128, 0, 0)]),
    "palette, white first": palette_file(~CRACK, [(255, 255, 255), (0, 0, 0)]),
    "palette tiff": palette_file(CRACK, [(68, 1, 84), (253, 231, 36)], "TIFF"),
    "rgb": pillow_file(WHITE, "PNG", "RGB"),
    "blue": pillow_file(coloured(CRACK, (0, 0, 255)), "PNG"),
    "red on white": pillow_file(coloured(CRACK, (255, 0, 0), (255, 255, 255)), "PNG"),
    "black on white": pillow_file(~WHITE, "PNG"),
    "opaque alpha": pillow_file(WHITE, "PNG", "RGBA"),
    "black strokes on a layer": pillow_file(coloured(CRACK, (0, 0, 0, 255), (0, 0, 0, 0)), "PNG"),
    "faint strokes on a layer": pillow_file(coloured(CRACK, (255, 0, 0, 90), (255, 255, 255, 0)), "PNG"),
    "alpha alone": pillow_file(coloured(CRACK, (255, 255, 255, 255), (255, 255, 255, 0)), "PNG"),
    "transparent part": pillow_file(
        np.dstack([WHITE | SPALL * np.uint8(255), ~SPALL * np.uint8(255)]), "PNG"
    ),
    "two whites": pillow_file(WHITE - (CRACK & (np.arange(160) > 80)), "PNG"),
}
NEAR = {
    "jpeg": pillow_file(WHITE, "JPEG", quality=60),
    "jpeg black on white": pillow_file(~WHITE, "JPEG"),
    "jpeg red": pillow_file(coloured(CRACK, (255, 0, 0)), "JPEG"),
    "jpeg maroon": pillow_file(coloured(CRACK, (128, 0, 0)), "JPEG", quality=90),
    "webp": pillow_file(WHITE, "WEBP"),
    "soft": pillow_file(SOFT, "PNG"),
    "soft black on white": pillow_file(~SOFT, "PNG"),
    "soft red": pillow_file(np.dstack([SOFT, SOFT * 0, SOFT * 0]), "PNG"),
    "soft 16 bits": png16_file(SOFT * np.uint16(257)),
    "probability": tiff_file(SOFT / np.float32(255)),
    "half size": pillow_file(cv2.resize(WHITE, (80, 60), interpolation=cv2.INTER_AREA), "PNG"),
}


@pytest.mark.parametrize("form", EXACT)
def test_two_valued_masks_are_read_exactly(form):
    assert np.array_equal(read(EXACT[form]), CRACK)


@pytest.mark.parametrize("form", NEAR)
def test_soft_masks_keep_their_width(form):
    assert overlap(read(NEAR[form])) > (0.8 if form == "half size" else 0.93)


def test_a_hairline_survives_jpeg():
    hairline = line([(10, 10), (140, 70)], 1)
    assert overlap(read(pillow_file(hairline * np.uint8(255), "JPEG")), hairline) > 0.98


@pytest.mark.parametrize(
    ("data", "crack_value"),
    [
        (pillow_file(CLASSES, "PNG"), "2"),
        (pillow_file(np.where(SPALL, 255, CRACK).astype(np.uint8), "PNG"), "1"),
        (pillow_file(np.array([0, 255, 128], np.uint8)[CLASSES], "PNG"), "128"),
        (pillow_file(np.array([0, 255, 128], np.uint8)[CLASSES], "JPEG", quality=95), "128"),
        (png16_file(CLASSES * np.uint16(500)), "1000"),
        (palette_file(CLASSES, COLOURS), "2"),
        (palette_file(CLASSES, COLOURS), "red"),
        (pillow_file(COLOURS[CLASSES], "PNG"), "255, 0, 0"),
        (pillow_file(COLOURS[CLASSES], "JPEG", quality=95), "#FF0000"),
        (pillow_file(cv2.GaussianBlur(COLOURS[CLASSES], (0, 0), 0.5), "PNG"), "red"),
    ],
    ids=range(10),
)
def test_several_classes_need_the_crack_named(data, crack_value):
    with pytest.raises(UnreadableMask, match=r"m\.png has several classes .* --crack-value"):
        read(data)
    assert overlap(read(data, crack_value)) > 0.85


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_mask_without_the_named_class_is_empty(format):
    assert not read(pillow_file(coloured(SPALL, (0, 255, 0)), format), "red").any()


@pytest.mark.parametrize(
    ("form", "crack_value"),
    [("1 bit", "1"), ("1 bit", "255"), ("0/255", "white"), ("rgb", "255"), ("jpeg", "255"), ("soft", "255")],
)
def test_naming_the_only_class_changes_nothing(form, crack_value):
    data = (EXACT | NEAR)[form]
    assert np.array_equal(read(data, crack_value), read(data))


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_all_black_is_empty_and_all_white_is_ambiguous(format):
    assert not read(pillow_file(WHITE * 0, format)).any()
    white = pillow_file(WHITE | 255, format)
    with pytest.raises(BlankMask, match="all crack or a blank page"):
        read(white)
    assert read(white, "255").all() and not read(white, "0").any()


def test_an_untouched_layer_is_empty():
    assert not read(pillow_file(np.zeros((120, 160, 4), np.uint8), "PNG")).any()


def test_white_stays_crack_when_it_is_a_modest_majority():
    mask = np.random.default_rng(0).random((120, 160)) < 0.6
    assert np.array_equal(read(encode_mask(mask)), mask)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pillow_file(WHITE[:100], "PNG"), "is 160×100, but its photo is 160×120"),
        (pillow_file(WHITE.T, "PNG"), "Save it upright"),
        (pillow_file(CRACK.astype(np.uint8) * 3, "JPEG", quality=100), "faint"),
        (
            pillow_file(np.random.default_rng(0).integers(90, 170, (120, 160), np.uint8), "PNG"),
            "like a photo",
        ),
    ],
    ids=range(4),
)
def test_unusable_masks_name_the_cause(data, cause):
    with pytest.raises(UnreadableMask, match=cause):
        read(data)


def test_a_meaningless_crack_value_is_refused():
    with pytest.raises(InputError, match="neither a level"):
        read(EXACT["0/1"], "crack")


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("drawn_upright", [True, False])
@pytest.mark.parametrize("tagged", [True, False])
def test_any_disagreement_about_exif_is_settled(orientation, drawn_upright, tagged):
    photo = Photo(coloured(CRACK, (90,) * 3, (150,) * 3), metadata=PhotoMetadata(orientation=orientation))
    exif = exif_block(Orientation=orientation if tagged else 1)
    data = pillow_file(WHITE if drawn_upright else STORED[orientation](WHITE), "PNG", exif=exif)
    assert np.array_equal(read(data, photo=photo), CRACK)


def test_saved_masks_are_0_and_255_to_other_programs():
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(encode_mask(CRACK)))), WHITE)
