"""A solution of `scaled_linear.py`: the scale is folded into the weights."""

import torch
from torch import Tensor, nn


class ModelNew(nn.Module):
    def __init__(self, features: int, scale_shape: tuple[int]) -> None:
        super().__init__()
        # Drawn in the problem's order, and so equal to its weights.
        linear, scale = nn.Linear(features, features), torch.randn(scale_shape)
        self.weight = nn.Parameter(linear.weight.T * scale)
        self.bias = nn.Parameter(linear.bias * scale)

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, x, self.weight).relu_()
