"""Sparing a pass the work that an earlier one has done, when the two differ only from some site on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn

from fairseq_neurons.model.architectures import Architecture
from fairseq_neurons.model.state import state_of
from fairseq_neurons.model.wrapping import around


class EarlierPass:
    """Keeps what the modules return that a change at one of `sites` leaves alone, where the architecture names any."""

    def __init__(self, architecture: Architecture, sites: Iterable[str]) -> None:
        edited = state_of(architecture.model).current.edits  # an edit insists that every pass reaches its site
        self._unaffected = {site: [] if edited else architecture.unaffected_by(site) for site in sites}
        self._outputs: dict[nn.Module, Any] = {}

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Run the model once inside this."""
        modules = {module for own in self._unaffected.values() for module in own}
        with _standing_in(modules, self._keep):
            yield

    @contextmanager
    def resuming(self, site: str, rows: Tensor) -> Iterator[None]:
        """For a pass over these rows of the earlier one. Its targets may end sooner."""
        modules = [module for module in self._unaffected[site] if module in self._outputs]
        with _standing_in(modules, partial(self._recall, rows)):
            yield

    def _keep(self, module: nn.Module, forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        output = forward(*args, **kwargs)
        self._outputs[module] = _with_states(output, lambda states: states.detach().clone())
        return output

    def _recall(
        self, rows: Tensor, module: nn.Module, forward: object, inputs: Tensor, *args: Any, **kwargs: Any
    ) -> Any:
        return _with_states(self._outputs[module], lambda states: states[: len(inputs)].index_select(1, rows))


@contextmanager
def _standing_in(modules: Iterable[nn.Module], method: Callable[..., Any]) -> Iterator[None]:
    with ExitStack() as wrappers:
        for module in modules:  # innermost, so that a site at the module's output still gets its turn
            wrappers.enter_context(around(module, "forward", partial(method, module), innermost=True))
        yield


def _with_states(output: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """A decoder's layer returns its attention after its states. That is dropped."""
    if isinstance(output, Tensor):
        return change(output)
    return change(output[0]), *[None] * (len(output) - 1)
