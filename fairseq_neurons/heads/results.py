"""Attention weights, by sentence, layer and head."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairseq_neurons.heads.weights import SentenceAttention, looks_across
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

MAX_SAVED_WEIGHTS = 2_000_000
_SENTENCES_DRAWN = 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Attention(Result):
    """Where the heads look. `attention_weights` makes it.

    Attributes:
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
        sentences: Each has `source_tokens`, `target_tokens`, and `weights` by site, as heads × tokens that look ×
            tokens looked at.
    """

    kind = "attention"
    noun = "a file of attention weights"
    command = "heads"

    origin: Origin
    settings: dict[str, Any]
    sentences: list[SentenceAttention]

    def __post_init__(self) -> None:
        if not self.sentences or any(list(each.weights) != self.sites for each in self.sentences):
            raise ValueError(f"it needs sentences, all with the same sites; {self.cure()}")

    def __repr__(self) -> str:
        return f"Attention({len(self.sentences)} sentences, {len(self.sites)} sites)"

    @property
    def sites(self) -> list[str]:
        return list(self.sentences[0].weights)

    def records(self) -> list[dict[str, Any]]:
        """A head's confidence is its largest weight, averaged over the tokens that look (Voita et al. 2019)."""
        records = []
        for site in self.sites:
            largest = np.concatenate([each.weights[site].max(axis=2) for each in self.sentences], axis=1)
            for head, confidence in enumerate(largest.mean(axis=1).tolist()):
                records.append({"site": site, "head": head, "confidence": confidence})
        return records

    def tables(self) -> list[Table]:
        rows = [[each["site"], str(each["head"]), fixed(each["confidence"], 2)] for each in self.records()]
        note = "Confidence is a head's largest weight, averaged over the tokens that look."
        return [Table("How sharply each head looks", [["site", "head", "confidence"], *rows], 1, note)]

    def figures(self) -> list[Drawing]:
        """For each of the first sentences, one for each kind of attention."""
        from fairseq_neurons.heads.figures import draw_attention

        kinds: dict[str, list[str]] = {}
        for site in self.sites:
            kinds.setdefault("cross" if looks_across(site) else site.partition(".")[0], []).append(site)
        drawings = []
        for sentence in self.sentences[:_SENTENCES_DRAWN]:
            for kind, sites in kinds.items():
                caption = f"Line {sentence.line + 1}: {kind} attention. Each row's token looks at the columns' tokens."
                stem = f"attention-{sentence.line + 1}-{kind}"
                drawings.append(Drawing(stem, caption, partial(draw_attention, sentence, sites)))
        return drawings
