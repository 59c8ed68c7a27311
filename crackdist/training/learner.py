"""Everything that a training step changes: weights, their running average, and the optimisers' state."""

import copy
import warnings
from collections import defaultdict

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from crackdist.datasets.crops.stream import Crop
from crackdist.models.base import CrackNetwork, PointNetwork
from crackdist.training.crackformer_loss import CrackFormerLoss
from crackdist.training.distributed import worker_count
from crackdist.training.optimisers import build_optimisers, learning_rate
from crackdist.training.pointrend_loss import PointRendLoss
from crackdist.training.settings import Precision, TrainSettings


class Learner:
    def __init__(self, network: CrackNetwork, settings: TrainSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.network, self.averaged = network, copy.deepcopy(network).eval()
        self._states = _float_state(self.averaged), _float_state(network)
        self._loss = _build_loss(network, settings)
        if worker_count() > 1:
            # A 1×1 filter's two layouts are the same bytes under different strides.
            warnings.filterwarnings("ignore", "Grad strides do not match")
            device_ids = [device] if device.type == "cuda" else None
            self._loss = DistributedDataParallel(self._loss, device_ids, broadcast_buffers=False)
        self._optimisers = build_optimisers(network, settings.optimiser)
        self._dtype = choose_dtype(settings.precision, device)
        self._scaler = torch.GradScaler(device.type, enabled=self._dtype == torch.float16)

    def step(self, batch: Crop, steps_done: int) -> dict[str, Tensor]:
        """Learn from this worker's part of a batch. Returns the whole batch's loss, part by part."""
        torch.backends.cudnn.benchmark = True  # every crop has one size, unlike the photos of validation
        try:
            parts = self._find_gradients(batch)
        finally:
            torch.backends.cudnn.benchmark = False
        self._descend(learning_rate(self.settings.optimiser, steps_done, self.settings.max_steps))
        self._average(steps_done)
        return parts

    def _find_gradients(self, batch: Crop) -> dict[str, Tensor]:
        self.network.zero_grad()
        with torch.autocast(self.device.type, self._dtype, enabled=self._dtype is not None):
            parts = self._loss(batch)
        self._scaler.scale(torch.stack(list(parts.values())).sum()).backward()
        return {name: part.detach() for name, part in parts.items()}

    def _descend(self, rate: float) -> None:
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
            for group in optimiser.param_groups:
                group["lr"] = rate
        if limit := self.settings.optimiser.max_gradient_norm:
            norm = nn.utils.get_total_norm([p.grad for p in self.network.parameters() if p.grad is not None])
            # After a float16 overflow, this spares the optimiser that has none: its gradients go to zero.
            nn.utils.clip_grads_with_norm_(self.network.parameters(), limit, norm.nan_to_num(torch.inf))
        for optimiser in self._optimisers:
            self._scaler.step(optimiser)
        self._scaler.update()

    @torch.no_grad()
    def _average(self, steps_done: int) -> None:
        decay = min(self.settings.average_decay, (1 + steps_done) / (10 + steps_done)) if steps_done else 0
        torch._foreach_lerp_(*self._states, 1 - decay)

    def agree_on_average(self) -> None:
        """Workers each keep their own norm statistics. The first worker's are the ones saved."""
        if worker_count() > 1:
            for buffer in self.averaged.buffers():
                dist.broadcast(buffer, 0)

    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(list(self.network.parameters())).isfinite())

    def tensors(self) -> dict[str, Tensor]:
        groups = {"network": self.network.state_dict(), "averaged": self.averaged.state_dict()}
        groups["scaler"] = {name: torch.tensor(value) for name, value in self._scaler.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                groups[f"optimiser{number}.{index}"] = state
        return {
            f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()
        }

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        self.network.load_state_dict(groups["network"])
        self.averaged.load_state_dict(groups["averaged"])
        if groups["scaler"]:
            self._scaler.load_state_dict({name: value.item() for name, value in groups["scaler"].items()})
        for number, optimiser in enumerate(self._optimisers):
            parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
            state = {
                index: _laid_out_like(parameter, groups[f"optimiser{number}.{index}"])
                for index, parameter in enumerate(parameters)
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, or None for plain float32."""
    if precision == "auto" and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision)


def _build_loss(network: CrackNetwork, settings: TrainSettings) -> nn.Module:
    loss = (
        PointRendLoss(network, settings.pointrend_loss)
        if isinstance(network, PointNetwork)
        else CrackFormerLoss(network, settings.crackformer_loss)
    )
    if settings.compile:
        loss.compile()
    return loss


def _float_state(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in (*network.parameters(), *network.buffers()) if tensor.is_floating_point()]


def _laid_out_like(parameter: Tensor, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Files hold contiguous tensors, but fused AdamW pairs state with weights by their place in memory."""
    return {
        name: torch.empty_like(parameter).copy_(tensor) if tensor.shape == parameter.shape else tensor
        for name, tensor in state.items()
    }
