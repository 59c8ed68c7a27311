"""The dense half of point rendering: the MobileNetV3 front end and the probability branch."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

IMAGENET_MODEL = "mobilenetv3_large_100.ra_in1k"
FRONT_END_CHANNELS = {4: 24, 8: 40, 16: 80}  # by stride in pixels
_CONTRAST_CELL_PX = 8
_NOISE_FLOOR = 2 / 58  # two grey levels, standardised: flat paint must not be stretched into texture


def local_contrast(image: Tensor) -> Tensor:
    """Grey minus its surroundings, over their roughness: (N, 3, H, W) to (N, 1, H, W).

    A hairline crack on smooth concrete is about five grey levels deep, which ImageNet filters barely see.
    """

    def smooth(values: Tensor, cells: int) -> Tensor:
        coarse = F.avg_pool2d(values, _CONTRAST_CELL_PX)
        return F.avg_pool2d(coarse, cells, stride=1, padding=cells // 2, count_include_pad=False)

    def enlarge(coarse: Tensor) -> Tensor:
        return F.interpolate(coarse, scale_factor=_CONTRAST_CELL_PX, mode="bilinear")

    red, green, blue = image.split(1, dim=1)
    grey = (red + green + blue) / 3  # several times faster than a mean in ONNX Runtime
    detail = grey - enlarge(smooth(grey, 3))
    return detail * enlarge(0.7 / (smooth(detail.abs(), 5) + _NOISE_FLOOR))


class FrontEnd(nn.Module):
    """MobileNetV3-Large down to stride 16, on RGB and local contrast.

    It has no squeeze-excite, whose global pooling would make a pixel's result depend on its tile.
    """

    def __init__(self) -> None:
        super().__init__()
        mobilenet: Any = timm.create_model(IMAGENET_MODEL, in_chans=4)
        self.conv_stem, self.bn1, self.blocks = mobilenet.conv_stem, mobilenet.bn1, mobilenet.blocks[:4]
        for stage in self.blocks:
            for block in stage:
                block.se = nn.Identity()

    def load_imagenet_weights(self) -> None:
        """Downloads them on first use."""
        weights = timm.create_model(IMAGENET_MODEL, pretrained=True).state_dict()
        # The contrast channel starts with the edge-finding part of each colour filter.
        grey = weights["conv_stem.weight"].sum(dim=1, keepdim=True)
        edges = grey - grey.mean(dim=(2, 3), keepdim=True)
        weights["conv_stem.weight"] = torch.cat([weights["conv_stem.weight"], 0.5 * edges], dim=1)
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def forward(self, image: Tensor) -> dict[int, Tensor]:
        features = self.blocks[0](self.bn1(self.conv_stem(image)))
        pyramid = {}
        for stride_px, stage in zip(FRONT_END_CHANNELS, self.blocks[1:], strict=True):
            pyramid[stride_px] = features = stage(features)
        return pyramid


def _conv_block(in_channels: int, out_channels: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, padding=dilation, dilation=dilation, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


class ProbabilityBranch(nn.Module):
    """Gathers wide context top-down, then two convolution blocks give the map's features at stride 4.

    Joints and beam edges fool a local view confidently, and no interval would send them to the point
    head, so the map itself looks about 400 px around.
    """

    def __init__(self, channels: int, out_channels: int) -> None:
        super().__init__()
        wide = 2 * channels
        self.shrink = _conv_block(FRONT_END_CHANNELS[16], wide, stride=2)
        self.widen = nn.ModuleList(_conv_block(wide, wide, dilation=dilation) for dilation in (1, 2))
        self.narrow = nn.Conv2d(wide, channels, 1)
        self.laterals = nn.ModuleList(nn.Conv2d(FRONT_END_CHANNELS[s], channels, 1) for s in (16, 8, 4))
        two_blocks = nn.Sequential(
            _conv_block(channels, out_channels), _conv_block(out_channels, out_channels)
        )
        self.merges = nn.ModuleList(
            [_conv_block(channels, channels), _conv_block(channels, channels), two_blocks]
        )

    def forward(self, pyramid: dict[int, Tensor]) -> Tensor:
        features = self.shrink(pyramid[16])
        for block in self.widen:
            features = features + block(features)
        features = self.narrow(features)
        for stride_px, lateral, merge in zip((16, 8, 4), self.laterals, self.merges, strict=True):
            enlarged = F.interpolate(features, scale_factor=2, mode="nearest")
            features = merge(lateral(pyramid[stride_px]) + enlarged)
        return features
