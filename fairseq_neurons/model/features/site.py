"""SITE.features: a site's states as an autoencoder sees them.

An edit there adds only the change in the reconstruction, x′ = x + (z′ − z) · decoder. What the features miss is kept.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from fairseq_neurons.model.features.autoencoder import Autoencoder

if TYPE_CHECKING:
    from fairseq_neurons.model.architectures.base import Site

ENDING = ".features"

Change = Callable[[Tensor], Tensor]


def host_of(site: str) -> str:
    """The site whose states these features describe. Any other site is its own host."""
    return site.removesuffix(ENDING)


class _LastEdit(threading.local):
    """Hands edited features on to the next tap. Encoding the edited states afresh would not give them back."""

    left: tuple[Autoencoder, Tensor, Tensor] | None = None  # with the states, and their features

    def take(self, autoencoder: Autoencoder, states: Tensor) -> Tensor | None:
        left, self.left = self.left, None
        return left[2] if left and left[0] is autoencoder and torch.equal(left[1], states) else None


_LAST_EDIT = _LastEdit()


def on_states(autoencoder: Autoencoder, change: Change) -> Change:
    """A change of features, as the change of states that carries it out."""

    def apply(states: Tensor) -> Tensor:
        own = autoencoder.on(states.device)
        earlier = _LAST_EDIT.take(autoencoder, states)
        features = own.encode(states) if earlier is None else earlier
        changed = change(features)
        edited = states if changed is features else states + own.shift(changed - features).to(states.dtype)
        if earlier is not None or (edited is not states and not torch.equal(edited, states)):
            _LAST_EDIT.left = autoencoder, edited, changed
        return edited

    return apply


@contextmanager
def tapping(host: "Site", autoencoder: Autoencoder, change: Change) -> Iterator[None]:
    """The tap of the features of `host`."""
    try:
        with _tapping_with_twin(host, on_states(autoencoder, change)):
            yield
    finally:
        _LAST_EDIT.left = None


@contextmanager
def _tapping_with_twin(host: "Site", change: Change) -> Iterator[None]:
    """A second memory has no features of its own, and moves as far as the first has just moved."""
    moves: list[Tensor] = []

    def noting(states: Tensor) -> Tensor:
        edited = change(states)
        moves.append(edited - states)
        return edited

    twin: AbstractContextManager[None] = host.twin(lambda states: states + moves.pop()) if host.twin else nullcontext()
    with host.tap(noting if host.twin else change), twin:
        yield
