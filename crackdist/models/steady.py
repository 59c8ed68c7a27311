"""Point rendering's `steady` network: by its build, blind to quarter turns, exposure and the light's colour.

It reads ratios of light and never light itself, and does all its dense work in plain convolutions from
stride 4 down, which a CPU runs near its peak.
"""

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional as F

from crackdist.models.base import PointNetwork
from crackdist.models.turning import TURNS, TurningConv, TurningNorm, turning_block

CELL_PX = 4
MAP_STRIDE_PX = 2
_BLACK_LEVEL = 4  # added before the logarithm, which would stretch the noise of shadows without end
_MIDDLE_LEVEL = 128  # whose logarithm is 0, where half precision is finest
_ROUGHNESS_FLOOR = 0.006  # under a grey level: flat paint must not be stretched into texture
_QUARTERS = (0, 3, 1, 2)  # the turn that answers for each quarter of a cell, in reading order


class SteadyConfig(BaseModel, frozen=True, extra="forbid"):
    channels: tuple[int, int, int, int]  # at strides 4, 8, 16 and 32; multiples of 4
    depths: tuple[int, int, int]  # 3×3 convolutions on the way down, at strides 8, 16 and 32
    map_channels: int
    patch_px: int
    head_channels: int


PRESET = SteadyConfig(
    channels=(32, 48, 64, 128), depths=(1, 2, 3), map_channels=16, patch_px=9, head_channels=64
)


def _mean_around(values: Tensor, cells: int) -> Tensor:
    return F.avg_pool2d(values, cells, stride=1, padding=cells // 2, count_include_pad=False)


def _cell_means(rows: Tensor, channels: int = 1) -> Tensor:
    """(N, channels, H / 4, W / 4) from (N, H / 4, 4, W × channels). Pooling layers take thrice as long."""
    count, height = rows.shape[:2]
    mixing = torch.eye(channels, device=rows.device).repeat(CELL_PX, 1) / CELL_PX**2
    means = rows.sum(2).reshape(-1, CELL_PX * channels) @ mixing
    return means.reshape(count, height, -1, channels).permute(0, 3, 1, 2)


def read_light(tiles: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Log grey (N, 1, H, W); then by cell, the gain that evens out roughness, and five ratios."""
    count, height, width, _ = tiles.shape
    levels = tiles.float().reshape(count, -1, CELL_PX, width * 3)
    # Sixteen pixels to a row of the product, since a CPU works on that many at once.
    mixing = torch.eye(16, device=tiles.device).repeat_interleave(3, dim=0, output_size=48) / (
        3 * _MIDDLE_LEVEL
    )
    black = mixing.new_full((16,), _BLACK_LEVEL / _MIDDLE_LEVEL)
    grey = torch.addmm(black, levels.reshape(-1, 48), mixing).log().reshape(count, -1, CELL_PX, width)
    cells = _cell_means(grey)
    grain = (grey - F.interpolate(cells, scale_factor=(1, CELL_PX)).transpose(1, 2)).abs()
    roughness = _mean_around(F.avg_pool2d(_cell_means(grain), 2), 5) + _ROUGHNESS_FLOOR
    roughness = F.interpolate(roughness, scale_factor=2)
    gain = 0.5 / roughness
    red, green, blue = ((_cell_means(levels, 3) + _BLACK_LEVEL) / _MIDDLE_LEVEL).log().split(1, dim=1)
    tones = torch.cat([2 * cells, 6 * (red - blue), 12 * green - 6 * (red + blue)], dim=1)
    surroundings = F.interpolate(_mean_around(F.avg_pool2d(tones, 8), 5), scale_factor=8, mode="bilinear")
    ratios = [
        0.5 * gain * (cells - _mean_around(cells, 5)),
        torch.log(roughness / 0.03),
        tones - surroundings,
    ]
    return grey.reshape(count, 1, height, width), gain, torch.cat(ratios, dim=1)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv, self.norm = TurningConv(channels, channels, 3), TurningNorm(channels)

    def forward(self, features: Tensor) -> Tensor:
        return (self.norm(self.conv(features)) + features).relu_()


class _Detail(TurningConv):
    """Filters that sum to zero: on log light, they give the same at any exposure."""

    def filters(self) -> Tensor:
        filters = super().filters()
        return filters - filters.mean(dim=(2, 3), keepdim=True)


class Steady(PointNetwork):
    config: SteadyConfig

    def __init__(self, config: SteadyConfig) -> None:
        super().__init__()
        self.config = config
        widths = config.channels
        self.detail = _Detail(1, widths[0], 2 * CELL_PX, from_picture=True)
        self.ratios = TurningConv(5, widths[0], 3, from_picture=True)
        self.first_norm = TurningNorm(widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(
                turning_block(widths[level], widths[level + 1], 2 if level else 4, stride=2),
                *(_Residual(widths[level + 1]) for _ in range(depth)),
            )
            for level, depth in enumerate(config.depths)
        )
        self.narrow = nn.ModuleList(TurningConv(widths[level + 1], widths[level], 1) for level in (2, 1, 0))
        self.up = nn.ModuleList(
            [_Residual(widths[2]), _Residual(widths[1]), turning_block(widths[0], config.map_channels)]
        )
        self.classifier = TurningConv(config.map_channels, TURNS, 1)
        self.prior = nn.Parameter(torch.tensor([-3.5]))  # cracks are rare

        hidden = config.head_channels
        self.head_patch = _Detail(1, hidden, config.patch_px, from_picture=True)
        self.head_fine = TurningConv(config.map_channels, hidden, 1)
        self.head_plain = nn.Linear(6, hidden // TURNS)
        self.head_hidden = TurningConv(hidden, hidden, 1)
        self.head_shift = nn.Parameter(torch.zeros(hidden // TURNS))
        self.correction = nn.Parameter(torch.zeros(hidden // TURNS))  # at first, the head agrees with the map

    def guide(self, tiles: Tensor) -> tuple[Tensor, list[Tensor]]:
        with torch.autocast(tiles.device.type, enabled=False):  # a hairline is lost in bfloat16's rounding
            grey, gain, ratios = (each.to(self.prior.dtype) for each in read_light(tiles))
            detail = self._read_detail(F.pad(grey, [CELL_PX // 2] * 4, mode="replicate"))
        pyramid = [self.first_norm(self.ratios(ratios) + detail * gain).relu_()]
        for stage in self.down:
            pyramid.append(stage(pyramid[-1]))
        fine = pyramid.pop()
        for narrow, merge in zip(self.narrow, self.up, strict=True):
            fine = merge(pyramid.pop() + F.interpolate(narrow(fine), scale_factor=2))
        turned = self.classifier.filters()
        quarters = F.conv2d(fine, torch.stack([turned[turn] for turn in _QUARTERS]), self.prior.repeat(TURNS))
        logits = F.pixel_shuffle(quarters, 2)
        return F.interpolate(logits, scale_factor=MAP_STRIDE_PX, mode="bilinear"), [
            grey,
            gain,
            ratios,
            fine,
            logits,
        ]

    def _read_detail(self, grey: Tensor) -> Tensor:
        if not self.training:
            return F.conv2d(grey, self.detail.filters(), stride=CELL_PX)
        # The same sums. Folded into cells, their gradient takes a fifth of the time.
        cells = F.pixel_unshuffle(grey, CELL_PX).contiguous(memory_format=torch.channels_last)
        return F.conv2d(cells, F.pixel_unshuffle(self.detail.filters(), CELL_PX))

    def render(self, points_nyx: Tensor, features: list[Tensor]) -> Tensor:
        grey, gain, ratios, fine, logits = features
        gain, ratios, fine = (_bilinear(each, points_nyx, CELL_PX) for each in (gain, ratios, fine))
        logits = _bilinear(logits, points_nyx, MAP_STRIDE_PX)
        with torch.autocast(grey.device.type, enabled=False):
            detail = self.head_patch.at_points(_patches(grey, points_nyx, self.config.patch_px)) * gain
        plain = self.head_plain(torch.cat([ratios, logits / 4], dim=1)).repeat(1, TURNS)
        hidden = (detail + self.head_fine.at_points(fine) + plain).relu()
        hidden = (self.head_hidden.at_points(hidden) + self.head_shift.repeat(TURNS)).relu()
        return logits[:, 0] + hidden @ self.correction.repeat(TURNS)


def _patches(image: Tensor, points_nyx: Tensor, side_px: int) -> Tensor:
    _, _, height, width = image.shape
    steps = torch.arange(side_px, device=image.device) - side_px // 2
    rows = points_nyx[:, :1] * height + (points_nyx[:, 1:2] + steps).clamp(min=0).clamp(max=height - 1)
    columns = (points_nyx[:, 2:] + steps).clamp(min=0).clamp(max=width - 1)
    index = (rows * width)[:, :, None] + columns[:, None]
    return image.flatten().gather(0, index.flatten()).view(-1, side_px**2)


def _bilinear(features: Tensor, points_nyx: Tensor, stride_px: int) -> Tensor:
    _, _, height, width = features.shape
    rows = features.permute(0, 2, 3, 1).flatten(0, 2)
    cells = ((points_nyx[:, 1:].float() + 0.5) / stride_px - 0.5).clamp(min=0)
    corner = cells.floor()
    down, right = (cells - corner).to(features.dtype).split(1, dim=1)
    y, x = corner.long().unbind(1)
    ys = torch.stack([y, (y + 1).clamp(max=height - 1)]) + points_nyx[:, 0] * height
    xs = torch.stack([x, (x + 1).clamp(max=width - 1)])
    corners = rows.index_select(0, (ys[:, None] * width + xs).flatten()).view(4, -1, rows.shape[1])
    weights = torch.stack([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right])
    return (corners * weights).sum(0)
