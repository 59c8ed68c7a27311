from pathlib import Path

import pytest
import yaml

from crackdist.errors import InputError
from crackdist.training.optimisers import learning_rate
from crackdist.training.recipes import read_recipe, recipe_text, resolve_settings

RECIPES = Path(__file__).parents[2] / "jobs" / "recipes"


def shipped(name):
    return resolve_settings(read_recipe(RECIPES / f"{name}.yaml"))


def settings_from(tmp_path, content, **options):
    (tmp_path / "recipe.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return resolve_settings(read_recipe(tmp_path / "recipe.yaml"), **options)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_recipes_are_valid_and_survive_being_written_out(path):
    recipe = read_recipe(path)
    settings = resolve_settings(recipe, start_from="bundled" if "start_from" in recipe else None)
    assert resolve_settings(yaml.safe_load(recipe_text(settings))) == settings


@pytest.mark.parametrize("model", ["pointrend", "crackformer"])
def test_the_default_recipes_show_the_real_defaults(model):
    assert shipped(model) == resolve_settings({}, model=model)


@pytest.mark.parametrize(
    ("name", "epochs", "rates"),
    [
        ("crackformer-paper", 500, {0: 1e-3, 19: 1e-3, 20: 1e-4, 50: 1e-5, 100: 1e-6, 499: 1e-6}),
        ("pointrend-paper", 800, {9: 1e-3, 10: 9e-4, 55: 5e-4, 90: 1e-4, 799: 1e-4}),
    ],
)
def test_the_papers_schedules(name, epochs, rates):
    settings = shipped(name)
    for epoch, rate in rates.items():
        step = epoch * settings.max_steps // epochs
        assert learning_rate(settings.optimiser, step, settings.max_steps) == pytest.approx(rate)


def test_options_win_over_the_recipe_and_a_section_keeps_its_other_defaults(tmp_path):
    content = "max_steps: 9\nseed: 3\noptimiser:\n  weight_decay: 0\ncrops:\n"
    settings = settings_from(tmp_path, content, model="CrackFormer", max_steps=5, preset=None)
    assert (settings.max_steps, settings.seed, settings.preset) == (5, 3, "small")
    assert (settings.optimiser.name, settings.optimiser.weight_decay, settings.crops.side_px) == (
        "muon",
        0,
        128,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_as_people_save_it(tmp_path, encoding):
    content = "terms: für alle\r\ncrack_value: 2\r\noptimiser:\r\n  learning_rate: 1e-3\r\n".encode(encoding)
    settings = settings_from(tmp_path, content)
    assert (settings.terms, settings.crack_value, settings.optimiser.learning_rate) == (
        "für alle",
        "2",
        0.001,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("learning_rate: 0.1", "did you mean optimiser.learning_rate"),
        ("optimiser:\n  learning_rate: 0,001", "optimiser.learning_rate: .*'0,001'"),
        ("optimiser:\n  learning_rate: .nan", "optimiser.learning_rate"),
        ("seed: 1\nseed: 2", "seed is set twice"),
        ("", "lines such as"),
        ("max_steps=5", "lines such as"),
        ("crops:\n\tside_px: 64", "line 2"),
        ("crops: {side_px: 100}", "multiple of 32"),
        ("interval: [0.8, 0.3]", "alpha"),
        ("objective: loss", "objective"),
        ("model: unet", "--start-from"),
        ("crackformer_loss: {background_weight: 2}", "the model is pointrend"),
        ("start_from: bundled\nmodel: crackformer", "Leave `model` out"),
        ("terms: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param("#" * 200_000, "too large", id="large"),
    ],
)
def test_a_wrong_recipe_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        settings_from(tmp_path, content)
