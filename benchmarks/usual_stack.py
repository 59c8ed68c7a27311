"""The stack that a user would assemble: MONAI's sliding window, a ResNet-34 U-Net and skan, file to rows.

Its time does not depend on its weights, so they are random. Their mask would be noise and unfairly slow to
measure, so skan is given the mask that crackdist saved for the same photo.

    python -m benchmarks.usual_stack torch|onnx|cuda PHOTO MASK THREADS
"""

import io
import sys
import time
from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd
import segmentation_models_pytorch as smp
import skan
import torch
from monai.inferers import sliding_window_inference
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

WINDOW_PX, OVERLAP = 512, 0.125
type Predictor = Callable[[torch.Tensor], torch.Tensor]


def make_predictor(engine: str) -> Predictor:
    unet = smp.Unet("resnet34", encoder_weights=None).eval()
    if engine == "onnx":
        from crackdist.segment.onnx_backend import onnxruntime  # with its telemetry switched off

        graph = io.BytesIO()
        torch.onnx.export(
            unet, torch.zeros(1, 3, WINDOW_PX, WINDOW_PX), graph, input_names=["x"], dynamo=False
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(graph.getvalue(), options)
        return lambda windows: torch.from_numpy(session.run(None, {"x": windows.contiguous().numpy()})[0])
    unet = (unet.cuda().half() if engine == "cuda" else unet).to(memory_format=torch.channels_last)
    return lambda windows: unet(windows.contiguous(memory_format=torch.channels_last))


def inspect(bgr: np.ndarray, mask: np.ndarray, predictor: Predictor, engine: str) -> pd.DataFrame:
    pixels = torch.from_numpy(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    pixels = pixels.cuda().half() if engine == "cuda" else pixels.float()
    with torch.inference_mode():
        logits = sliding_window_inference(
            pixels.permute(2, 0, 1)[None] / 255, WINDOW_PX, 16 if engine == "cuda" else 1, predictor, OVERLAP
        )
        (logits > 0).cpu()
    skeleton = skan.Skeleton(skeletonize(mask) * 2 * distance_transform_edt(mask))
    return skan.summarize(skeleton, separator="_")


def main(engine: str, photo: str, mask_file: str, threads: str) -> None:
    """Prints the photo's seconds and CPU seconds, without imports, compilation or any other warming up."""
    torch.set_num_threads(int(threads))
    cv2.setNumThreads(int(threads))
    predictor, mask = make_predictor(engine), cv2.imread(mask_file, cv2.IMREAD_GRAYSCALE) > 0
    warm_up = cv2.imread(photo) if engine == "cuda" else np.zeros((WINDOW_PX, 2 * WINDOW_PX, 3), np.uint8)
    inspect(warm_up, np.eye(9, dtype=bool), predictor, engine).to_parquet()
    start, cpu_start = time.perf_counter(), time.process_time()
    inspect(cv2.imread(photo), mask, predictor, engine).to_parquet()
    print(time.perf_counter() - start, time.process_time() - cpu_start)


if __name__ == "__main__":
    main(*sys.argv[1:])
