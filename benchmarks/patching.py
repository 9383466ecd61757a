"""Activation patching on the bundled Transformer, beside a plain loop of hooked forward passes that does the same."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

import torch
from measuring import in_turns, ratio, seconds

from fairseq_neurons import load_model
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.patching.pairs import as_pairs
from fairseq_neurons.patching.patch import patch_activations

PAIRS = 24
ALL = slice(None)


def hooked_modules(member: Any) -> dict[str, tuple[torch.nn.Module, int]]:
    """By site: the module whose input it is, and its number of heads. All have the positions first."""
    found = {}
    for side in ("encoder", "decoder"):
        for number, layer in enumerate(getattr(member, side).layers):
            for name, attention in {
                "heads": layer.self_attn,
                "cross_heads": getattr(layer, "encoder_attn", None),
            }.items():
                if attention is not None:
                    found[f"{side}.{number}.{name}"] = attention.out_proj, attention.num_heads
            found[f"{side}.{number}.ffn"] = layer.fc2, 0
    return found


@torch.no_grad()
def plain_gains(model: Any, pair: Sequence[str]) -> dict[str, list[float]]:
    """By site, what patching all of it, each head and each token adds to the preference; and the whole difference."""
    member = model.models[0]
    modules = hooked_modules(member)
    source, other_source, translation, other_translation = map(model.encode, pair)
    shared = next(place for place, token in enumerate(translation) if token != other_translation[place])
    read = translation.roll(1)[None, : shared + 1]

    def preference(tokens: torch.Tensor) -> float:
        logits = member(tokens[None], None, read)[0][0, -1]
        return float(logits[other_translation[shared]] - logits[translation[shared]])

    kept: dict[torch.nn.Module, torch.Tensor] = {}
    hooks = [
        module.register_forward_pre_hook(lambda m, given: kept.update({m: given[0]})) for module, _ in modules.values()
    ]
    other = preference(other_source)
    for hook in hooks:
        hook.remove()
    own = preference(source)

    def gain(module: torch.nn.Module, positions: slice, neurons: slice) -> float:
        def write(_: object, given: tuple[torch.Tensor]) -> None:
            given[0][positions, :, neurons] = kept[module][positions, :, neurons]

        with module.register_forward_pre_hook(write):
            return preference(source) - own

    gains = {"difference": [other - own]}
    for site, (module, heads) in modules.items():
        size = kept[module].size(2) // max(heads, 1)
        gains[site] = [gain(module, ALL, ALL)]
        gains[site] += [gain(module, ALL, slice(head * size, (head + 1) * size)) for head in range(heads)]
        # No more passes than we make: one for each word, and one for the tokens that are no word.
        places = len(pair[0].split()) + 1 if site.startswith("encoder") else min(len(kept[module]), 2)
        gains[site] += [gain(module, slice(place, place + 1), ALL) for place in range(places)]
    return gains


def main() -> None:
    flags = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes", "cpu": True}
    model, stock = (load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **flags) for _ in range(2))
    for module in stock.modules():
        if hasattr(module, "skip_embed_dim_check"):  # or the fused attention would skip the hooks
            module.skip_embed_dim_check = True
    pairs = [row.sources + row.translations for row in as_pairs(TRANSFORMER / "gender.tsv").rows]
    sites = list(hooked_modules(stock.models[0]))
    # The plain loop cannot match words of unequal length.
    chosen = [pair for pair in pairs if len(model.encode(pair[0])) == len(model.encode(pair[1]))][:PAIRS]
    results: dict[str, Any] = {}

    def ours() -> None:
        results["ours"] = patch_activations(model, chosen, sites=sites, confirm=0)

    def plain() -> None:
        results["plain"] = [plain_gains(stock, pair) for pair in chosen]

    times = in_turns(lambda: seconds(ours), lambda: seconds(plain), rounds=2)
    difference = sum(gains["difference"][0] for gains in results["plain"])
    for each in results["ours"].sites:
        if abs(each.effect - sum(gains[each.site][0] for gains in results["plain"]) / difference) > 1e-3:
            sys.exit(f"the two disagree about {each.site}")
    job = f"patching {len(chosen)} pairs at {len(sites)} sites: whole, by head and by word"
    ratio(job, "a loop of hooked forward passes", times[0], times[1], 0.2)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
