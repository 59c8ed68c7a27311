"""`crackdist.demo`: draw a small survey and inspect it."""

import cv2

from crackdist.api.inspect import inspect
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.storage import Location, PathLike
from crackdist.store.summary import Summary

_SIZE_WH = (1600, 1200)
_MM_PER_PX = 0.1
_CRACK_COUNTS = {"abutment.jpg": 1, "deck.jpg": 3, "pier.jpg": 2, "sound-wall.jpg": 0}


def demo(out: PathLike, *, progress: bool = False) -> Summary:
    """The results go in `out`, and the drawn photos in `out/drawn-photos`."""
    photos = Location.parse(out) / "drawn-photos"
    for seed, (name, crack_count) in enumerate(_CRACK_COUNTS.items()):
        if not (photos / name).exists():
            rgb, _ = draw_photo(_SIZE_WH, seed, crack_count)
            (photos / name).write_bytes(
                cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
            )
    return inspect(str(photos), out, mm_per_px=_MM_PER_PX, save_masks=True, progress=progress)
