import inspect

import pytest

import crackdist
from crackdist.cli.inspect import inspect as command
from crackdist.errors import InputError
from crackdist.store.settings import OPTION_NAMES, choose_options, make_settings


def test_options_are_kept_replaced_or_forgotten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remembered = {"mm_per_px": 0.1, "report": False, "severity": "ltpp-asphalt", "save_masks": True}
    given = {"mm_per_px": None, "save_masks": False, "use_masks": "masks", "model": "bundled"}
    assert choose_options(remembered, given, ["--no-report", "severity"]) == {
        "mm_per_px": 0.1,
        "save_masks": False,
        "use_masks": str(tmp_path / "masks"),
        "model": "bundled",
    }
    assert choose_options(remembered, {}, ["all"]) == {}
    assert choose_options({"mm_per_px": 0.1}, {"distance_m": 2}, []) == {"distance_m": 2}
    with pytest.raises(InputError, match="mm-per-px"):
        choose_options(remembered, {}, ["scale"])


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf")])
def test_an_impossible_scale_is_refused_by_its_option(value):
    with pytest.raises(InputError, match="--mm-per-px"):
        make_settings({"mm_per_px": value})


def test_every_setting_can_be_given_in_python_and_on_the_command_line():
    arguments = set(inspect.signature(crackdist.inspect).parameters)
    assert arguments - {"progress"} == set(inspect.signature(command).parameters) >= set(OPTION_NAMES)
