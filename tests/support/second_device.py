"""A second PyTorch device that computes on the CPU, and refuses what Apple's GPU (MPS) refuses or may refuse.

That is float64, a mix of CPU and device tensors, `.numpy()`, `foreach=True`, arithmetic on empty tensors, and an
operator to which PyTorch's own table gives no MPS kernel. It says nothing of Metal's accuracy, speed or memory.
PyTorch cannot forget a device, so call `install` in a process of its own.
"""

import os
from functools import cache
from pathlib import Path

import torch
import torchgen
import yaml
from torch.utils import _foreach_utils, backend_registration
from torch.utils._pytree import tree_leaves, tree_map

NAME = "second"
used = set()
"""The operators that have run on the device."""

aten = torch.ops.aten
_COPIES = {aten.copy_, aten._to_copy}
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}  # their indices may be on the CPU
_TAKE_EMPTY = _COPIES | {aten.cat, aten.index}
_MPS_KEYS = {"MPS", "CompositeImplicitAutograd", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"}


@cache
def _operator_table():
    """The installed PyTorch's, or the native_functions.yaml of another release that NATIVE_FUNCTIONS names."""
    own = Path(torchgen.__file__).parent / "packaged" / "ATen" / "native" / "native_functions.yaml"
    entries = yaml.load(Path(os.environ.get("NATIVE_FUNCTIONS", own)).read_bytes(), yaml.CSafeLoader)
    return {entry["func"].partition("(")[0]: entry for entry in entries}


def has_mps_kernel(name):
    entry = _operator_table()[name]
    keys = {key.strip() for keys in entry.get("dispatch", ()) for key in keys.split(",")}
    if "structured_delegate" in entry:
        return "MPS" in keys or has_mps_kernel(entry["structured_delegate"])
    return not keys or bool(keys & _MPS_KEYS)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.dtype == torch.float64:
            raise TypeError("MPS has no float64.")
        layout = values.shape, values.stride(), values.storage_offset()
        with torch.inference_mode(False):  # else a view of a weight would be refused
            tensor = cls._make_wrapper_subclass(cls, *layout, dtype=values.dtype, device=f"{NAME}:0")
        tensor.values_on_cpu = values
        return tensor

    def __repr__(self):
        return f"OnDevice({self.values_on_cpu})"

    def tolist(self):
        return self.values_on_cpu.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, arguments=(), options=None):
        options = options or {}
        if (composed := operator.decompose(*arguments, **options)) is not NotImplemented:
            return composed
        _check(operator, arguments, options)
        given = {id(each.values_on_cpu): each for each in tree_leaves((arguments, options)) if isinstance(each, cls)}
        result = operator(*tree_map(_on_cpu, arguments), **tree_map(_on_cpu, options))
        leaves = options.get("device") == torch.device("cpu")
        if leaves or (operator is aten.copy_.default and not isinstance(arguments[0], cls)):
            return result

        def on_device(value):
            if operator._schema.is_mutable and id(value) in given:
                return _reshaped(given[id(value)])
            return cls(value) if isinstance(value, torch.Tensor) else value

        return tree_map(on_device, result)


def _reshaped(tensor):
    """After an operator that may have changed the shape in place, as those with `out` do."""
    if tensor.shape != tensor.values_on_cpu.shape:
        tensor.data = OnDevice(tensor.values_on_cpu)
    return tensor


def _on_cpu(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.values_on_cpu if isinstance(value, OnDevice) else value


def _check(operator, arguments, options):
    name, family = operator.name().removeprefix("aten::"), operator.overloadpacket
    used.add(name)
    if not has_mps_kernel(name):
        raise NotImplementedError(f"{name} has no MPS kernel.")
    operands = (arguments[0], arguments[2:]) if family in _INDEXING else (arguments, options)
    tensors = [each for each in tree_leaves(operands) if isinstance(each, torch.Tensor)]
    if family not in _COPIES and any(each.dim() and not isinstance(each, OnDevice) for each in tensors):
        raise RuntimeError(f"{name} was given tensors on two devices.")
    if family not in _TAKE_EMPTY and not operator.is_view and any(each.numel() == 0 for each in tensors):
        raise RuntimeError(f"{name} was given an empty tensor, on which many MPS kernels fail.")


class _Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.float16, torch.bfloat16]


def _empty(size, dtype=None, memory_format=None, **_):
    return OnDevice(torch.empty(size, dtype=dtype, memory_format=memory_format))


def _empty_strided(size, stride, dtype=None, **_):
    return OnDevice(torch.empty_strided(size, stride, dtype=dtype))


def _arange(start, end, step=1, dtype=None, **_):
    return OnDevice(torch.arange(start, end, step, dtype=dtype))


def _copy_from(source, target, non_blocking=False):
    _on_cpu(target).copy_(_on_cpu(source))
    return target


@cache
def install():
    """Makes it the device that timespot chooses."""
    backend_registration._setup_privateuseone_for_python_backend(NAME, _Backend())
    kernels = torch.library.Library("aten", "IMPL")
    kernels.impl("empty.memory_format", _empty, "PrivateUse1")
    kernels.impl("empty_strided", _empty_strided, "PrivateUse1")
    kernels.impl("_copy_from", _copy_from, "PrivateUse1")
    kernels.impl("arange", lambda end, **options: _arange(0, end, **options), "PrivateUse1")
    kernels.impl("arange.start", _arange, "PrivateUse1")
    kernels.impl("arange.start_step", _arange, "PrivateUse1")
    foreach = [kind for kind in _foreach_utils._get_foreach_kernels_supported_devices() if kind != NAME]
    _foreach_utils._get_foreach_kernels_supported_devices = lambda: foreach
    os.environ["TIMESPOT_DEVICE"] = NAME
    return kernels  # they last only as long as this object, which the cache keeps
