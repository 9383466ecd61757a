"""fairseq 0.12.2 has a fused Transformer encoder layer that 0.12.3 took out again.

The fused path crashes on a padded batch under current torch, and skips the submodules that we read and edit. Its
copies of the weights stay in 0.12.2's checkpoints, where 0.12.3 rejects them.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

FUSED_COPIES = [f"{part}_{kind}" for part in ("in_proj", "out_proj", "fc1", "fc2") for kind in ("weight", "bias")]

_LEAVING_OUT_COPIES = ContextVar("leaving out the fused copies", default=False)


@contextmanager
def without_fused_copies() -> Iterator[None]:
    """For the layers built in this block. Training keeps the copies, since saved optimisers have a place for them."""
    token = _LEAVING_OUT_COPIES.set(True)
    try:
        yield
    finally:
        _LEAVING_OUT_COPIES.reset(token)


def cure_transformer() -> None:
    from fairseq.modules.transformer_layer import TransformerEncoderLayerBase  # importing fairseq imports this module

    layer = TransformerEncoderLayerBase
    initialise = layer.__init__
    upgrade = layer.upgrade_state_dict_named
    load = layer._load_from_state_dict

    @functools.wraps(initialise)
    def initialise_unfused(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        self.can_use_fastpath = False
        if _LEAVING_OUT_COPIES.get():
            for copy in FUSED_COPIES:
                self._parameters.pop(copy, None)

    @functools.wraps(upgrade)
    def upgrade_without_copies(self: Any, state_dict: dict[str, Any], name: str) -> None:
        upgrade(self, state_dict, name)
        for copy in FUSED_COPIES:
            if not hasattr(self, copy):
                state_dict.pop(f"{name}.{copy}", None)

    @functools.wraps(load)
    def load_without_copies(self: Any, *args: Any) -> None:
        if hasattr(self, FUSED_COPIES[0]):
            load(self, *args)  # which makes the copies
        else:
            super(layer, self)._load_from_state_dict(*args)

    layer.__init__ = initialise_unfused
    layer._load_from_state_dict = load_without_copies
    layer.upgrade_state_dict_named = upgrade_without_copies
