"""Patching every attention head of t5-small, beside nnsight, which traces all the pairs at once for each head."""

import logging
import sys
from functools import reduce
from typing import Any

import nnsight
import numpy as np
import torch
from measuring import in_turns, ratio, seconds
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fairseq_neurons import load_model, patch_activations
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.patching.counterparts import shared_start
from fairseq_neurons.patching.pairs import as_pairs

NAME = "google-t5/t5-small"
PROMPT = "translate English to French: "
PAIRS = 24
HEADS = 8
LAYERS = 6
ATTENTIONS = {"heads": "layer.0.SelfAttention", "cross_heads": "layer.1.EncDecAttention"}


def minimal_pairs(model: Any) -> list[tuple[str, ...]]:
    """The bundled sources about gender, with the model's own French. The peer needs sources of one length."""
    rows = [row.sources for row in as_pairs(TRANSFORMER / "gender.tsv").rows]
    even = [sources for sources in rows if len(model.encode(sources[0])) == len(model.encode(sources[1]))]
    spread = even[:: len(even) // PAIRS][:PAIRS]
    sides = [model.translate(list(side), beam=1) for side in zip(*spread, strict=True)]
    return [(*sources, one, other) for sources, one, other in zip(spread, *sides, strict=True) if one != other]


class Peer:
    def __init__(self, pairs: list[tuple[str, ...]]) -> None:
        stock = AutoModelForSeq2SeqLM.from_pretrained(NAME).eval().requires_grad_(False)
        self._model = nnsight.NNsight(stock)
        tokenizer = AutoTokenizer.from_pretrained(NAME)
        sources, other_sources, *translations = map(list, zip(*pairs, strict=True))
        targets = list(zip(*(tokenizer(side).input_ids for side in translations), strict=True))
        self._steps = [shared_start(*both) for both in targets]
        self._choices = torch.tensor(
            [[each[step] for each in both] for both, step in zip(targets, self._steps, strict=True)]
        )
        read = [torch.tensor([0, *own[:step]]) for (own, _), step in zip(targets, self._steps, strict=True)]
        common = {"decoder_input_ids": torch.nn.utils.rnn.pad_sequence(read, batch_first=True), "use_cache": False}
        self._own, self._other = (
            {**tokenizer([PROMPT + line for line in side], padding=True, return_tensors="pt"), **common}
            for side in (sources, other_sources)
        )
        self._mixers = {}  # by site, in the order in which they run
        for side, kinds in {"encoder": ["heads"], "decoder": ATTENTIONS}.items():
            for layer in range(LAYERS):
                for kind in kinds:
                    path = f"{side}.block.{layer}.{ATTENTIONS[kind]}.o".split(".")
                    self._mixers[f"{side}.{layer}.{kind}"] = reduce(_child, path, self._model)
        self.effects: dict[tuple[str, int], float] = {}

    def record(self) -> None:
        with self._model.trace(**self._other):
            kept = nnsight.save({site: mixer.input for site, mixer in self._mixers.items()})
            other = self._model.output.logits.save()
        with self._model.trace(**self._own):
            own = nnsight.save(self._model.output)
        self._kept = kept
        self._encoded = own.encoder_last_hidden_state
        self._preference = self._prefer(own.logits)
        self._difference = self._prefer(other) - self._preference

    def patch(self, side: str, *, encoding_once: bool = False) -> None:
        inputs = self._own | ({"encoder_outputs": (self._encoded,)} if encoding_once else {})
        for site, mixer in self._mixers.items():
            size = self._kept[site].size(2) // HEADS
            for head in range(HEADS) if site.startswith(side) else ():
                neurons = slice(head * size, (head + 1) * size)
                with self._model.trace(**inputs):
                    mixer.input[..., neurons] = self._kept[site][..., neurons]
                    logits = self._model.output.logits.save()
                self.effects[site, head] = (self._prefer(logits) - self._preference) / self._difference

    def _prefer(self, logits: torch.Tensor) -> float:
        own, other = logits[range(len(logits)), self._steps].gather(1, self._choices).sum(dim=0)
        return float(other - own)


def _child(module: Any, name: str) -> Any:
    return module[int(name)] if name.isdecimal() else getattr(module, name)


@torch.no_grad()
def main() -> None:
    model = load_model(NAME, source_lang="en", target_lang="fr", cpu=True)
    pairs = minimal_pairs(model)
    peer = Peer(pairs)
    results = []
    (ours,) = in_turns(lambda: seconds(lambda: results.append(patch_activations(model, pairs, by="head"))), rounds=2)
    of_encoder = seconds(peer.record) + seconds(lambda: peer.patch("encoder"))
    whole_passes = of_encoder + seconds(lambda: peer.patch("decoder"))
    sparing = of_encoder + seconds(lambda: peer.patch("decoder", encoding_once=True))
    effects = {(each.site, each.head): each.effect for each in results[0].heads}
    if effects.keys() != peer.effects.keys() or not np.allclose(
        [effects[head] for head in peer.effects], [*peer.effects.values()], atol=1e-4
    ):
        sys.exit("the two disagree about the heads' effects")
    ratio(f"patching all {len(effects)} heads of t5-small, {len(pairs)} pairs", "nnsight", ours, whole_passes, 0.2)
    ratio("the same", "nnsight, handed the encoder's output for the decoder's heads", ours, sparing, None)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
