"""A problem in KernelBench's format."""

import torch
from torch import Tensor, nn

batch_size = 16
features = 256
scale_shape = (features,)


class Model(nn.Module):
    def __init__(self, features: int, scale_shape: tuple[int]) -> None:
        super().__init__()
        self.linear = nn.Linear(features, features)
        self.scale = nn.Parameter(torch.randn(scale_shape))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.linear(x) * self.scale)


def get_inputs() -> list[object]:
    return [torch.rand(batch_size, features)]


def get_init_inputs() -> list[object]:
    return [features, scale_shape]
