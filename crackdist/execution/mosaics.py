"""A mosaic's two kinds of work, in the isolated process: one window, and its rows once all windows are done.

Unlike a photo it is not handed over as bytes, so this reads the file and keeps the windows itself.
"""

from collections import Counter
from typing import Any, cast

import numpy as np

from crackdist.execution.job import Answer, Job, Task
from crackdist.imaging.boxes import Box
from crackdist.imaging.mosaic import Mosaic
from crackdist.imaging.mosaic_pixels import Pixels
from crackdist.imaging.photo import Photo
from crackdist.masks.sparse_png import encode_marked_pixels
from crackdist.pipeline.mosaic import measure_mosaic, window_levels
from crackdist.pipeline.quality import image_fault
from crackdist.scale.sources import read_scale_facts
from crackdist.segment.segmenter import Levels, Segmenter
from crackdist.segment.windows import Window
from crackdist.store.mosaic_pictures import draw_overview, draw_window, reduced
from crackdist.store.pictures import close_ups, overview_reduction
from crackdist.store.rows import SOUND_QUALITY, measured_columns
from crackdist.store.scripts import as_script, key_of
from crackdist.store.windows import WindowFacts


class MosaicInspector:
    def __init__(self, job: Job, task: Task, segmenter: Segmenter) -> None:
        self.path = task.path
        self._job, self._segmenter, self._files = job, segmenter, task.window_files(job.result)
        self._mosaic = Mosaic(job.source / task.photo.relative_path, task.photo.size_bytes, task.path)
        self._reduction = overview_reduction(*self._mosaic.size_wh)

    def find(self, window: Window) -> WindowFacts:
        facts, levels, thumbnail = WindowFacts(), None, None
        if photo := self._mosaic.read(window.box):
            inner = window.core.slices_in(window.box)
            core = Photo(photo.rgb[inner], None if photo.valid is None else photo.valid[inner])
            facts.valid_px = core.rgb.size // 3 if core.valid is None else int(np.count_nonzero(core.valid))
        if photo and facts.valid_px:
            facts.fault = image_fault(photo)
            levels = window_levels(photo, window, self._segmenter)
            if self._job.settings.report:
                facts.pictures, thumbnail = draw_window(
                    core, window.core, self._reduction, self._files.zoom_folder
                )
        self._files.write(window.core, facts, levels, thumbnail, self._job.settings.report)
        return facts

    def inspect(self, task: Task) -> Answer:
        """A window that is missing is done here, so that whatever made it fail is met again and reported."""
        assert task.mosaic
        settings, mosaic, windows = self._job.settings, self._mosaic, task.mosaic.windows
        mosaic.refuse_zero_tail()
        missing = self._files.missing((window.core for window in windows), settings.report)
        found: dict[Box, WindowFacts] = {}
        for window in windows:
            facts = (window.core not in missing and self._files.read_facts(window.core)) or self.find(window)
            if facts.valid_px:
                found[window.core] = facts

        def read_levels(core: Box) -> Levels:
            return self._files.read_pixels(core, "levels", core.size_hw)

        pixels, info = Pixels(mosaic), self._segmenter.info
        measurement = measure_mosaic(
            pixels, list(found), read_levels, info, settings.measure, settings.save_masks
        )
        photo = Photo(cast(Any, pixels), metadata=mosaic.metadata(task.sidecars))
        # No marker is sought, now or on a later run.
        scale_facts = read_scale_facts(photo, None).model_copy(update={"marker_search": task.marker_search})
        answer = Answer(measured_columns(photo, scale_facts, measurement.cracks))
        answer.columns["image_quality"] = _quality(found)
        if settings.save_masks:
            answer.columns["mask_png"] = encode_marked_pixels(
                np.flatnonzero(measurement.mask), mosaic.size_wh
            )
        if settings.report:
            answer.pictures = as_script(
                self._pictures(found) | {"close_ups": close_ups(photo.rgb, measurement.cracks)}
            )
            self._files.note_shown_by(key_of(answer.pictures))
        return answer

    def _pictures(self, found: dict[Box, WindowFacts]) -> dict[str, Any]:
        parts = (
            (core, self._files.read_pixels(core, "thumbnail", (*reduced(core, self._reduction).size_hw, 3)))
            for core in found
        )
        return {
            "overview": draw_overview(self._mosaic.whole, self._reduction, parts),
            "zoom": {
                "folder": self._files.key,
                "pictures": [each for facts in found.values() for each in facts.pictures],
            },
        }


def _quality(found: dict[Box, WindowFacts]) -> str:
    """The commonest fault, if windows with a fault hold over half of the picture."""
    area_px = Counter[str | None]()
    for facts in found.values():
        area_px[facts.fault] += facts.valid_px
    if not area_px:
        return "blank"
    sound_px = area_px.pop(None, 0)
    return SOUND_QUALITY if sound_px >= area_px.total() else str(area_px.most_common(1)[0][0])
