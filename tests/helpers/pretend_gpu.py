"""A stand-in for a GPU. It computes on the CPU, marks the storages that would be on the GPU, and enforces CUDA's rules.

It finds a missing `.to(device)` or `.cpu()`, and cuDNN's refusal to differentiate an LSTM in eval mode. It cannot
find a fault of a kernel, or a lack of memory.
"""

from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cuda", 0)

_aten = torch.ops.aten
_INDEXING = {_aten.index, _aten.index_put, _aten.index_put_, _aten._index_put_impl_}
_MOVES = ("to", "cuda", "cpu", "type_as")


def _storage(tensor):
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage()


def on_gpu(tensor):
    return getattr(_storage(tensor), "on_gpu", False)


def _tensors(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def _placed(value, gpu):
    for tensor in _tensors(value):
        _storage(tensor).on_gpu = gpu
    return value


class _Kernels(TorchDispatchMode):
    """A kernel takes its tensors from one device, and leaves its results there."""

    def __init__(self):
        super().__init__()
        self.within_gpu_call = False  # then a tensor made from nothing is a temporary of that call
        self.launched = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kind = operation.overloadpacket
        result = operation(*args, **kwargs or {})
        if kind is _aten.copy_:
            return result
        if kind is _aten._pack_padded_sequence:
            if on_gpu(args[1]):
                raise RuntimeError("'lengths' must be on the CPU")
            return _placed(result[0], on_gpu(args[0])), result[1]
        given = [] if kind is _aten.lift_fresh else _tensors((args, kwargs))
        if kind in _INDEXING and on_gpu(args[0]):  # its indices may be on either device
            given = _tensors((args[0], args[2:]))
        if not (any(map(on_gpu, given)) if given else self.within_gpu_call):
            return result
        if any(tensor.dim() and not on_gpu(tensor) for tensor in given):
            raise RuntimeError(f"{operation}: expected all tensors to be on the same device")
        self.launched += 1
        return _placed(result, True)


class _Devices(TorchFunctionMode):
    """What Python code sees of devices."""

    def __init__(self, kernels):
        super().__init__()
        self._kernels = kernels

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = getattr(function, "__name__", "")
        if function == torch.Tensor.device.__get__ and on_gpu(args[0]):
            return GPU
        if name in ("numpy", "__array__") and on_gpu(args[0]) and not kwargs.get("force"):  # which copies it first
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name in _MOVES:
            return _moved(name, args[0], [*args[1:], *kwargs.values()], copy=kwargs.get("copy", False))
        if kwargs.get("device") is not None and name != "_parse_to":
            gpu = torch.device(kwargs.pop("device")).type == "cuda"
            return _placed(function(*args, **kwargs), gpu)
        result = self._call(function, args, kwargs)
        if name == "lstm":
            _forbid_backward_in_eval_mode(args, result)
        if name in ("_pad_packed_sequence", "_pack_padded_sequence"):
            _placed(result[1], False)  # the lengths
        return result

    def _call(self, function, args, kwargs):
        outer = self._kernels.within_gpu_call
        self._kernels.within_gpu_call = any(map(on_gpu, _tensors((args, kwargs))))
        try:
            return function(*args, **kwargs)
        finally:
            self._kernels.within_gpu_call = outer


def _moved(method, tensor, arguments, copy):
    was_on_gpu = on_gpu(tensor)
    gpu = {"cuda": True, "cpu": False}.get(method, was_on_gpu)
    dtype = tensor.dtype
    for argument in arguments:
        if isinstance(argument, torch.Tensor):
            gpu, dtype = on_gpu(argument), argument.dtype
        elif isinstance(argument, str | torch.device):
            gpu = torch.device(argument).type == "cuda"
        elif isinstance(argument, torch.dtype):
            dtype = argument
    result = tensor.to(dtype, copy=copy or gpu != was_on_gpu)
    if gpu != was_on_gpu and result.requires_grad:
        result = result.view_as(result)
        result.register_hook(lambda gradient: _placed(gradient.clone(), was_on_gpu))
    return _placed(result, gpu)


def _forbid_backward_in_eval_mode(args, result):
    def refuse(gradient):
        raise RuntimeError("cudnn RNN backward can only be called in training mode")

    training = args[7] if isinstance(args[1], torch.Tensor) else args[6]  # the first form is the packed one
    if on_gpu(args[0]) and torch.backends.cudnn.enabled and not training and result[0].requires_grad:
        result[0].register_hook(refuse)


@contextmanager
def pretend_gpu():
    """Yields what was done: `launched` kernels, and the calls that `seeded` a GPU. A second GPU stands idle."""
    kernels = _Kernels()
    kernels.seeded = []
    stand_ins = {
        "is_available": lambda: True,
        "device_count": lambda: 2,
        "is_current_stream_capturing": lambda: False,
        "device": lambda device: nullcontext(),
        "get_rng_state": lambda device: kernels.seeded.append(device),
        "set_rng_state": lambda state, device: None,
        "manual_seed": lambda seed: None,
        "manual_seed_all": lambda seed: kernels.seeded.append("all"),
    }
    with ExitStack() as stack:
        for name, stand_in in stand_ins.items():
            stack.enter_context(patch.object(torch.cuda, name, stand_in))
        stack.enter_context(_Devices(kernels))
        stack.enter_context(kernels)
        yield kernels
