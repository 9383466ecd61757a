"""Given `layers_to_keep` for the encoder or the decoder alone, fairseq throws away all the layers of the other."""

import functools
from typing import Any


def cure_pruning() -> None:
    from fairseq import checkpoint_utils  # not at the top: importing fairseq imports this module

    prune = checkpoint_utils.prune_state_dict

    @functools.wraps(prune)
    def prune_named_sides(state_dict: dict[str, Any], model_cfg: Any) -> dict[str, Any]:
        whole = tuple(side for side in ("encoder", "decoder") if not getattr(model_cfg, f"{side}_layers_to_keep", None))
        pruned = prune(state_dict, model_cfg)
        if pruned is not state_dict:
            pruned.update({name: weight for name, weight in state_dict.items() if name.startswith(whole)})
        return pruned

    checkpoint_utils.prune_state_dict = prune_named_sides
