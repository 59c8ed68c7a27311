"""One photo's bytes to its rows. Every kind of run uses this class, in a isolated process."""

from typing import Any

import cv2

from crackdist.execution.job import Job, Task
from crackdist.imaging.decode import decode_photo, read_size_wh
from crackdist.masks.files import decode_mask, encode_mask
from crackdist.measure.cracks import measure_cracks
from crackdist.scale.sources import find_scale
from crackdist.segment.loading import open_segmenter
from crackdist.store.pictures import draw_pictures
from crackdist.store.rows import photo_columns


class Inspector:
    """Call `prepare` once, then `open`, `decode` and `inspect` for each photo.

    They are separate steps so that the caller can wait for memory in between, and can tell a file that
    brings down its decoder from any other fault.
    """

    def prepare(self, job: Job, threads: int) -> None:
        cv2.setNumThreads(threads)
        self._settings, self._measuring = job.settings, job.settings.measure
        if job.model:
            self._segmenter = open_segmenter(job.model, threads)
            self._measuring = self._measuring.for_model(job.model.model.info.min_doubtful_length_px)
            self._model_label = f"{job.model.model.name}@{job.model.model.fingerprint}"

    def open(self, task: Task, data: bytes) -> int:
        """The number of pixels, from the header."""
        self._task, self._data = task, data
        width, height = read_size_wh(data, task.path)
        return width * height

    def decode(self) -> None:
        self._photo = decode_photo(self._data, self._task.path)
        del self._data

    def inspect(self, mask_data: bytes | None) -> tuple[dict[str, Any], bytes | None]:
        """The photo's columns, and its pictures for the report."""
        task, settings, photo = self._task, self._settings, self._photo
        del self._photo
        if task.mask and mask_data is not None:
            origin = {"mask_source": "supplied"}
            probability = None
            mask = decode_mask(
                mask_data,
                f"The mask {task.mask.relative_path}",
                photo.size_wh,
                settings.crack_value,
                photo,
            )
        else:
            origin = {"mask_source": "model", "model": self._model_label}
            probability = self._segmenter.probability(photo.rgb)
            mask = self._segmenter.to_mask(probability)
        measurement = measure_cracks(photo.rgb, mask, self._measuring, probability, photo.valid)
        del mask, probability
        scale = find_scale(photo, settings.scale, task.scale_row)
        columns = photo_columns(task.path, photo, scale, measurement.cracks, settings.severity) | origin
        if settings.save_masks:
            columns["mask_png"] = encode_mask(measurement.mask)
        return columns, draw_pictures(photo.rgb, measurement) if settings.report else None
