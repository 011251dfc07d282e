"""The problem: what the operation is. It is plain PyTorch, and imports nothing of Lanegate."""

import torch

HIDDEN = 4096 if torch.cuda.is_available() or torch.xpu.is_available() else 512

# A case may have a `weight`, for how much it counts in the whole.
cases = [dict(n=HIDDEN, k=HIDDEN), dict(n=HIDDEN // 4, k=HIDDEN)]

# Optional:
# constants = ["w"]      the same in every call, so that `gemv_setup(w)` beside a kernel may pack it, untimed
# in_place = ["cache"]   updated by the call, compared afterwards, and put back outside the timer
# leave_alone = ["cos"]  never scaled, shifted or spiked, since it has a narrow domain
# accuracy = "exact"     or "rounding" (the default) or "allclose", or a dict with a rule for each output


def inputs(n: int, k: int) -> dict[str, torch.Tensor]:
    """Lanegate seeds this, and puts the tensors on the card."""
    return dict(x=torch.randn(1, k).bfloat16(), w=(0.02 * torch.randn(n, k)).bfloat16())


def reference(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    """Run in float64, this is the truth. As it stands, it is the control by default: cuBLAS, on an NVIDIA card."""
    return x @ w.T
