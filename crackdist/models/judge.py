"""The judge: a small network that weighs each crack as a whole. It is JSON in the model file."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator

# What `measure.traits` reads from each crack, in order. The weights are meaningless for any other list.
TRAITS = (
    "length",
    "mean_width",
    "p95_width",
    "mask_width",
    "width_spread",
    "confidence",
    "sure_share",
    "read_share",
    "contrast",
    "darkness",
    "step",
    "tint",
    "thickness",
    "straying_16px",
    "straying_48px",
    "straying_144px",
    "branches",
    "border_share",
    "cut_by_border",
    "longest_neighbour",
)


class Judge(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """One hidden layer of tanh units. It is smooth, so a small change in a photo seldom flips a verdict."""

    hidden: tuple[tuple[float, ...], ...]  # for each unit, a weight for each trait and then its bias
    output: tuple[float, ...]  # a weight for each unit, and then the bias
    min_belief: float = Field(default=0.5, ge=0, le=1)  # below it, a crack is doubtful

    @model_validator(mode="after")
    def _check(self) -> Self:
        if {len(unit) for unit in self.hidden} != {len(TRAITS) + 1} or len(self.output) != len(
            self.hidden
        ) + 1:
            raise ValueError("the judge's weights do not fit its traits")
        return self

    def doubts(self, traits: NDArray[np.float64]) -> NDArray[np.bool_]:
        return self.beliefs(traits) < self.min_belief

    def beliefs(self, traits: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each row of (cracks, traits), the chance that the crack is real."""
        hidden, output = np.array(self.hidden), np.array(self.output)
        logits = np.tanh(traits @ hidden[:, :-1].T + hidden[:, -1]) @ output[:-1] + output[-1]
        return 0.5 + 0.5 * np.tanh(logits / 2)
