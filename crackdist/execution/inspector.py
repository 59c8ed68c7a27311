"""One photo's bytes to its rows, in pixels. Every kind of run uses this class, in a isolated process."""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.execution.job import Answer, Job, Task
from crackdist.imaging.decode import decode_photo, read_size_wh
from crackdist.masks.files import decode_mask, encode_mask
from crackdist.matching.features import take_features
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.pipeline.quality import image_fault
from crackdist.scale.sources import read_scale_facts
from crackdist.segment.loading import open_segmenter
from crackdist.segment.windows import Window
from crackdist.store.features import FeatureFiles
from crackdist.store.maps import decode_map, encode_map
from crackdist.store.pictures import draw_pictures
from crackdist.store.rows import SOUND_QUALITY, measured_columns
from crackdist.store.schemas import Row

if TYPE_CHECKING:
    from crackdist.execution.mosaics import MosaicInspector


class Inspector:
    """Call `prepare` once, then `open`, `decode` and `inspect` for each photo.

    They are separate steps so that the caller can wait for memory in between, and can tell a file that
    brings down its decoder from any other fault.
    """

    def prepare(self, job: Job, threads: int) -> None:
        cv2.setNumThreads(threads)
        self._job = job
        self._mosaic: MosaicInspector | None = None
        if job.model:
            self._segmenter = open_segmenter(job.model, threads)

    def open(self, task: Task, data: bytes) -> int:
        """The number of pixels, from the header."""
        self._mosaic = None
        self._task, self._data = task, data
        width, height = read_size_wh(data, task.path)
        return width * height

    def decode(self) -> None:
        self._photo = decode_photo(self._data, self._task.path, self._task.sidecars)
        del self._data

    def inspect(self, mask_data: bytes | None, stored_map: bytes | None) -> Answer:
        task, settings, photo = self._task, self._job.settings, self._photo
        del self._photo
        answer = Answer({"image_quality": image_fault(photo) or SOUND_QUALITY})

        def probability(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
            levels = decode_map(stored_map, rgb.shape[:2]) if stored_map else None
            if levels is None:
                levels = self._segmenter.probability(rgb)
                answer.new_map = encode_map(levels)
            return levels

        source: Finder | NDArray[np.bool_]
        if task.mask and mask_data is not None:
            name = f"The mask {task.mask.relative_path}"
            source = decode_mask(mask_data, name, photo.size_wh, settings.crack_value, photo)
            answer.columns |= {"mask_source": "supplied"}
        else:
            assert self._job.model
            source = Finder(self._job.model.model, probability)
            answer.columns |= self._model_columns()
        measurement = find_cracks(photo, source, settings.measure, task.marker_search)
        del source
        answer.columns |= measured_columns(
            photo, read_scale_facts(photo, task.marker_search), measurement.cracks
        )
        if settings.save_masks:
            answer.columns["mask_png"] = encode_mask(measurement.mask)
        if settings.merge:
            answer.features = FeatureFiles.of(take_features(photo))
        if settings.report:
            answer.pictures = draw_pictures(photo.rgb, measurement)
        return answer

    def find_in_window(self, task: Task, window: Window) -> None:
        self._opened_mosaic(task).find(window)

    def inspect_mosaic(self, task: Task) -> Answer:
        answer = self._opened_mosaic(task).inspect(task)
        self._mosaic = None
        answer.columns |= self._model_columns()
        return answer

    def _opened_mosaic(self, task: Task) -> MosaicInspector:
        from crackdist.execution.mosaics import MosaicInspector

        if self._mosaic is None or self._mosaic.path != task.path:
            self._mosaic = MosaicInspector(self._job, task, self._segmenter)
        return self._mosaic

    def _model_columns(self) -> Row:
        assert self._job.model
        model = self._job.model.model
        return {"mask_source": "model", "model": f"{model.name}@{model.fingerprint}"}
