"""Encoding each batch once, however often it is decoded under other edits."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.features.site import host_of
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.state import active_edits
from fairseq_neurons.model.wrapping import around

_TOKENS_KEPT_ENCODED = 200_000


def encoding_once(
    model: GeneratorHubInterface, kept: dict[Any, Any], *, edited: str | Iterable[str]
) -> AbstractContextManager[None]:
    """Keep each batch's encoding in `kept`, and use it again, unless a site inside the encoder is edited.

    `edited` are the sites of the edits that are about to become active.
    """

    def encode(forward: Callable[..., Any], src_tokens: Tensor, *args: Any, **kwargs: Any) -> Any:
        if src_tokens in kept:  # by identity
            return _unshared(kept[src_tokens])
        encoded = forward(src_tokens, *args, **kwargs)
        if sum(map(Tensor.numel, kept)) < _TOKENS_KEPT_ENCODED:
            kept[src_tokens] = _unshared(encoded)
        return encoded

    sites = [edited] if isinstance(edited, str) else list(edited)
    sites += [site for block in active_edits(model) for site in block.sites]
    if any(host_of(site) != "encoder" and not in_decoder(site) for site in sites):
        return nullcontext()
    return around(only_member(model.models).encoder, "forward", encode, innermost=True)


def _unshared(encoded: Any) -> Any:
    """The same tensors in containers of their own. Beam search reorders some encoders' output in place."""
    if isinstance(encoded, dict):
        return {name: _unshared(part) for name, part in encoded.items()}
    if isinstance(encoded, list | tuple):
        return getattr(encoded, "_make", type(encoded))(map(_unshared, encoded))
    return encoded
