"""Every GPU check in one command, without Ray: agreement with the CPU, a training run and throughput.

    python -m benchmarks.gpu_checks [PHOTO...]

With no photos it draws one of 24 MP. It exits with 1 if a check fails. `--rehearse` runs the same
steps on the CPU at a small size; that tests this script, and says nothing about a GPU.
"""

import argparse
import importlib.util
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

import crackdist
from benchmarks.timing import copy_photos, cpu_name, refuse_mixed_sizes, time_usual_stack
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores
from crackdist.masks.files import encode_mask
from crackdist.models.files import ModelFile, read_model
from crackdist.models.networks import load_network
from crackdist.segment.devices import resolve_device
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import Segmenter
from crackdist.segment.torch_backend import TorchBackend

MIN_MASK_IOU = 0.98
MIN_TRAINED_DICE = 0.6  # on drawn cracks, which any working training run learns at once
MIN_PHOTOS_PER_SECOND = 20
MIN_SPEED_UP = 4


def check(name: str, value: float, least: float) -> bool:
    print(f"{'ok  ' if value >= least else 'FAIL'} {name}: {value:.3f} (at least {least})", flush=True)
    return value >= least


def write_drawn(path: Path, size_wh: tuple[int, int], seed: int) -> np.ndarray:
    rgb, mask = draw_photo(size_wh, seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), rgb[..., ::-1])
    return mask


def check_agreement(name: str, model: ModelFile, photo: Path, device: str) -> bool:
    rgb = decode_photo(photo.read_bytes(), photo.name).rgb
    on_cpu = open_segmenter(prepare_model(model, "cpu"), torch.get_num_threads())
    in_half = Segmenter(TorchBackend(load_network(model), torch.device(device), half=True), model.info)
    first, second = (each.to_mask(each.probability(rgb)) for each in (on_cpu, in_half))
    iou = (first & second).sum() / max((first | second).sum(), 1)
    return check(f"{name}: IoU of the half-precision and ONNX Runtime masks", iou, MIN_MASK_IOU)


def check_training(scratch: Path, device: str, rehearse: bool) -> list[bool]:
    data = scratch / "labelled"
    for seed, split in enumerate(["train"] * 12 + ["val"] * 2):
        mask = write_drawn(data / split / f"images/{seed}.jpg", (128, 128) if rehearse else (640, 512), seed)
        (data / split / "masks").mkdir(exist_ok=True)
        (data / split / f"masks/{seed}.png").write_bytes(encode_mask(mask))
    recipe = {"imagenet_weights": False, "objective": "dice", "max_steps": 600}
    if rehearse:
        recipe |= {"max_steps": 200, "batch_size": 2, "crops": {"side_px": 64}}
    passed = []
    for model in ("pointrend", "crackformer"):
        result = crackdist.train(data, scratch / model, model, config=recipe, workers=1, device=device)
        passed.append(check(f"{model}: Dice after training", result.best.scores["dice"], MIN_TRAINED_DICE))
        passed.append(check_agreement(model, read_model(result.model), data / "val/images/12.jpg", device))
    return passed


def check_throughput(photos: list[Path], scratch: Path, device: str, rehearse: bool) -> list[bool]:
    counts, seconds = (2, 200) if rehearse else (64, 464), []
    for count in counts:
        survey = copy_photos(photos, scratch / f"survey-{count}", count)
        summary = crackdist.inspect(survey, scratch / f"out-{count}", device=device)
        if summary.counts.ok != count:
            raise SystemExit(summary.failures[0].error)
        seconds.append(summary.throughput.seconds)
    rate = (counts[1] - counts[0]) / (seconds[1] - seconds[0])
    passed = [check("photos a second, steady state", rate, MIN_PHOTOS_PER_SECOND)]
    if rehearse or not importlib.util.find_spec("monai"):
        print("The usual stack was not timed: that needs a GPU and the benchmarks extra.")
        return passed
    crackdist.inspect(copy_photos(photos, scratch / "one", 1), scratch / "masks", save_masks=True)
    (mask,) = (scratch / "masks/masks").iterdir()
    usual_s = time_usual_stack("cuda", photos[0], mask, usable_cores()).seconds
    return [*passed, check("times the usual stack in half precision", rate * usual_s, MIN_SPEED_UP)]


def run_checks(photos: list[Path], scratch: Path, rehearse: bool) -> bool:
    device = resolve_device("cpu" if rehearse else "cuda")
    print("A rehearsal on the CPU" if rehearse else torch.cuda.get_device_name())
    print(f"{usable_cores()} cores of {cpu_name()}")
    if not photos:
        photos = [scratch / "drawn.jpg"]
        write_drawn(photos[0], (256, 192) if rehearse else (6000, 4000), seed=0)
    refuse_mixed_sizes(photos)
    passed = [check_agreement("bundled", read_model(), photos[0], device)]
    return all(
        passed
        + check_training(scratch, device, rehearse)
        + check_throughput(photos, scratch, device, rehearse)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="*")
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        try:
            sys.exit(0 if run_checks(options.photos, Path(folder), options.rehearse) else 1)
        except crackdist.CrackdistError as error:
            sys.exit(f"error: {error}")
