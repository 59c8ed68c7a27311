"""A photo's label as training sees it: each pixel is sound, crack or ignored."""

import numpy as np
from numpy.typing import NDArray

from crackdist.storage import Location

Label = NDArray[np.uint8]  # (H, W)
SOUND, IGNORED, CRACK = 0, 128, 255


def as_label(cracks: NDArray[np.bool_]) -> Label:
    return cracks.astype(bool, copy=False).view(np.uint8) * np.uint8(CRACK)


def write_label_map(folder: Location) -> None:
    """Say that the masks below `folder` hold these three values. Otherwise 128 is a class, or a soft edge."""
    levels = {"background": SOUND, "crack": CRACK, "ignored": IGNORED}
    lines = [f"{name}:{level},{level},{level}::\n" for name, level in levels.items()]
    (folder / "labelmap.txt").write_bytes("".join(["# label:color_rgb:parts:actions\n", *lines]).encode())
