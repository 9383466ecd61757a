"""Keeping the states of one pass through a model, to write them into later passes or to take gradients by them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor

from fairseq_neurons.model.architectures.base import Change, Site, Tap
from fairseq_neurons.runtime.errors import InputError

States = list[Tensor]  # of one site: sentences × positions × neurons, and the same of its twin if it has one


@contextmanager
def recorded(sites: Mapping[str, Site]) -> Iterator[dict[str, Tensor]]:
    """Run the model once inside this. Afterwards it holds each site's states: sentences × positions × neurons.

    They are those after any edit. Where the pass has gradients, they can be taken of these states, and by them too
    unless the site is inside a recurrent decoder, whose steps are joined into positions.
    """

    def keep(steps: list[Tensor], states: Tensor) -> Tensor:
        steps.append(states.clone())  # the model may go on to change it in place
        return steps[-1].clone() if states.requires_grad else states

    seen: dict[str, list[Tensor]] = {name: [] for name in sites}
    found: dict[str, Tensor] = {}
    with ExitStack() as taps:
        for name, site in sites.items():
            taps.enter_context(site.tap(partial(keep, seen[name])))
        yield found
    found.update({name: _joined(name, steps) for name, steps in seen.items()})


def _joined(site: str, steps: list[Tensor]) -> Tensor:
    if not steps:
        raise InputError(f"the model never passed through its site '{site}': choose another")
    return steps[0] if len(steps) == 1 else torch.cat(steps, dim=1)


class Recording:
    """As `recorded`, for an experiment: with the sites' twins, and the gradients at any site."""

    def __init__(self, sites: Mapping[str, Site]) -> None:
        self._sites = sites
        self._steps: dict[str, list[list[Tensor]]] = {name: [[] for _ in _taps(site)] for name, site in sites.items()}
        self._probes: dict[str, list[list[Tensor]]] = {name: [[] for _ in kept] for name, kept in self._steps.items()}
        self.states: dict[str, States] = {}

    @contextmanager
    def listening(self, *, for_gradients: bool = False) -> Iterator[None]:
        """Run the model once inside this."""

        def keep(steps: list[Tensor], probes: list[Tensor], states: Tensor) -> Tensor:
            steps.append(states.detach().clone())  # the model may go on to change it in place
            if not for_gradients:
                return states
            probes.append(torch.zeros_like(states, requires_grad=True))
            return states + probes[-1]

        with ExitStack() as taps:
            for name in self._steps:
                for tap, steps, probes in zip(
                    _taps(self._sites[name]), self._steps[name], self._probes[name], strict=True
                ):
                    taps.enter_context(tap(partial(keep, steps, probes)))
            yield
        for name, memories in self._steps.items():
            self.states[name] = [_joined(name, steps) for steps in memories]
            for steps in memories:
                steps.clear()

    def gradients(self, total: Tensor) -> dict[str, States]:
        """Of a number that the pass computed, by the states at every site, from one backward pass."""
        probes: list[Tensor] = []
        for memories in self._probes.values():
            for steps in memories:
                probes += steps
        found = iter(torch.autograd.grad(total, probes, allow_unused=True))

        def joined(steps: list[Tensor]) -> Tensor:
            pairs = zip(steps, found, strict=False)
            return torch.cat([torch.zeros_like(probe) if slope is None else slope for probe, slope in pairs], dim=1)

        return {name: list(map(joined, memories)) for name, memories in self._probes.items()}


@contextmanager
def writing(site: Site, new: States, where: Tensor | None = None) -> Iterator[None]:
    """For one pass, put `new` in place of the site's states: all of them, or those that the mask `where` marks."""

    def write(values: Tensor, states: Tensor, positions: slice) -> Tensor:
        if where is None:
            return values[:, positions].clone()
        return torch.where(where[:, positions], values[:, positions], states)

    with ExitStack() as taps:
        for tap, values in zip(_taps(site), new, strict=True):
            taps.enter_context(tap(_counting_positions(partial(write, values))))
        yield


def _taps(site: Site) -> list[Tap]:
    return [site.tap] if site.twin is None else [site.tap, site.twin]


def _counting_positions(change: Callable[[Tensor, slice], Tensor]) -> Change:
    seen = 0

    def apply(states: Tensor) -> Tensor:
        nonlocal seen
        positions = slice(seen, seen + states.size(1))
        seen = positions.stop
        return change(states, positions)

    return apply
