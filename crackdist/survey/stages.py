"""The fingerprints of a photo's first two stages. Each covers the one before; `Grader` has the third."""

from typing import NamedTuple

from crackdist.imaging.decode import DECODING_VERSION
from crackdist.measure.cracks import MEASURING_VERSION
from crackdist.store.fingerprints import fingerprint
from crackdist.store.settings import Settings


class Stages(NamedTuple):
    find_hash: str
    measure_hash: str


def stage_hashes(
    settings: Settings, model_fingerprint: str | None, versions: tuple[int, int] | None = None
) -> Stages:
    """Without a model, for a photo with a supplied mask. `versions` are those of decoding and measuring."""
    decoding, measuring = versions or (DECODING_VERSION, MEASURING_VERSION)
    find_hash = fingerprint(decoding, model_fingerprint or ["mask", settings.crack_value])
    # Options left at their defaults are left out, so that adding one to the program redoes no survey.
    options = settings.measure.model_dump(mode="json", exclude_defaults=True)
    return Stages(find_hash, fingerprint(find_hash, measuring, options))
