"""The largest product of a search, by numpy where that is quicker.

On an AMD processor, torch's product takes half as long again as numpy's. On an Intel one, numpy's is the slower.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor, nn

from fairseq_neurons.model.wrapping import around

_FEWEST_ROWS = 40  # with fewer, rearranging the weights costs numpy more than it gains


@contextmanager
def multiplying_by_numpy(model: nn.Module, vocabulary: int) -> Iterator[None]:
    """With one thread only: the two libraries' pools of threads would spin against each other."""
    with ExitStack() as undo:
        if torch.get_num_threads() == 1 and _is_amd():
            for layer in _output_layers(model, vocabulary):
                undo.enter_context(around(layer, "forward", partial(_product, layer), innermost=True))
        yield


@cache
def _is_amd() -> bool:
    processors = Path("/proc/cpuinfo")
    return processors.exists() and b"AuthenticAMD" in processors.read_bytes()


def _output_layers(model: nn.Module, vocabulary: int) -> list[nn.Linear]:
    return [layer for layer in model.modules() if type(layer) is nn.Linear and layer.out_features == vocabulary]


def _product(layer: nn.Linear, stock: Callable[[Tensor], Tensor], states: Tensor) -> Tensor:
    rows = states.flatten(end_dim=-2)
    plain = states.device.type == "cpu" and states.dtype == torch.float32
    if not plain or torch.is_grad_enabled() or len(rows) < _FEWEST_ROWS:
        return stock(states)
    scores = torch.from_numpy(rows.numpy() @ layer.weight.detach().numpy().T)
    if layer.bias is not None:
        scores += layer.bias
    return scores.unflatten(0, states.shape[:-1])
