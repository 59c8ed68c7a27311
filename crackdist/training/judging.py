"""Fitting the judge to what the guide finds in photos that it was not trained on."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PositiveFloat
from torch import Tensor
from torch.nn import functional as F

from crackdist.datasets.crops.cache import CachedPhoto, CachedSet
from crackdist.errors import InputError
from crackdist.evaluation.rows import are_real
from crackdist.masks.labels import Ignored
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.models.judge import TRAITS, Judge
from crackdist.segment.segmenter import Segmenter
from crackdist.training.distributed import gather, own_share

_MEMBERS, _UNITS_EACH = 4, 4  # fitted apart and then averaged, which is steadier than one wider network
_MIN_OF_EACH_KIND = 20  # real and false examples, for a judge that starts from nothing
_MOST_ENLARGED_PX = 30_000_000
_PULL = 1.5  # towards the starting weights, in examples


class JudgeSettings(BaseModel, frozen=True, extra="forbid"):
    refit: bool = True  # false keeps the starting model's judge, if it has one
    min_belief: float | None = Field(default=None, ge=0, le=1)  # by default the starting judge's, or 0.5
    zooms: tuple[PositiveFloat, ...] = Field(default=(1.0,), min_length=1)  # each gives more examples


@dataclass(frozen=True)
class Example:
    traits: tuple[float, ...]
    is_real: bool
    weight: float


def gather_examples(segmenter: Segmenter, sets: list[CachedSet], zooms: tuple[float, ...]) -> list[Example]:
    """Every worker calls this, and gets them all."""
    # Centre-line sets leave faint cracks out, so their "false" pieces often are not.
    trusted = [each for each in sets if not each.has_centre_line_labels] or sets
    views = own_share(
        [
            (photo, zoom)
            for each in trusted
            for photo in each.photos
            for zoom in zooms
            if zoom <= 1 or zoom**2 * math.prod(photo.size_hw) <= _MOST_ENLARGED_PX
        ]
    )
    own = [example for photo, zoom in views for example in _examples(segmenter, *_zoomed(photo, zoom))]
    return [example for share in gather(own) for example in share]


def _zoomed(photo: CachedPhoto, zoom: float) -> tuple[NDArray[np.uint8], NDArray[np.bool_], Ignored]:
    rgb, truth = photo.read()
    size_wh = [max(1, round(side * zoom)) for side in photo.size_hw[::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    label = cv2.resize(truth * np.uint8(255), size_wh, interpolation=method)
    if (ignored := photo.ignored()) is not None:
        ignored = cv2.resize(ignored * np.uint8(255), size_wh, interpolation=method) > 127
    return np.asarray(cv2.resize(rgb, size_wh, interpolation=method)), label > 63, ignored


def _examples(
    segmenter: Segmenter, rgb: NDArray[np.uint8], truth: NDArray[np.bool_], ignored: Ignored
) -> list[Example]:
    probability, unjudged = segmenter.probability(rgb), segmenter.info.model_copy(update={"judge": None})
    try:
        found = measure_cracks(
            rgb, segmenter.to_mask(probability), MeasureSettings(), probability, model=unjudged
        )
    except InputError:  # noise, from a barely trained guide
        return []
    return [
        Example(crack.traits, is_real, example_weight(crack.length_px, crack.p95_width_px))
        for crack, is_real in zip(found.cracks, are_real(found.cracks, truth, ignored), strict=True)
        if is_real is not None
    ]


def example_weight(length_px: float, width_px: float) -> float:
    """Long cracks make the totals, and wide ones head the list."""
    return float(np.clip(length_px / 100, 0.3, 9) ** 0.5 * np.clip(width_px / 6, 1, 2))


def fit_judge(examples: list[Example], start: Judge | None, min_belief: float | None) -> Judge | None:
    """A few examples only nudge `start`. Without one, too few of either kind give no judge at all."""
    real_count = sum(example.is_real for example in examples)
    if start is None and min(real_count, len(examples) - real_count) < _MIN_OF_EACH_KIND:
        return None
    if not examples:
        return start
    traits = torch.tensor(np.array([[*example.traits, 1] for example in examples]))
    is_real, weight = torch.tensor([(each.is_real, each.weight) for each in examples], dtype=torch.float64).T
    if start:
        prior = [torch.tensor(each, dtype=torch.float64) for each in (start.hidden, start.output)]
        hidden, output = _descend(traits, is_real, weight, prior, prior)
    else:
        members = [_fit_member(traits, is_real, weight, seed) for seed in range(_MEMBERS)]
        hidden, outputs = torch.cat([each[0] for each in members]), torch.stack([each[1] for each in members])
        output = torch.cat([outputs[:, :-1].flatten(), outputs[:, -1].sum()[None]]) / _MEMBERS
    fields: dict[str, Any] = start.model_dump() if start else {}
    fields |= {"hidden": hidden.round(decimals=5).tolist(), "output": output.round(decimals=5).tolist()}
    return Judge.model_validate(fields | ({} if min_belief is None else {"min_belief": min_belief}))


def _fit_member(traits: Tensor, is_real: Tensor, weight: Tensor, seed: int) -> list[Tensor]:
    generator = torch.Generator().manual_seed(seed)
    shapes = (_UNITS_EACH, len(TRAITS) + 1), (_UNITS_EACH + 1,)
    first = [0.3 * torch.randn(shape, generator=generator, dtype=torch.float64) for shape in shapes]
    return _descend(traits, is_real, weight, first, [torch.zeros_like(each) for each in first])


def _descend(
    traits: Tensor, is_real: Tensor, weight: Tensor, first: list[Tensor], prior: list[Tensor]
) -> list[Tensor]:
    hidden, output = (each.clone().requires_grad_() for each in first)
    optimiser = torch.optim.LBFGS([hidden, output], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = (traits @ hidden.T).tanh() @ output[:-1] + output[-1]
        strain = 4 * (hidden - prior[0]).square().sum() + (output - prior[1]).square().sum()
        total = F.binary_cross_entropy_with_logits(logits, is_real, weight, reduction="sum") + _PULL * strain
        total.backward()
        return total

    optimiser.step(loss)
    return [hidden.detach(), output.detach()]
