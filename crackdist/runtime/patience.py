"""When a job gives up. Both limits start afresh whenever it gets further, so they do not cap a long run."""

import math
import os

from crackdist.errors import InputError

MOST_RESTARTS = 5  # of a training run or a trial, without a new checkpoint
_WAIT_VARIABLE = "CRACKDIST_MAX_WAIT_MINUTES"
_USUAL_WAIT_MINUTES = 6 * 60  # spot GPUs can be sold out for hours


def longest_wait_s() -> float:
    text = os.environ.get(_WAIT_VARIABLE, "").strip()
    try:
        minutes = float(text or _USUAL_WAIT_MINUTES)
    except ValueError:
        minutes = math.nan
    if not 0 < minutes < math.inf:
        raise InputError(f"{_WAIT_VARIABLE} must be a number above 0, not {text!r}.")
    return 60 * minutes


def waited_in_vain(wanted: str) -> str:
    return (
        f"Waited {longest_wait_s() / 60:g} minutes for {wanted}. Check with `ray status` that the cluster "
        f"can get its workers, or raise {_WAIT_VARIABLE}."
    )
