"""`map` over a Ray cluster, for work that only reads shared files and may be done twice."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray

from crackdist.errors import CrackdistError
from crackdist.runtime.patience import longest_wait_s, waited_in_vain
from crackdist.storage.s3 import endpoint_variables


def over_cluster(function: Callable, items: Sequence) -> Iterator:
    task, variables = ray.remote(_call), endpoint_variables()
    try:
        for answer in [task.remote(function, item, variables) for item in items]:
            yield ray.get(answer, timeout=longest_wait_s())
    except ray.exceptions.GetTimeoutError as error:
        raise CrackdistError(
            f"{waited_in_vain('photos to be matched')}\nFinished photos are kept for the next run."
        ) from error
    except ray.exceptions.RayError as error:
        raise CrackdistError(
            f"Matching photos failed: {error}\nFinished photos are kept for the next run."
        ) from error


def _call(function: Callable, item: Any, variables: dict[str, str]) -> Any:
    import cv2

    cv2.setNumThreads(1)
    os.environ.update(variables | os.environ)
    return function(item)
