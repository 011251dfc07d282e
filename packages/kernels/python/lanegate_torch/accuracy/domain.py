"""A GPU operator that is given a value outside its domain ruins the whole process, so the host looks first."""

from torch import Tensor

from .calls import Call


class OutOfDomainError(Exception):
    pass


def _indexed(call: Call) -> list[tuple[Tensor, int, int]]:
    """Each index tensor, with its least allowed value and its end."""
    source, dim = call.args[0], call.argument("dim")
    index, indices = call.argument("index"), call.argument("indices")
    if not isinstance(source, Tensor) or source.dim() == 0:
        return []
    if isinstance(index, Tensor) and isinstance(dim, int):
        return [(index, 0, source.shape[dim])]
    if call.name == "embedding" and isinstance(indices, Tensor):
        return [(indices, 0, len(source))]
    if isinstance(indices, list):
        pairs = zip(indices, source.shape, strict=False)
        return [(each, -size, size) for each, size in pairs if isinstance(each, Tensor) and each.dtype.itemsize > 1]
    return []


def require_domain(call: Call, indices_from_floats: bool) -> None:
    inside: list[Tensor] = []
    if call.name == "binary_cross_entropy":
        inside = [(each >= 0) & (each <= 1) for each in call.tensors[:2]]
    elif call.name == "multinomial":
        inside = [call.tensors[0] >= 0, call.tensors[0].sum(-1) > 0, call.tensors[0].isfinite()]
    elif call.name == "_assert_async":
        inside = [call.tensors[0] != 0]
    elif indices_from_floats and call.args:
        inside = [(index >= least) & (index < end) for index, least, end in _indexed(call)]
    if not all(each.all() for each in inside):
        raise OutOfDomainError(f"{call.name} is given a value outside its domain")
