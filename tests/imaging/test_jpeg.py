import io

import numpy as np
import pytest
from PIL import Image

from crackdist.imaging.decode import UnreadablePhoto, decode_photo
from tests.support.image_files import grainy_picture, pillow_file

RGB = grainy_picture(320, 240)
BASELINE = pillow_file(RGB, "JPEG", quality=90)
PROGRESSIVE = pillow_file(RGB, "JPEG", quality=90, progressive=True)
KINDS = {
    "baseline": BASELINE,
    "progressive": PROGRESSIVE,
    "optimised": pillow_file(RGB, "JPEG", quality=90, optimize=True),
    "restarts": pillow_file(RGB, "JPEG", restart_marker_rows=1),
    "grey": pillow_file(RGB, "JPEG", "L"),
    "cmyk": pillow_file(RGB, "JPEG", "CMYK"),
}
QUIRKS = {
    "trailing bytes": lambda data: data + bytes(300) + b"SEFT",
    "second picture": lambda data: data + pillow_file(RGB[:50, :30], "JPEG"),
    "motion photo": lambda data: data + b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(5000),
    "stray bytes": lambda data: data.replace(b"\xff\xdb", b"\x00\x17junk\xff\xdb", 1),
    "fill bytes": lambda data: data.replace(b"\xff\xda", b"\xff\xff\xff\xda", 1),
    "padded scan": lambda data: data[:-2] + bytes(700) + data[-2:],
    "unknown JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\3"),
    "broken colour profile": lambda data: data[:2] + b"\xff\xe2\0\x14ICC_PROFILE\0\5\2junk" + data[2:],
}
BASELINE_QUIRKS = {
    "no end marker": lambda data: data[:-2],
    "flushed bytes": lambda data: data[:-2] + b"\x12\x34\x56\x78\x9a\xbc\xde\x11" + data[-2:],
    "zero scan parameters": lambda data: data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1),
}


def pixels(data):
    return decode_photo(data, "a.jpg").rgb


@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_pillow(kind):
    expected = np.asarray(Image.open(io.BytesIO(KINDS[kind])).convert("RGB"))
    assert np.abs(pixels(KINDS[kind]).astype(int) - expected).max() <= 1


@pytest.mark.parametrize(
    ("sound", "quirk"),
    [(kind, quirk) for kind in ("baseline", "progressive") for quirk in QUIRKS]
    + [("baseline", quirk) for quirk in BASELINE_QUIRKS],
)
def test_a_harmless_quirk_changes_nothing_and_hides_no_damage(sound, quirk):
    sound, add_quirk = KINDS[sound], (QUIRKS | BASELINE_QUIRKS)[quirk]
    assert add_quirk(sound) != sound
    assert np.array_equal(pixels(add_quirk(sound)), pixels(sound))
    with pytest.raises(UnreadablePhoto):
        pixels(add_quirk(sound[:-5000] + sound[-2:]))


@pytest.mark.parametrize("kind", KINDS)
def test_truncation_fails_however_the_file_then_ends(kind):
    data = KINDS[kind]
    for cut in np.random.default_rng(1).integers(3, len(data) - 20, 8):
        for ending in (b"", bytes(len(data) - cut), bytes(len(data) - cut) + b"\xff\xd9"):
            with pytest.raises(UnreadablePhoto, match="truncated or corrupt"):
                pixels(data[:cut] + ending)


def test_a_progressive_file_cut_between_scans_fails():
    with pytest.raises(UnreadablePhoto, match="end is missing"):
        pixels(PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xc4")])


@pytest.mark.parametrize("kind", KINDS)
def test_a_wiped_sector_fails_wherever_it_falls(kind):
    data = KINDS[kind]
    for start in np.random.default_rng(2).integers(700, len(data) - 600, 25):
        with pytest.raises(UnreadablePhoto):
            pixels(data[:start] + bytes(512) + data[start + 512 :])


def test_zeros_that_encode_a_flat_area_are_sound():
    rgb = np.full((800, 800, 3), 255, np.uint8)
    rgb[-16:, -16:] = RGB[:16, :16]
    data = pillow_file(rgb, "JPEG", optimize=True)
    assert bytes(512) in data
    assert (pixels(data)[:700] == 255).all()
