"""The built-in `control` of the torch backend: the gather's arithmetic, one PyTorch op for each step."""

from collections.abc import Callable

import torch

AddProduct = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


def _fma(total: torch.Tensor, values: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Rounds once. The sum is rounded to odd in float64, so that rounding it again to float32 loses nothing."""
    product, addend = values.double() * weight.double(), total.double()
    wide = product + addend
    of_addend = wide - product
    lost = (product - (wide - of_addend)) + (addend - of_addend)
    is_even_and_inexact = (wide.view(torch.int64) & 1 == 0) & (lost != 0) & wide.isfinite()
    return torch.where(is_even_and_inexact, wide.nextafter(lost * torch.inf), wide).float()


def _gather_by(add_product: AddProduct) -> Callable[..., torch.Tensor]:
    def gather(
        rows: torch.Tensor,
        weights: torch.Tensor,
        route_map: torch.Tensor,
        shared: torch.Tensor | None = None,
        scale: float = 1.0,
    ) -> torch.Tensor:
        total = rows.new_zeros((weights.shape[0], rows.shape[1]), dtype=torch.float32)
        for routes, weight in zip(route_map.unbind(1), weights.unbind(1), strict=True):
            added = add_product(total, rows.index_select(0, routes.clamp(min=0)).float(), weight[:, None])
            total = torch.where(routes[:, None] < 0, total, added)
        routed = total.to(rows.dtype)
        if shared is None:
            return routed
        return (shared.float() + (routed.float() * scale).to(rows.dtype).float()).to(rows.dtype)

    return gather


control = _gather_by(lambda total, values, weight: total + values * weight)
fused_control = _gather_by(_fma)
