"""fairseq 0.6 marked its Transformers as version 2, and 0.12 takes such a decoder to have no final layer norm.

With --decoder-normalize-before it had one. Its weights are then passed over in silence, and the output is wrong.
"""

import functools
from typing import Any

_PRESENT_VERSION = 3


def cure_final_norm() -> None:
    from fairseq.models.transformer import TransformerDecoderBase  # not at the top: importing fairseq imports this

    upgrade = TransformerDecoderBase.upgrade_state_dict_named

    @functools.wraps(upgrade)
    def upgrade_keeping_the_norm(self: Any, state_dict: dict[str, Any], name: str) -> Any:
        version = state_dict.get(f"{name}.version")
        if version is not None and version.item() == 2 and f"{name}.layer_norm.weight" in state_dict:
            state_dict[f"{name}.version"] = version.new_tensor([_PRESENT_VERSION])
        return upgrade(self, state_dict, name)

    TransformerDecoderBase.upgrade_state_dict_named = upgrade_keeping_the_norm
