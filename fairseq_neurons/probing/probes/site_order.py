"""Sites in the order in which the states pass through them. A shell would put encoder.10 before encoder.2."""

import math
import re

_SITE = re.compile(r"(encoder|decoder)(?:\.(embeddings)|\.(\d+)(?:\.(heads|cross_heads|ffn))?)?(\.features)?")
_WITHIN_A_LAYER = ("heads", "cross_heads", "ffn", None)


def in_depth_order(sites: list[str]) -> list[str]:
    """If any is not one of the built-in names, they stay as they are given."""
    return sorted(sites, key=_depth) if all(map(_SITE.fullmatch, sites)) else sites


def _depth(site: str) -> tuple[bool, float, int, bool]:
    match = _SITE.fullmatch(site)
    assert match is not None
    side, embeddings, layer, part, features = match.groups()
    number = -1 if embeddings else math.inf if layer is None else int(layer)
    return side == "decoder", number, _WITHIN_A_LAYER.index(part), bool(features)
