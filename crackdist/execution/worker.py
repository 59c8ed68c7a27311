"""A worker reads a batch, has its isolated process inspect each photo, and writes the journal.

It writes only files of its own, whose names no other content ever gets. So a worker that outlives its
run can do no harm.
"""

import contextlib
import math
import socket
import threading
from dataclasses import dataclass, field, replace
from typing import Any

from crackdist.errors import CrackdistError, InputError
from crackdist.execution.isolation import IsolatedProcess, ProcessFailed
from crackdist.execution.job import Answer, Batch, Job, MosaicPlan, Task
from crackdist.execution.memory_claims import BYTES_PER_PIXEL, NotEnoughMemory, claim_memory
from crackdist.imaging.decode import MissingDecoder, UnreadablePhoto
from crackdist.segment.windows import Window
from crackdist.storage import UNKNOWN_VERSION, Location, in_threads, is_storable
from crackdist.store import journal
from crackdist.store.entries import as_entries
from crackdist.store.fingerprints import content_hash, file_hash
from crackdist.store.maps import MAPS_FOLDER, map_name, read_map
from crackdist.store.pictures import store_pictures
from crackdist.store.rows import CRASHED, PASSING, UNMEASURABLE, UNREADABLE, failure_columns
from crackdist.store.schemas import Row
from crackdist.store.state import read_state
from crackdist.store.tables import mask_name
from crackdist.text import as_text

# Far beyond what a sound file takes on a busy machine: seconds, and seconds more per megapixel.
DECODING_LIMIT_S = (30.0, 2.0)
INSPECTING_LIMIT_S = (600.0, 120.0)
_LARGEST_READ_AHEAD_BYTES = 100 * 2**20
_MEASURING_A_MOSAIC_BYTES = 2**30


@dataclass
class Outcome:
    """Of a batch."""

    photos: int = 0
    failed: int = 0
    pixels: int = 0
    scale_facts: dict[str, str] = field(default_factory=dict)  # by path
    windows: int = 0


class _Refused(Exception):
    """With the `error_kind` and the message."""


class _DecoderFailed(Exception):
    """It crashed or hung."""


class _Files:
    """A photo and its mask, read once, and the columns that say what was read."""

    def __init__(self, job: Job, task: Task) -> None:
        self._task = task
        self._places = {"file": job.source / task.photo.relative_path}
        if task.mask and job.settings.use_masks:
            self._places["mask"] = Location(job.settings.use_masks) / task.mask.relative_path
        self._data: dict[str, bytes] = {}
        self.hashes: Row = {}
        if task.photo.size_bytes <= _LARGEST_READ_AHEAD_BYTES and not task.mosaic:
            with contextlib.suppress(OSError):  # met again, and reported, when the photo's turn comes
                self._data = {kind: self._read(kind) for kind in self._places}

    @property
    def map_name(self) -> str:
        return map_name(self.hashes["file_hash"], self._task.find_hash)

    def take(self, kind: str) -> bytes | None:
        if kind not in self._places:
            return None
        return self._data.pop(kind) if kind in self._data else self._read(kind)

    def _read(self, kind: str) -> bytes:
        data = self._places[kind].read_bytes()
        self.hashes[f"{kind}_hash"] = content_hash(data)
        return data


class Worker:
    """Two threads may call `run` at once: one then reads or writes while the other has the process."""

    def __init__(self, job: Job, threads: int, process: IsolatedProcess | None = None) -> None:
        self._job = job
        self._threads = threads
        self._process = process or IsolatedProcess()
        self._is_prepared = False
        self._is_closed = False
        self._turn = threading.Lock()

    def run(self, batch: Batch) -> Outcome:
        self._check_run_is_current()
        if batch.window:
            self._try_window(batch.tasks[0], batch.window)
            return Outcome(windows=1)
        files = in_threads(lambda task: _Files(self._job, task), batch.tasks)
        with self._turn:
            answers = [self._inspect(*pair) for pair in zip(batch.tasks, files, strict=True)]
        rows = in_threads(lambda three: self._finish(*three), zip(batch.tasks, files, answers, strict=True))
        journal.write_batch(self._job.result, self._job.started_at, batch.number, as_entries(rows))
        sound = [row for row in rows if row["status"] == "ok"]
        pixels = sum(row["width_px"] * row["height_px"] for row in sound)
        return Outcome(
            len(rows), len(rows) - len(sound), pixels, {row["path"]: row["scale_facts"] for row in sound}
        )

    def close(self) -> None:
        self._is_closed = True
        self._process.close()

    def _check_run_is_current(self) -> None:
        state = read_state(self._job.result)
        if state is None or state.latest_run != self._job.started_at:
            raise CrackdistError(
                f"A worker does not find this run in {self._job.result}. Another run has taken over, or "
                "the folder is not shared: several machines need s3:// or a disk that all of them mount."
            )

    def _check_source_is_up(self, task: Task, error: OSError) -> None:
        """A photo is blamed only while another can be read or, if there is none, its folder is there."""
        source, others = self._job.source, [file for file in self._job.witnesses if file != task.photo]
        if task.photo.version == UNKNOWN_VERSION:  # it was listed as a broken link
            return
        for witness in others:
            with contextlib.suppress(OSError):
                (source / witness.relative_path).read_range(0, 1)
                return
        with contextlib.suppress(OSError):
            if not others and source.exists():
                return
        raise CrackdistError(
            f"The source {source} cannot be read from {socket.gethostname()} ({error}). "
            "The photos are not at fault. Restore the mount, connection or permissions, and run again."
        )

    def _finish(self, task: Task, files: _Files, answer: Answer) -> Row:
        if answer.new_map:
            (self._job.result / MAPS_FOLDER / files.map_name).write_bytes(answer.new_map)
        if answer.features:
            answer.features.write(self._job.result, files.hashes["file_hash"])
        return {
            **answer.columns,
            **files.hashes,
            "path": task.path,
            "in_source": True,
            "inspected_at": self._job.started_at,
            "pictures": answer.pictures and store_pictures(self._job.result, answer.pictures),
            "file_size_bytes": task.photo.size_bytes,
            "file_version": task.photo.version,
            "mask_version": task.mask and task.mask.version,
            "find_hash": task.find_hash,
            "measure_hash": task.measure_hash,
        }

    def _inspect(self, task: Task, files: _Files) -> Answer:
        kind = PASSING
        try:
            try:
                return self._attempt(task, files)
            except ProcessFailed, _DecoderFailed:
                # Only a fault that a fresh process meets as well is put down to the photo.
                return self._attempt(task, files)
        except _DecoderFailed as error:
            kind, message = CRASHED, f"The decoder {error} on {task.path}. The file is probably corrupt."
        except _Refused as error:
            kind, message = error.args
        except ProcessFailed as error:
            message = f"The process inspecting {task.path} {error}."
        except NotEnoughMemory as error:
            message = f"{task.path} {error}"
        except MissingDecoder as error:
            message = str(error)
        except OSError as error:
            self._check_source_is_up(task, error)
            gone = f"{task.path} or its mask is gone, is a broken link, or is not on this machine."
            message = gone if isinstance(error, FileNotFoundError) else str(error)
        except InputError as error:
            kind, message = UNMEASURABLE, str(error)
        return Answer(failure_columns(kind, as_text(message)))

    def _attempt(self, task: Task, files: _Files) -> Answer:
        if self._job.settings.save_masks and not is_storable(mask_name(task.path)):
            raise _Refused(PASSING, f"No mask can be saved under the name {task.path}. Rename the photo.")
        if task.mosaic:
            return self._attempt_mosaic(task, task.mosaic, files)
        process = self._prepared_process()
        with claim_memory(process.pid, 3 * task.photo.size_bytes):  # here, in the pipe's buffers, and there
            pixels = _decoding_step(process, 0, "open", task, files.take("file"))
        with claim_memory(process.pid, BYTES_PER_PIXEL * pixels):
            _decoding_step(process, pixels, "decode")
            stored_map = None if task.mask else read_map(self._job.result, files.map_name)
            limit_s = _limit_s(INSPECTING_LIMIT_S, pixels)
            return process.call("inspect", files.take("mask"), stored_map, timeout_s=limit_s)

    def _try_window(self, task: Task, window: Window) -> None:
        """One that fails is tried again when the mosaic is measured, which reports the fault."""
        pixels = math.prod(window.box.size_hw)
        with self._turn, contextlib.suppress(ProcessFailed, NotEnoughMemory, InputError, OSError):
            process = self._prepared_process()
            with claim_memory(process.pid, BYTES_PER_PIXEL * pixels):
                process.call("find_in_window", task, window, timeout_s=_limit_s(INSPECTING_LIMIT_S, pixels))

    def _attempt_mosaic(self, task: Task, plan: MosaicPlan, files: _Files) -> Answer:
        file = self._job.source / task.photo.relative_path
        if plan.refusal:  # its version stands for its content, which would take long to read
            files.hashes["file_hash"] = content_hash(task.photo.version.encode())
            raise _Refused(*plan.refusal)
        files.hashes["file_hash"] = file_hash(file, task.photo.size_bytes)
        if file.file_info() != replace(task.photo, relative_path=file.name):
            raise _Refused(PASSING, f"{task.path} changed while it was being inspected. Run again.")
        process = self._prepared_process()
        limit_s = _limit_s(INSPECTING_LIMIT_S, sum(math.prod(window.core.size_hw) for window in plan.windows))
        with claim_memory(process.pid, _MEASURING_A_MOSAIC_BYTES):
            try:
                return process.call("inspect_mosaic", task, timeout_s=limit_s)
            except UnreadablePhoto as error:
                raise _unreadable(error) from error

    def _prepared_process(self) -> IsolatedProcess:
        for is_last_try in (False, True):
            if self._is_closed:
                break
            if self._process.has_ended:
                self._process, self._is_prepared = IsolatedProcess(), False
            try:
                if not self._is_prepared:
                    self._process.call("prepare", self._job, self._threads, timeout_s=INSPECTING_LIMIT_S[0])
                    self._is_prepared = True
                return self._process
            except (ProcessFailed, InputError) as error:  # no photo is to blame, so the job fails
                if is_last_try:
                    raise CrackdistError(f"A worker could not load the model: {error}") from error
        raise CrackdistError("The run was stopped.")


def _decoding_step(process: IsolatedProcess, pixels: int, method: str, *arguments: Any) -> Any:
    try:
        return process.call(method, *arguments, timeout_s=_limit_s(DECODING_LIMIT_S, pixels))
    except UnreadablePhoto as error:
        raise _unreadable(error) from error
    except ProcessFailed as error:
        if error.broke_down:
            raise _DecoderFailed(error) from error
        raise


def _unreadable(error: UnreadablePhoto) -> _Refused:
    return _Refused(PASSING if isinstance(error, MissingDecoder) else UNREADABLE, str(error))


def _limit_s(limit: tuple[float, float], pixels: int) -> float:
    return limit[0] + limit[1] * pixels / 1e6
