import torch

EPSILON = 1e-6


def per_head(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """The incumbent normalises the attention heads of `x` (tokens, heads, width) one after another."""
    heads = []
    for head in x.unbind(1):
        wide = head.float()
        variance = wide.pow(2).mean(-1, keepdim=True)
        heads.append(weight * (wide * torch.rsqrt(variance + EPSILON)).to(x.dtype))
    return torch.stack(heads, 1)


def all_heads(out: torch.Tensor, x: torch.Tensor, weight: torch.Tensor) -> None:
    """The same roundings, for all heads at once and in place."""
    wide = x.float()
    wide *= wide.square().mean(-1, keepdim=True).add_(EPSILON).rsqrt_()
    out.copy_(wide).mul_(weight)
