from pathlib import Path

import pytest

from crackdist.errors import InputError
from crackdist.training.recipes import checked, read_recipe, resolve_settings
from crackdist.tuning.search import SearchSettings, check_space, own_params, usual_space, with_params

POINTREND = resolve_settings({"interval": [0.3, 0.8]})
CRACKFORMER = resolve_settings({"model": "crackformer"})


@pytest.mark.parametrize(
    ("settings", "size", "objective"), [(POINTREND, 5, "iou"), (CRACKFORMER, 8, "ods_2px")]
)
def test_the_usual_space_holds_the_defaults_and_only_valid_recipes(settings, size, objective):
    space = usual_space(settings)
    own = own_params(settings, space)
    check_space(settings, space, workers=2)
    assert (len(space), settings.objective) == (size, objective)
    assert all(span.holds(own[name]) for name, span in space.items())
    assert with_params(settings, own) == settings


def test_params_reach_their_settings():
    changed = with_params(CRACKFORMER, {"crackformer_loss.side_weights.5": 2, "crops.augment.gamma": 1.1})
    assert changed.crackformer_loss.side_weights == (*CRACKFORMER.crackformer_loss.side_weights[:5], 2)
    assert changed.crops.augment == CRACKFORMER.crops.augment.model_copy(update={"gamma": 1.1})


def test_the_example_space_can_be_searched():
    recipe = read_recipe(Path(__file__).parents[2] / "jobs/recipes/tune-example.yaml")
    space = checked(SearchSettings, recipe["search"]).space
    check_space(POINTREND, space, workers=1)
    assert own_params(POINTREND, space)["optimiser.name"] in space["optimiser.name"].choices


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"interval.0": {"low": 0.1, "high": 0.6}, "interval.1": {"low": 0.5, "high": 0.9}}, "alpha"),
        ({"objective": {"choices": ["iou", "mba"]}}, "cannot be searched"),
        ({"crackformer_loss.background_weight": {"low": 1, "high": 2}}, "cannot be searched for pointrend"),
        ({"optimiser.learning_rate": {"low": 0, "high": 1, "log": True}}, "above 0"),
        ({"optimiser.learning_rate": {"low": 2, "high": 1}}, "larger `high`"),
        ({"crops.crack_share": {"low": 0, "high": 2}}, "reaches crops.crack_share = 2"),
        ({"crops.side_px": {"low": 64, "high": 256}}, "choices"),
        ({"batch_size": {"choices": [1, 8]}}, "each of the --workers"),
    ],
)
def test_a_wrong_space_is_refused_before_any_trial(space, message):
    with pytest.raises(InputError, match=message):
        check_space(POINTREND, checked(SearchSettings, {"space": space}).space, workers=2)
