"""The blocks of "CrackFormer: Transformer Network for Fine-Grained Crack Detection".

Shapes: N tiles, C channels, H and W their sides, P = H * W pixels, h heads, k key depth, v value depth.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv_norm(in_width: int, out_width: int, kernel_px: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_width, out_width, kernel_px, padding=kernel_px // 2, bias=False),
        nn.BatchNorm2d(out_width),
    )


def plain_block(in_width: int, out_width: int) -> nn.Sequential:
    """SegNet's 3×3 layer."""
    return conv_norm(in_width, out_width, 3).append(nn.ReLU(inplace=True))


def _by_pixel(features: Tensor, *channel_shape: int) -> Tensor:
    """(N, C, H, W) to (N, P, *channel_shape), which copies nothing in the channels-last layout."""
    return features.permute(0, 2, 3, 1).reshape(features.shape[0], -1, *channel_shape)


class SelfAttention(nn.Module):
    """Eq. 1 and 2 at an intra-depth of one.

    Both multiply the queries by a (k, v) context, so the contexts are added first and multiplied once.
    """

    def __init__(self, width: int, heads: int, key_depth: int, position_kernel_px: int) -> None:
        super().__init__()
        self.heads, self.key_depth, self.value_depth = heads, key_depth, width // heads
        self.reach_px = position_kernel_px // 2
        self.queries = nn.Conv2d(width, heads * key_depth, 1)
        self.keys = nn.Conv2d(width, key_depth, 1, bias=False)  # the softmax would cancel a bias
        self.values = nn.Conv2d(width, self.value_depth, 1)
        self.position_kernel = nn.Parameter(
            torch.randn(key_depth, 1, position_kernel_px, position_kernel_px) / position_kernel_px
        )

    def forward(self, features: Tensor) -> Tensor:
        tiles, _, height, width = features.shape
        values = self.values(features)
        queries = _by_pixel(self.queries(features), self.heads, self.key_depth)
        attended = (queries @ self._position_context(values)).flatten(1, 2)  # (N, P * h, v)
        attended += queries.flatten(1, 2) @ self._content_context(self.keys(features), values).to(
            queries.dtype
        )
        return attended.reshape(tiles, height, width, self.keys.in_channels).permute(0, 3, 1, 2)

    def _position_context(self, values: Tensor) -> Tensor:
        """(N, P, k, v). The value channels share one kernel, so each is convolved as a picture of its own."""
        tiles, _, height, width = values.shape
        planes = values.reshape(-1, height, width, 1).permute(0, 3, 1, 2)
        context = F.conv2d(planes, self.position_kernel, padding=self.reach_px)
        context = context.permute(0, 2, 3, 1).reshape(tiles, self.value_depth, -1, self.key_depth)
        return context.permute(0, 2, 3, 1)

    def _content_context(self, keys: Tensor, values: Tensor) -> Tensor:
        """(N, k, v). A 512 px tile's softmax weights, near 4e-6, are too small for half precision."""
        precise = torch.promote_types(keys.dtype, torch.float32)
        with torch.autocast(keys.device.type, enabled=False):
            return keys.flatten(2).to(precise).softmax(2) @ values.flatten(2).transpose(1, 2).to(precise)


class SelfAttentionBlock(nn.Module):
    """Self-attention between two 1×1 layers, as a residual bottleneck."""

    def __init__(self, in_width: int, out_width: int, attention: SelfAttention) -> None:
        super().__init__()
        inner_width = attention.keys.in_channels
        self.reduce = conv_norm(in_width, inner_width)
        self.attention = attention
        self.expand = conv_norm(inner_width, out_width)
        self.shortcut = nn.Identity() if in_width == out_width else conv_norm(in_width, out_width)

    def forward(self, features: Tensor) -> Tensor:
        attended = self.expand(self.attention(self.reduce(features).relu_()))
        return attended.add_(self.shortcut(features)).relu_()


class ScalingAttention(nn.Module):
    """Eq. 3 and 4, and the 1×1 convolution that turns the gated features into one side's logits."""

    def __init__(self, encoder_width: int, decoder_width: int, side_width: int) -> None:
        super().__init__()
        self.gate = conv_norm(encoder_width, side_width, 3)
        self.features = conv_norm(decoder_width, side_width, 3)
        self.to_logit = nn.Conv2d(side_width, 1, 1)

    def mask(self, encoded: list[Tensor]) -> Tensor:
        return self.gate(torch.cat(encoded, 1)).sigmoid()

    def forward(self, mask: Tensor, decoded: list[Tensor]) -> Tensor:
        return self.to_logit(mask * self.features(torch.cat(decoded, 1)))


def pool(features: Tensor) -> tuple[Tensor, Tensor]:
    """2×2 maxima, and the index of each."""
    if torch.onnx.is_in_onnx_export():
        return _OnnxPool.apply(features)
    return F.max_pool2d(features, 2, return_indices=True)


def unpool(features: Tensor, indices: Tensor) -> Tensor:
    if torch.onnx.is_in_onnx_export():
        return _OnnxUnpool.apply(features, indices)
    return F.max_unpool2d(features, indices, [2, 2])


# PyTorch does not export unpooling. ONNX has the pair, but counts indices over the whole tensor where
# PyTorch counts within a channel, so the two are replaced together.
_ONNX_WINDOW = {"kernel_shape_i": (2, 2), "strides_i": (2, 2)}


class _OnnxPool(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, features: Tensor) -> tuple[Tensor, Tensor]:
        return F.max_pool2d(features, 2, return_indices=True)

    @staticmethod
    def symbolic(graph: Any, features: Any) -> Any:
        return graph.op("MaxPool", features, outputs=2, **_ONNX_WINDOW)


class _OnnxUnpool(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, features: Tensor, indices: Tensor) -> Tensor:
        size = [2 * int(side) for side in features.shape[2:]]  # F.max_unpool2d refuses traced sizes
        return torch.ops.aten.max_unpool2d(features, indices, size)

    @staticmethod
    def symbolic(graph: Any, features: Any, indices: Any) -> Any:
        unpooled = graph.op("MaxUnpool", features, indices, **_ONNX_WINDOW)
        # This changes no value, but brings ONNX Runtime back to its blocked layout, which spares
        # the decoder some conversions.
        return graph.op("MaxPool", unpooled, kernel_shape_i=(1, 1))
