"""The built-in `control` of the torch backend: the gather's arithmetic, one PyTorch op for each step."""

import torch


def control(
    rows: torch.Tensor,
    weights: torch.Tensor,
    route_map: torch.Tensor,
    shared: torch.Tensor | None = None,
    scale: float = 1.0,
) -> torch.Tensor:
    total = rows.new_zeros((weights.shape[0], rows.shape[1]), dtype=torch.float32)
    for routes, weight in zip(route_map.unbind(1), weights.unbind(1), strict=True):
        term = rows.index_select(0, routes.clamp(min=0)).float() * weight[:, None]
        total = torch.where(routes[:, None] < 0, total, total + term)
    routed = total.to(rows.dtype)
    if shared is None:
        return routed
    return (shared.float() + (routed.float() * scale).to(rows.dtype).float()).to(rows.dtype)
