import torch


def control(rows: torch.Tensor, weights: torch.Tensor, route_map: torch.Tensor) -> torch.Tensor:
    """The incumbent: one token and one slot at a time."""
    out = torch.zeros(weights.shape[0], rows.shape[1], device=rows.device)
    for token, routes in enumerate(route_map.tolist()):
        for slot, row in enumerate(routes):
            if row >= 0:
                out[token] += rows[row].float() * weights[token, slot]
    return out.to(rows.dtype)


def batched(out: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor, route_map: torch.Tensor) -> None:
    """All tokens at once. The slots are still added in order, which `.sum()` would not promise."""
    total = torch.zeros(out.shape, device=out.device)
    for routes, weight in zip(route_map.unbind(1), weights.unbind(1), strict=True):
        terms = rows.index_select(0, routes.clamp(min=0)).float().mul_(weight[:, None])
        # A sum that began at +0 is never -0, so adding +0 is the same as skipping the slot.
        total += terms.index_fill_(0, (routes < 0).nonzero()[:, 0], 0.0)
    out.copy_(total)
