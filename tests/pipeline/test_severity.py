from dataclasses import replace

import numpy as np
import pytest

from crackdist.errors import InputError
from crackdist.measure.cracks import Branch, Crack, MeasureSettings, measure_cracks
from crackdist.pipeline.severity import DEFAULT_SCHEME, grade, grade_photo, parse_scheme

MM_PER_PX = 0.1


def crack(width_mm, **changes):
    width_px = width_mm / MM_PER_PX
    plain = Crack(
        [],
        100,
        width_px,
        width_px,
        width_px,
        100 * width_px,
        0,
        "single",
        0.9,
        False,
        "profile",
        1,
        (0, 0, 1, 1),
        (0, 0),
        90,
    )
    return replace(plain, **changes)


def bound(width_mm):
    return crack(width_mm, width_source="mask", measured_share=0)


@pytest.mark.parametrize(
    ("scheme", "widths_mm"),
    [
        ("aashto-reinforced", [0.30, 0.31, 1.27, 1.28]),
        ("aashto-prestressed", [0.10, 0.11, 0.23, 0.24]),
        ("ltpp-asphalt", [6, 6.1, 19, 19.1]),
        ("0.2,0.5", [0.2, 0.21, 0.5, 0.51]),
    ],
)
def test_each_limit_belongs_to_the_milder_grade(scheme, widths_mm):
    grades = [grade(crack(width_mm), MM_PER_PX, parse_scheme(scheme)) for width_mm in widths_mm]
    assert [each.name for each in grades] == ["low", "moderate", "moderate", "severe"]
    assert 0 < grades[0].rank < grades[1].rank < grades[2].rank < grades[3].rank


@pytest.mark.parametrize(
    ("scheme", "name"),
    [("aashto-reinforced", "severe"), ("ltpp-asphalt", "low"), ("6,19", "moderate"), ("max:6,19", "severe")],
)
def test_each_scheme_reads_its_own_statistic(scheme, name):
    uneven = crack(0.2, p95_width_px=100, max_width_px=300)
    assert grade(uneven, MM_PER_PX, parse_scheme(scheme)).name == name


@pytest.mark.parametrize("cause", [{"below_resolution": True}, {"width_source": "mask"}])
def test_an_upper_bound_is_low_or_undetermined_and_ranks_by_the_bound(cause):
    for width_mm, name in [(0.25, "low"), (0.5, "undetermined"), (3, "undetermined")]:
        certain = grade(crack(width_mm), MM_PER_PX, DEFAULT_SCHEME)
        assert grade(crack(width_mm, **cause), MM_PER_PX, DEFAULT_SCHEME) == (
            name,
            certain.rank,
            certain.name,
        )


@pytest.mark.parametrize(("share", "name"), [(0.1, "undetermined"), (0.5, "low")])
def test_a_glimpse_of_a_crack_does_not_clear_the_rest_of_it(share, name):
    measured = np.arange(100) < 100 * share
    branch = Branch(np.arange(100.0), np.zeros(100), np.where(measured, 2.8, 15), measured)
    mixed = crack(0.28, branches=[branch], width_source="mixed", measured_share=share)
    assert grade(mixed, MM_PER_PX, DEFAULT_SCHEME).name == name


@pytest.mark.parametrize(
    ("cracks", "name"),
    [
        ([], "none"),
        ([crack(0.1), bound(0.2)], "low"),
        ([crack(0.1), crack(2), crack(0.5)], "severe"),
        ([crack(0.1), bound(0.5)], "undetermined"),
        ([crack(0.5), bound(1)], "moderate"),
        ([crack(0.5), bound(2)], "undetermined"),
        ([crack(1.5), bound(9)], "severe"),
    ],
)
def test_a_photo_is_undetermined_only_where_a_bound_could_make_it_worse(cracks, name):
    grades = [grade(each, MM_PER_PX, DEFAULT_SCHEME) for each in cracks]
    assert grade_photo(grades)[:2] == (name, max((each.rank for each in grades), default=0))


def test_a_supplied_centre_line_on_a_light_crack_bounds_nothing():
    rgb, mask = np.full((80, 300, 3), 150, np.uint8), np.zeros((80, 300), bool)
    rgb[30:50, 20:280], mask[40, 20:280] = 220, True  # 2 mm wide, and filled with lime
    (traced,) = measure_cracks(rgb, mask, MeasureSettings()).cracks
    assert grade(traced, MM_PER_PX, DEFAULT_SCHEME).name == "undetermined"
    for width_mm, name in ((0.5, "undetermined"), (2, "severe")):
        grades = [grade(each, MM_PER_PX, DEFAULT_SCHEME) for each in (traced, crack(width_mm))]
        assert grade_photo(grades).name == name


def test_without_a_scale_there_is_no_grade():
    assert grade(crack(5), None, DEFAULT_SCHEME) is None


@pytest.mark.parametrize(
    "text", ["0.2,0.5", " 0.2, 0.5 ", "0,2;0,5", "0,2 0,5", ".2/.5", "P95: 0.2 mm, 0.5mm"]
)
def test_limits_as_people_type_them(text):
    assert parse_scheme(text) == parse_scheme("p95:0.2,0.5")
    assert parse_scheme(text).limits_mm == (0.2, 0.5)


def test_names_in_any_case():
    assert parse_scheme("AASHTO Reinforced") == parse_scheme("aashto_reinforced") == DEFAULT_SCHEME


@pytest.mark.parametrize(
    "text", ["", "aashto", "0.3", "0,3", "0,2,0,5", "0.5,0.2", "-1,2", "nan,inf", "median:1,2", "1..2,3"]
)
def test_other_text_is_refused_with_advice(text):
    with pytest.raises(InputError, match=r"two (limits|widths) in mm"):
        parse_scheme(text)
