from types import SimpleNamespace

import numpy as np
import pytest

import crackdist
from crackdist.datasets.crops.cache import cache_photos
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.errors import InputError
from crackdist.masks.labels import IGNORED, SOUND
from crackdist.models.files import parse_model, read_model
from crackdist.models.judge import TRAITS
from crackdist.segment.torch_backend import network_segmenter
from crackdist.training.judging import Example, fit_judge, gather_examples
from crackdist.training.photos import hold_out
from tests.support.labelled import write_picture
from tests.support.models import dark_line_network


def examples(count, seed, trait=0):
    """Real where one trait is above zero."""
    rows = np.random.default_rng(seed).normal(size=(count, len(TRAITS)))
    return [Example(tuple(row), bool(row[trait] > 0), 1) for row in rows]


def accuracy(judge, unseen):
    doubts = judge.doubts(np.array([each.traits for each in unseen]))
    return np.mean(doubts != [each.is_real for each in unseen])


@pytest.fixture(scope="module")
def judge():
    return fit_judge(examples(300, 0), None, None)


def test_it_learns_the_rule(judge):
    assert accuracy(judge, examples(300, 1)) > 0.9


def test_few_examples_nudge_a_judge_and_many_overrule_it(judge):
    assert accuracy(fit_judge(examples(5, 2, trait=1), judge, None), examples(300, 1)) > 0.85
    assert accuracy(fit_judge(examples(600, 2, trait=1), judge, None), examples(300, 1, trait=1)) > 0.9


def test_too_few_examples_give_no_judge():
    assert fit_judge(examples(30, 0), None, None) is None


def test_the_judge_is_in_the_file_and_its_fingerprint(judge, dark_line_model):
    plain = read_model(dark_line_model)
    judged = parse_model("judged", plain.with_info(judge=judge).data)
    stricter = judged.with_info(judge=judge.model_copy(update={"min_belief": 0.9}))
    assert judged.info.judge == judge
    assert len({plain.fingerprint, judged.fingerprint, stricter.fingerprint}) == 3


def test_holding_out_by_pattern():
    photos = [SimpleNamespace(name=f"train/images/{name}.jpg") for name in ("pier7_a", "deck", "pier7_b")]
    assert hold_out(photos, ["pier7_*"]) == ([photos[1]], [photos[0], photos[2]])
    with pytest.raises(InputError, match="every training photo"):
        hold_out(photos, ["*.jpg"])


def test_a_piece_on_ignored_pixels_is_no_example(tmp_path):
    rgb = np.full((128, 256, 3), 160, np.uint8)
    rgb[60:70, 20:220] = 20
    segmenter = network_segmenter(*dark_line_network())
    for level, verdicts in ((SOUND, [False, False]), (IGNORED, [])):
        label = np.full(rgb.shape[:2], level, np.uint8)
        photo = SimpleNamespace(
            fingerprint=level, decode=lambda label=label: (SimpleNamespace(rgb=rgb), label)
        )
        found = gather_examples(segmenter, [cache_photos("lines", [photo], tmp_path)], (1.0, 0.8))
        assert [example.is_real for example in found] == verdicts


def test_train_teaches_the_judge_the_users_false_alarms(tmp_path, dark_line_model):
    """The guide takes every dark line for a crack. In these photos, the straight ones are joints."""

    def photo(seed):
        rgb, mask = draw_photo((256, 256), seed, crack_count=1)
        joints = np.full((128, 256, 3), 160, np.uint8)
        joints[30:38, 20:220] = joints[90:96, 40:200] = 40
        return np.vstack([rgb, joints]), np.pad(mask, [(0, 128), (0, 0)])

    for seed, split in enumerate(["train"] * 26 + ["val"] * 4 + ["test"] * 3):
        for kind, picture in zip(("images", "masks"), photo(seed), strict=True):
            write_picture(
                tmp_path / f"data/{split}/{kind}/{'held' if seed > 1 else 'used'}{seed}.png", picture
            )
    recipe = {
        "max_steps": 1,
        "batch_size": 2,
        "crops": {"side_px": 64},
        "threshold": 0.5,
        "held_out": ["held*"],
    }
    recipe |= {"optimiser": {"learning_rate": 1e-9}}
    crackdist.train(
        tmp_path / "data", tmp_path / "run", config=recipe, start_from=dark_line_model, device="cpu"
    )
    before, after = (
        crackdist.evaluate(tmp_path / "data", each) for each in (dark_line_model, tmp_path / "run")
    )
    assert before["rows_real"] < 0.7
    assert (after["rows_real"], after["missed_cracks"]) == (1, 0)
    assert after["doubtful_rows"] >= 6
