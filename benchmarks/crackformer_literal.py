"""CrackFormer with its attention written as the paper's equations read, index by index.

The tests hold the package's regrouped form equal to this one, and crackformer_speed.py times the two.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from crackdist.models.crackformer import CrackFormer
from crackdist.models.crackformer_blocks import SelfAttention, SelfAttentionBlock


class LiteralSelfAttention(nn.Module):
    """Letters: b tiles, h heads, k key depth, v value depth, u intra-depth, m and n pixels."""

    def __init__(self, weights: SelfAttention) -> None:
        super().__init__()
        self.weights = weights

    def forward(self, features: Tensor) -> Tensor:
        layer, (tiles, width, rows, columns) = self.weights, features.shape
        queries = layer.queries(features).reshape(tiles, layer.heads, layer.key_depth, -1)
        keys = layer.keys(features).reshape(tiles, 1, layer.key_depth, -1)
        values = layer.values(features).reshape(tiles, 1, layer.value_depth, rows, columns)

        content_context = torch.einsum("bukm,buvm->bkv", keys.softmax(-1), values.flatten(3))
        content = torch.einsum("bhkn,bkv->bhvn", queries, content_context)  # eq. 1

        kernel = layer.position_kernel[:, :, None]  # (k, u, 1, r, r): the same for every value channel
        position_context = F.conv3d(values, kernel, padding=(0, layer.reach_px, layer.reach_px))
        position = torch.einsum("bhkn,bkvn->bhvn", queries, position_context.flatten(3))  # eq. 2

        return (content + position).reshape(tiles, width, rows, columns)


class LiteralCrackFormer(CrackFormer):
    def normalise(self, tiles: Tensor) -> Tensor:
        return super().normalise(tiles).contiguous()  # PyTorch's default layout


def literal_copy(network: CrackFormer) -> CrackFormer:
    literal = LiteralCrackFormer(network.config).to(network.pixel_mean.dtype).train(network.training)
    literal.load_state_dict(network.state_dict())
    for block in [module for module in literal.modules() if isinstance(module, SelfAttentionBlock)]:
        block.attention = LiteralSelfAttention(block.attention)
    return literal
