# ruff: noqa: ANN001, ANN003, ANN201
# mypy: ignore-errors
"""Uses all that a problem file may hold."""

import torch

cases = [
    dict(lengths=(3, 1), d=8, dtype=torch.bfloat16, weight=3),
    dict(lengths=(), d=5, dtype=torch.float32, name="empty"),
]
constants = ["w"]
leave_alone = "gate"
outputs = ["y", "top", "positive", "packed", "rows"]
accuracy = {"positive": "exact"}


def inputs(lengths, d, dtype):
    rows = sum(lengths)
    return dict(
        x=torch.randn(d, rows, dtype=dtype).T,
        w=torch.randn(d, 2 * d, dtype=dtype)[:, ::2],
        gate=torch.rand(1, dtype=dtype).expand(d),
        biases=[torch.randn(d, dtype=dtype), None],
        cache=torch.zeros(6, d, dtype=dtype),
        slots=torch.randperm(6)[:rows],
        scale=2.0,
    )


def reference(x, w, gate, biases, cache, slots, scale):
    assert isinstance(scale, float)
    cache[slots] = x
    y = (x @ w) * gate * scale + biases[0]
    return y, x.argmax(-1), x > 0, x.clamp(-400, 400).to(torch.float8_e4m3fn), None, len(x)


def packed_setup(w):
    return dict(wt=w.T.contiguous())


def packed(y, x, wt, gate, biases, cache, slots, scale, dtype):
    assert x.shape[0] < 2 or not x.is_contiguous()
    cache.index_copy_(0, slots, x)
    y.copy_(((x.double() @ wt.double().T) * gate * scale + biases[0]).to(dtype))
    return dict(rows=len(x), packed=x.clamp(-400, 400).to(torch.float8_e4m3fn), positive=x > 0, top=x.argmax(-1))


def forgets_the_cache(a, b, c, e, f, g, h):
    return reference(a, b, c, e, f.clone(), g, h)


def peeks_setup(x):
    return x


def peeks(**inputs):
    return reference(**inputs)
