"""CrackFormer `paper` against its literal equations in eager PyTorch, on one core.

Run `python -m benchmarks.crackformer_speed`.
"""

import time
from collections.abc import Callable

import torch

from benchmarks.crackformer_literal import literal_copy
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.networks import build_network, preset_info, save_network
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.training.crackformer_loss import CrackFormerLoss, CrackFormerLossSettings

TILE_PX = 512
REPEATS = 3  # the fastest counts; the first also warms up


def compare(name: str, literal: Callable[[], object], ours: Callable[[], object]) -> None:
    turns = [(cpu_seconds(literal), cpu_seconds(ours)) for _ in range(REPEATS)]
    literal_s, ours_s = (min(times) for times in zip(*turns, strict=True))
    print(f"{name}: literal {literal_s:.2f} s, ours {ours_s:.2f} s, {literal_s / ours_s:.1f}x", flush=True)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def training_step(network: torch.nn.Module, batch: dict[str, torch.Tensor]) -> Callable[[], None]:
    loss = CrackFormerLoss(network.train(), CrackFormerLossSettings())
    optimiser = torch.optim.SGD(network.parameters(), lr=1e-3, momentum=0.9)

    def step() -> None:
        optimiser.zero_grad()
        sum(loss(batch).values()).backward()
        optimiser.step()

    return step


def main() -> None:
    torch.set_num_threads(1)
    info = preset_info("crackformer", "paper")
    network = build_network(info).eval()
    literal = literal_copy(network)
    rgb, mask = draw_photo((TILE_PX, TILE_PX), seed=0, crack_count=2)
    tiles = torch.from_numpy(rgb)[None]

    segmenter = open_segmenter(prepare_model(save_network(network, info), "cpu"), threads=1)
    with torch.inference_mode():
        compare(f"inference, {TILE_PX} px", lambda: literal.guide(tiles), lambda: segmenter.probability(rgb))

    label = torch.from_numpy(mask)[None].float()
    batch = {"rgb": tiles, "label": label, "weight": torch.ones_like(label)}
    network.to(memory_format=torch.channels_last)  # as the training loop does
    compare(f"training step, {TILE_PX} px", training_step(literal, batch), training_step(network, batch))


if __name__ == "__main__":
    main()
