import unicodedata

import pytest

from crackdist.errors import InputError
from crackdist.scale.sources import ScaleSettings
from crackdist.scale.table_photos import read_scale_table

BRIDGE = unicodedata.normalize("NFD", "Brücke/b 1.JPG")  # as macOS lists it
PHOTOS = ["a.jpg", BRIDGE, "east/DJI_1.JPG", "west/DJI_1.JPG"]
EXPECTED = {"a.jpg": ScaleSettings(mm_per_px=0.25), BRIDGE: ScaleSettings(distance_m=1.5)}


def read(text, encoding="utf-8"):
    return read_scale_table(text.encode(encoding), "scales.csv", PHOTOS, source="/surveys/May")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "path,mm_per_px,distance_m\na.jpg,0.25,\nBrücke/b 1.JPG,,1.5",
        "Path;MM_PER_PX;Distance (m)\r\n\r\nA.JPG;0,25;\r\n;;\r\nbrücke\\B 1.jpg;;1,500\r\n",
        "Bridge 7, May\n\nFile name, mm/px, distance_m, Notes\n"
        './a.jpg, "0,25", -, "wet,\ndark"\nb 1,n/a,1.5 m,\n',
        "sep=;\nname;path;mm per pixel;distance_m;GSD (cm)\nx;May/a.jpg;2,5E-01;;0,025\n"
        "y;D:\\May\\Brücke\\b 1.JPG;;1.5",
        "\tphoto\tmm_per_px\tdistance_m\r\ta.jpg\t.25\r\ta.jpg\t0.250\r\tBrücke/b 1\t\t1.5\r"
        "\teast/DJI_1.JPG\r",
    ],
    ids=range(5),
)
def test_spreadsheet_spellings_give_the_same_table(text, encoding):
    table = read(text, encoding)
    assert table.by_photo == EXPECTED and table.unmatched_rows == []
    assert "east/DJI_1.JPG" not in table.by_photo


def test_the_closest_row_names_the_element_with_or_without_a_scale():
    table = read("path;Element;mm/px\n*;Deck;\neast/;=Pier 1;0,5\nmistyped.jpg;Pier 2;")
    assert table.elements == dict.fromkeys(PHOTOS, "Deck") | {"east/DJI_1.JPG": "=Pier 1"}
    assert table.by_photo == {"east/DJI_1.JPG": ScaleSettings(mm_per_px=0.5)}
    assert (table.unmatched_rows, table.never_matched) == (["mistyped.jpg"], [])
    with pytest.raises(InputError, match=r"line 3: an earlier row gives a\.jpg another element"):
        read("path,element\na.jpg,Deck\na.jpg,Pier")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["ÅÄÖ_1.jpg", "n°1–é.jpg", "Größe.jpg"])
def test_a_short_table_with_many_accents(name, encoding):
    table = read_scale_table(f"path;mm_per_px\r\n{name};0,25".encode(encoding), "scales.csv", [name])
    assert table.by_photo == {name: ScaleSettings(mm_per_px=0.25)}


def test_rows_that_name_no_photo_are_reported_and_never_borrowed():
    table = read("path,mm_per_px\nc.jpg,1\nJune/a.jpg,2\nwest/dji_1.jpg,3")
    assert table.unmatched_rows == ["c.jpg", "June/a.jpg"]
    assert table.by_photo == {"west/DJI_1.JPG": ScaleSettings(mm_per_px=3)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no heading row"),
        ("path,mm_per_px\na.jpg,", "gives no photo a scale"),
        ("a.jpg,0.25", "no heading row"),
        ("path,altitude\na.jpg,30", "no heading row"),
        ("path,distance_ft\na.jpg,30", "line 2: the column 'distance_ft' is not in a known unit"),
        ("path,px_per_mm\na.jpg,4", "not in a known unit"),
        ("path,mm_per_px,mm/px\na.jpg,1,2", "two columns"),
        ("path,mm_per_px\n\na.jpg,1,25", "line 3: a comma splits"),
        ("path,mm_per_px\na.jpg,abc", "'abc' is not a number"),
        ("path,distance_m\na.jpg,150 cm", "'150 cm' is not a number in that unit"),
        ("path,mm_per_px\na.jpg,0", "greater than 0"),
        ("path,mm_per_px\n,1", "path is missing"),
        ("path;marker_size_mm\na.jpg;1,000", "thousands or decimals"),
        ("path,mm_per_px\na.jpg,1\nA.jpg,2", "line 3: an earlier row"),
        ("path,mm_per_px\nDJI_1.JPG,1", "may be east/DJI_1.JPG or west/DJI_1.JPG"),
        ('path,mm_per_px\n"a.jpg,1\nb 1,2\n', "quotation mark"),
    ],
)
def test_ambiguous_tables_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("written", "paths"),
    [
        ("east", ["east/DJI_1.JPG"]),
        ("EAST\\", ["east/DJI_1.JPG"]),
        ("D:/surveys/May/west/", ["west/DJI_1.JPG"]),
        ("dji_*", ["east/DJI_1.JPG", "west/DJI_1.JPG"]),
        ("e*/*.jpg", ["east/DJI_1.JPG"]),
        ("?.jpg", ["a.jpg"]),
        ("*", PHOTOS),
        ("eas", []),
    ],
)
def test_a_row_may_name_a_folder_or_a_pattern(written, paths):
    assert sorted(read(f"path,mm_per_px\n{written},0.5").by_photo) == sorted(paths)


def test_the_closest_row_decides_and_equally_close_ones_must_agree():
    table = read("path,mm_per_px\na.jpg,3\neast/,2\n*,1").by_photo
    assert [table[path].mm_per_px for path in PHOTOS] == [3, 1, 2, 1]
    with pytest.raises(InputError, match="another scale"):
        read("path,mm_per_px\neast,1\nDJI_*,2")
