"""The checks that `benchmarks.gpu_checks` starts, one to a process."""

import contextlib
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch

import crackdist
from benchmarks.full_size import as_camera_jpeg, write_survey
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores
from crackdist.masks.files import encode_mask
from crackdist.models.files import ModelFile, read_model
from crackdist.segment.devices import GPU_MEMORY_PER_WORKER_BYTES, resolve_device
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import Segmenter
from crackdist.store.maps import MAPS_FOLDER

MIN_MASK_IOU = 0.98
MIN_TRAINED_DICE = 0.6  # on drawn cracks, which any working training run learns at once
MIN_PHOTOS_PER_SECOND = 40
MOST_CPU_WHILE_WAITING = 0.2
PHOTOS_PER_CORE = 28
MIB = 2**20


def say(text: str, mark: str = "") -> None:
    sys.stdout.write(f"{mark:4} {text}\n")  # in one piece, as several checks write at once


def time_each(work: Callable[[Any], object], items: list[Any]) -> tuple[float, float]:
    """Wall and CPU milliseconds an item, once warm."""
    work(items[0])
    start, cpu_start = time.perf_counter(), time.process_time()
    for item in items:
        work(item)
    seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return 1e3 * seconds[0] / len(items), 1e3 * seconds[1] / len(items)


def mask_iou(segmenter: Segmenter, first: list[np.ndarray], second: list[np.ndarray]) -> float:
    """Pooled. It is 0 if there is no crack to agree on."""
    masks = [(segmenter.to_mask(a), segmenter.to_mask(b)) for a, b in zip(first, second, strict=True)]
    either = sum(np.count_nonzero(a | b) for a, b in masks)
    return sum(np.count_nonzero(a & b) for a, b in masks) / max(either, 1)


class Checks:
    def __init__(self, scratch: Path, device: str, model: str) -> None:
        self.scratch, self.device, self.model_name = scratch, resolve_device(device), model
        self.on_card = device == "cuda"
        self.model = read_model(model)
        self.jpegs = [path.read_bytes() for path in sorted(scratch.glob("*.jpg"))]
        self.failed = False

    def masks(self) -> None:
        say(f"{torch.cuda.get_device_name() if self.on_card else 'A rehearsal'}, torch {torch.__version__}")
        photos = self._photos()
        with self._going_on():
            self._agreement(f"{self.model.name} ({self.model.info.preset})", self.model, photos)
        tall = np.concatenate([photos[0], photos[0][::-1]])[:-7, :-5].copy()
        self._agreement("a mosaic, which goes up in bands", self.model, [tall])

    def memory(self) -> None:
        if not self.on_card:
            return
        rgb = self._photos()[0]
        with self._going_on():
            self._halving(rgb)
        from crackdist.models.networks import build_network, preset_info, save_network

        for kind in (("crackformer", "paper"), ("pointrend", "paper")):
            with self._going_on():
                info = preset_info(*kind)
                model = save_network(build_network(info), info)
                self._peak(" ".join(kind), model.with_info(interval=info.interval and (0, 1)), rgb[:1792])

    def train_pointrend(self) -> None:
        self._train("pointrend")

    def train_crackformer(self) -> None:
        self._train("crackformer")

    def survey(self) -> None:
        """Steady from when the first third of the maps is written until the first worker runs dry."""
        count, out = (PHOTOS_PER_CORE if self.on_card else 6) * usable_cores(), self.scratch / "out"
        photos = write_survey(self.jpegs, self.scratch / "survey", count)
        start, samples = time.time(), []
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(
                crackdist.inspect, photos, out, model=self.model_name, mm_per_px=0.1, device=self.device
            )
            while not run.done():
                card_bytes = np.subtract(*torch.cuda.mem_get_info()[::-1]) if self.on_card else 0
                samples.append((time.time(), psutil.cpu_percent(), time.process_time(), card_bytes))
                if len(samples) % 20 == 0:  # in case the time runs out
                    say(f"  {time.time() - start:.0f} s: {len(list(out.glob(f'{MAPS_FOLDER}/*')))} photos")
                time.sleep(0.25)
        summary, seconds = run.result(), samples[-1][0] - start
        if summary.counts.ok != count:
            raise RuntimeError(summary.failures[0].error)
        workers, maps = summary.throughput.workers, [path.stat() for path in (out / MAPS_FOLDER).iterdir()]
        written = sorted(each.st_mtime for each in maps)
        steady = written[count // 3 : -workers]
        rate = (len(steady) - 1) / (steady[-1] - steady[0])
        times, busy, driver_s, card_bytes = np.array(samples).T
        publishing_s = max(seconds - summary.throughput.seconds, 0)
        size_mb = np.mean([len(each) for each in self.jpegs]) / 1e6
        say(
            f"{count} files of {size_mb:.1f} MB, {workers} workers: "
            f"{seconds:.1f} s, with the first photo at {written[0] - start:.1f} s, the last at "
            f"{written[-1] - start:.1f} s and {publishing_s:.1f} s of publishing"
        )
        driver_cores = np.ptp(np.interp([steady[0], steady[-1]], times, driver_s)) / np.ptp(steady)
        say(
            f"cores {np.interp(steady, times, busy).mean():.0f}% busy, "
            f"the driver on {driver_cores:.2f} of one; "
            f"{card_bytes.max() / (workers + 1) / MIB:.0f} MiB of the card a process; "
            f"maps of {statistics.mean(each.st_size for each in maps) / 1e3:.0f} kB"
        )
        self._at_least("photos a second, steady state", rate, MIN_PHOTOS_PER_SECOND * self.on_card)
        say(f"with publishing: {1 / (1 / rate + publishing_s / count):.1f} photos a second")

    def network(self) -> None:
        segmenter, photos = self._open(self.model), self._photos()
        wall_ms, cpu_ms = time_each(segmenter.probability, 3 * photos)
        say(f"photo to map, alone on the card: {wall_ms:.1f} ms, with {cpu_ms:.1f} ms of CPU")
        used = np.mean([np.count_nonzero(segmenter.probability(rgb)) / rgb[..., 0].size for rgb in photos])
        say(f"batches of {segmenter.backend.max_batch_px / 1e6:.1f} MP; {used:.1%} of a map is above level 0")
        if not self.on_card:
            return
        flags = 3 * [torch.ones(1, device="cuda")]
        wall_ms, cpu_ms = time_each(lambda flag: (torch.cuda._sleep(10**8), flag.nonzero()), flags)
        self._at_most("CPU time over wall time while waiting", cpu_ms / wall_ms, MOST_CPU_WHILE_WAITING)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            for rgb in photos:
                segmenter.probability(rgb)
        kernels = [
            (each.self_device_time_total / 1e3 / len(photos), each.key)
            for each in profile.key_averages()
            if each.device_type == torch.autograd.DeviceType.CUDA
        ]
        say(f"GPU time a photo, copies included: {sum(ms for ms, _ in kernels):.1f} ms")
        for ms, name in sorted(kernels, reverse=True)[:8]:
            say(f"  {ms:5.2f} ms {name.replace('at::native::', '').removeprefix('void ')[:110]}")

    def decoding(self) -> None:
        from torchvision.io import ImageReadMode, decode_jpeg

        ours = self._photos()
        host = torch.empty(ours[0].shape, dtype=torch.uint8, pin_memory=self.on_card)

        def with_nvjpeg(jpeg: bytes) -> np.ndarray:
            data = torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)
            planes = decode_jpeg(data, ImageReadMode.RGB, self.device)
            if self.on_card:
                torch.cuda.synchronize()  # it decodes on a stream of its own
            return host.copy_(planes.permute(1, 2, 0).contiguous()).numpy()

        for name, decode in (("our decoder", lambda jpeg: decode_photo(jpeg, "")), ("nvJPEG", with_nvjpeg)):
            wall_ms, cpu_ms = time_each(decode, self.jpegs)
            say(f"{name}, to pixels on the host: {wall_ms:.0f} ms, with {cpu_ms:.0f} ms of CPU")
        gaps = np.abs(with_nvjpeg(self.jpegs[0])[::3].astype(np.int16) - ours[0][::3])
        say(f"their levels differ by {gaps.mean():.3f} on average, and by {gaps.max()} at most")

    def run(self, name: str) -> None:
        with self._going_on():
            getattr(self, name)()

    def _photos(self) -> list[np.ndarray]:
        return [decode_photo(jpeg, "").rgb for jpeg in self.jpegs]

    def _open(self, model: ModelFile) -> Segmenter:
        if self.on_card:
            return open_segmenter(prepare_model(model, "cuda"), 1)
        from crackdist.models.networks import load_network
        from crackdist.segment.torch_backend import TorchBackend

        return Segmenter(TorchBackend(load_network(model), torch.device("cpu"), half=True), model.info)

    def _agreement(self, name: str, model: ModelFile, photos: list[np.ndarray]) -> None:
        segmenters = (
            self._open(model),
            open_segmenter(prepare_model(model, "cpu"), max(usable_cores() // 2, 1)),
        )
        half, single = ([each.probability(rgb) for rgb in photos] for each in segmenters)
        iou = mask_iou(segmenters[0], half, single)
        self._at_least(f"{name}: IoU of the half-precision and ONNX Runtime masks", iou, MIN_MASK_IOU)

    def _halving(self, rgb: np.ndarray) -> None:
        """The limit leaves room for one tile at a time, but not for the whole photo's at once."""
        segmenter, total_bytes = self._open(self.model), torch.cuda.mem_get_info()[1]
        self._peak(self.model.name, self.model, rgb)
        peaks = []
        for batch_px in (0, 2**40):
            segmenter.backend.max_batch_px = batch_px
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            expected = segmenter.probability(rgb)
            peaks.append(torch.cuda.max_memory_reserved())
        limit_bytes = peaks[0] + (peaks[1] - peaks[0]) // 4
        try:
            torch.cuda.empty_cache()
            torch.cuda.set_per_process_memory_fraction(limit_bytes / total_bytes)
            iou = mask_iou(segmenter, [expected], [segmenter.probability(rgb)])
            batch_mp, name = segmenter.backend.max_batch_px / 1e6, f"held to {limit_bytes // MIB} MiB"
            self._at_most(f"{name}: megapixels a batch, after halving", batch_mp, rgb[..., 0].size / 1e6)
            self._at_least(f"{name}: IoU with the mask from one batch", iou, MIN_MASK_IOU)
            torch.cuda.empty_cache()
            torch.cuda.set_per_process_memory_fraction(128 * MIB / total_bytes)
            try:
                segmenter.probability(rgb)
            except crackdist.CrackdistError as error:
                say(f"held to 128 MiB: {error}", "ok")
            else:
                raise RuntimeError("A photo was segmented in 128 MiB, so the limit did not hold.")
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)

    def _peak(self, name: str, model: ModelFile, rgb: np.ndarray) -> None:
        """PyTorch does not count CUDA's context, for which a third of the budget is left."""
        torch.cuda.empty_cache()
        segmenter = self._open(model)
        segmenter.probability(rgb)
        tiles = max(segmenter.backend.max_batch_px // model.info.tile_px**2, 1)
        peak_mib, most_mib = (
            torch.cuda.max_memory_reserved() / MIB,
            GPU_MEMORY_PER_WORKER_BYTES // MIB * 2 // 3,
        )
        self._at_most(f"{name}: MiB reserved at the peak, {tiles} tiles a batch", peak_mib, most_mib)

    def _train(self, architecture: str) -> None:
        data, size_wh = self.scratch / f"{architecture}-data", (640, 512) if self.on_card else (128, 128)
        for seed, split in enumerate(["train"] * 12 + ["val"] * 2):
            rgb, mask = draw_photo(size_wh, seed)
            for name, content in (
                (f"images/{seed}.jpg", as_camera_jpeg(rgb)),
                (f"masks/{seed}.png", encode_mask(mask)),
            ):
                (data / split / name).parent.mkdir(parents=True, exist_ok=True)
                (data / split / name).write_bytes(content)
        recipe = {"imagenet_weights": False, "objective": "dice", "max_steps": 200}
        recipe |= {"batch_size": 8, "crops": {"side_px": 128}}
        if not self.on_card:
            recipe |= {"batch_size": 2, "crops": {"side_px": 64}}
        out = self.scratch / architecture
        result = crackdist.train(data, out, architecture, config=recipe, workers=1, device=self.device)
        self._at_least(f"{architecture}: Dice after training", result.best.scores["dice"], MIN_TRAINED_DICE)
        self._agreement(f"trained {architecture}", read_model(result.model), [rgb])

    def _at_least(self, name: str, value: float, least: float) -> None:
        self._judge(f"{name}: {value:.4g} (at least {least})", value >= least)

    def _at_most(self, name: str, value: float, most: float) -> None:
        self._judge(f"{name}: {value:.4g} (at most {most})", value <= most)

    def _judge(self, text: str, passed: bool) -> None:
        say(text, "ok" if passed else "FAIL")
        self.failed |= not passed

    @contextlib.contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._judge(traceback.format_exc(limit=-5)[-1500:], passed=False)


if __name__ == "__main__":
    folder, device_name, model_name, check_name = sys.argv[1:]
    torch.set_num_threads(1)
    try:
        checks = Checks(Path(folder), device_name, model_name)
    except crackdist.CrackdistError as fault:
        sys.exit(f"error: {fault}")
    checks.run(check_name)
    os._exit(checks.failed)  # a second sooner than unloading PyTorch
