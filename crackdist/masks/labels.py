"""A photo's label as training sees it: each pixel is sound, crack or ignored."""

import numpy as np
from numpy.typing import NDArray

from crackdist.storage import Location

type Label = NDArray[np.uint8]  # (H, W)
type Ignored = NDArray[np.bool_] | None  # None: no pixel is
SOUND, IGNORED, CRACK = 0, 128, 255


def as_label(cracks: NDArray[np.bool_]) -> Label:
    return cracks.astype(bool, copy=False).view(np.uint8) * np.uint8(CRACK)


def ignored_in(label: Label) -> Ignored:
    ignored = label == IGNORED
    return ignored if ignored.any() else None


def is_crack_free(cracks: NDArray[np.bool_], ignored: Ignored) -> bool:
    """A photo that is mostly ignored is not known to be."""
    return not cracks.any() and (ignored is None or 2 * int(np.count_nonzero(ignored)) < ignored.size)


def write_label_map(folder: Location) -> None:
    """Say that the masks below `folder` hold these three values. Otherwise 128 is a class, or a soft edge."""
    levels = {"background": SOUND, "crack": CRACK, "ignored": IGNORED}
    lines = [f"{name}:{level},{level},{level}::\n" for name, level in levels.items()]
    (folder / "labelmap.txt").write_bytes("".join(["# label:color_rgb:parts:actions\n", *lines]).encode())
