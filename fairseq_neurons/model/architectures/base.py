"""What the rest of the package needs to know about an architecture: where its states can be reached."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, cast

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.multihead import note_attentions, showing_weights, unfused
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.wrapping import around

Change = Callable[[Tensor], Tensor]  # of sentences × positions × neurons; never in place
Tap = Callable[[Change], AbstractContextManager[None]]  # passes the states through a change while the block lasts

FAMILIES: list[type["Architecture"]] = []


@dataclass(frozen=True)
class Site:
    """A place in a model with one vector for each token. Make one with `output_of`, `input_of` or `heads_of`.

    Attributes:
        width: The number of neurons.
        tap: Passes its states through a function.
        twin: A second memory that is edited alike, but not read.
        decoder_start: What these neurons hand to the decoder besides, and not by position.
        heads: How many attention heads lie side by side in the vector.
        attention: Shows those heads' weights to a function.
        autoencoder: At SITE.features, the one whose features are its units. They are mostly zero.
    """

    width: int
    tap: Tap
    twin: Tap | None = None
    decoder_start: Tap | None = None
    heads: int | None = None
    attention: Callable[[Callable[[Tensor], object]], AbstractContextManager[None]] | None = None
    autoencoder: Autoencoder | None = None

    @classmethod
    def output_of(
        cls, module: nn.Module, width: int, *, at: Sequence[int | str] = (), time_first: bool = False
    ) -> "Site":
        """What `module.forward` returns. `at` leads to the tensor through dicts and lists; in a tuple it is first."""

        @contextmanager
        def tap(change: Change) -> Iterator[None]:
            def wrapper(forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
                return _changed_at(forward(*args, **kwargs), at, _in_layout(change, time_first))

            with unfused(module), around(module, "forward", wrapper):
                yield

        return cls(width, tap)

    @classmethod
    def input_of(cls, module: nn.Module, width: int, *, method: str = "forward", time_first: bool = False) -> "Site":
        """The first argument of one of `module`'s methods."""

        @contextmanager
        def tap(change: Change) -> Iterator[None]:
            def wrapper(call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
                if not args:  # fairseq calls an attention by keywords alone
                    _, first, *_ = inspect.signature(getattr(type(module), method)).parameters
                    args = (kwargs.pop(first),)
                return call(_in_layout(change, time_first)(args[0]), *args[1:], **kwargs)

            with unfused(module), around(module, method, wrapper, innermost=True):
                yield

        return cls(width, tap)

    @classmethod
    def heads_of(cls, attention: nn.Module) -> "Site":
        """The outputs of the heads of fairseq's `MultiheadAttention`, side by side, before `out_proj` mixes them."""
        heads = cast(int, attention.num_heads)
        width = heads * cast(int, attention.head_dim)
        joined = cls.input_of(attention.get_submodule("out_proj"), width, time_first=True)
        return replace(joined, heads=heads, attention=partial(showing_weights, attention))

    def neurons_of_head(self, head: int) -> range:
        assert self.heads is not None
        size = self.width // self.heads
        return range(head * size, (head + 1) * size)


class Architecture(ABC):
    """Subclassing this registers a family of models. A later family is asked before an earlier one.

    Args:
        model: A fairseq model that `fits`.

    Attributes:
        names: Of the family, for messages.
        moves_padding_right: Whether the encoder's states have their padding on the right, wherever its input had it.
        residual_stream: Whether each layer reads nothing of its side but the one before, and adds to it.
    """

    names: ClassVar[tuple[str, ...]] = ()
    moves_padding_right: ClassVar[bool] = False
    residual_stream: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        FAMILIES.append(cls)

    def __init__(self, model: BaseFairseqModel) -> None:
        self.model = model
        note_attentions(model)

    @staticmethod
    @abstractmethod
    def fits(model: BaseFairseqModel) -> bool: ...

    @abstractmethod
    def sites(self) -> dict[str, Site]:
        """From input to output. The name of a site in the decoder, and of no other, starts with `decoder`."""

    def layers(self, side: str) -> list[str]:
        """The sites of the outputs of the "encoder"'s or "decoder"'s layers. A residual stream's start counts too."""
        layer = r"(\d+|embeddings)" if self.residual_stream else r"\d+"
        return [name for name in self.sites() if re.fullmatch(rf"{side}\.{layer}", name)]

    def unaffected_by(self, site: str) -> list[nn.Module]:
        """Only for speed: modules that need not run again when nothing but `site` is changed.

        Each runs once a pass. It takes and returns positions × sentences × neurons, perhaps first in a tuple.
        """
        return []

    def unscaled_gradients(self) -> AbstractContextManager[None]:
        """Turns off whatever the model does to its gradients to steady training."""
        return nullcontext()

    def why_not_unrollable(self) -> str | None:
        """Only for relevance: None if `unrolled` and `output_layer` serve this model."""
        if type(self).unrolled is Architecture.unrolled or "decoder" not in self.sites():
            able = [family for family in FAMILIES if family.unrolled is not Architecture.unrolled]
            return f"it follows only {', '.join(dict.fromkeys(name for family in able for name in family.names))}"
        if self.model.decoder.adaptive_softmax is not None:
            return "it explains logits, and an adaptive softmax has none"
        return None

    def unrolled(self, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
        """Only for relevance: from one sentence's states at the two embeddings sites to those at the site `decoder`."""
        raise NotImplementedError

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """Only for relevance: the weight and bias that turn the site `decoder` into logits."""
        raise NotImplementedError

    @property
    def has_offset_logits(self) -> bool:
        """Only for relevance: all logits share a large offset, so that even the likeliest token's may be negative."""
        return False

    def identifying_weights(self) -> dict[str, Tensor]:
        """Those that tell this model from others, and are the same however it was loaded."""
        return dict(self.model.named_parameters())

    def source_padding(self, tokens: Tensor) -> Tensor:
        """Sentences × positions: where the encoder's states are padding, given its input."""
        padding = tokens.eq(self.model.encoder.dictionary.pad())
        return padding.to(torch.uint8).sort(dim=1).values.bool() if self.moves_padding_right else padding


def _in_layout(change: Change, time_first: bool) -> Change:
    def apply(states: Tensor) -> Tensor:
        if states.dim() == 2:  # one step of a recurrent cell
            return change(states.unsqueeze(1)).squeeze(1)
        return change(states.transpose(0, 1)).transpose(0, 1).contiguous() if time_first else change(states)

    return apply


def _changed_at(value: Any, path: Sequence[int | str], change: Change) -> Any:
    if isinstance(value, Tensor):
        return change(value)
    key, *rest = path or [0]
    part = _changed_at(value[key], rest, change)
    if isinstance(value, dict):
        return {**value, key: part}
    items = [part if place == key else item for place, item in enumerate(value)]
    return getattr(value, "_make", type(value))(items)
