"""The log-probability that a model gives to translations, token by token, under whatever edits are active."""

from dataclasses import dataclass, field

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.ensemble import EnsemblePass
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.words import Sentence


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """Logarithms are natural. fairseq prints them to base 2."""

    line: int  # from 0
    words: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)  # the last is end-of-sentence
    word_of: list[int | None] = field(default_factory=list)  # for each piece
    log_probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of each piece
    alternatives: list[list[tuple[str, float]]] = field(default_factory=list)  # at each piece, the likeliest first

    def __repr__(self) -> str:
        return f"Scored({' '.join(self.words)!r}: {self.total:.3f})"

    @property
    def total(self) -> float:
        return float(self.log_probabilities.sum())


def score_translations(
    model: GeneratorHubInterface, source: TextLike, target: TextLike | None = None, *, alternatives: int = 0
) -> list[Scored]:
    """Give the natural log-probability of each piece of a translation, end-of-sentence included.

    Args:
        model: What `load_model` returned.
        source: A file, or a list of sentences.
        target: Its translation. By default it is the model's own.
        alternatives: Also keep so many of the likeliest pieces at each step.

    Returns:
        For each line, its `words`, `pieces`, `word_of`, `log_probabilities`, `total` and `alternatives`.
    """
    if not 0 <= alternatives <= len(model.tgt_dict):
        raise InputError(f"there cannot be {alternatives} alternatives: give 0 to {len(model.tgt_dict):,}")
    with working(model), torch.no_grad():
        decoding = Decoding(model)
        text = ParallelText(model, source, target)
        scored = [Scored(line) for line in range(len(text.source.lines))]
        for line in text.filled:  # until it is scored, as one that is skipped for its length never is
            scored[line] = Scored(line, log_probabilities=np.array([np.nan]))
        for batch in decoding.batches(text.sources.items()):
            targets = text.targets(batch, decoding.search)
            followed = EnsemblePass(decoding, batch, targets)
            rows = followed.log_probabilities().double().cpu().numpy()
            for row, (line, own) in enumerate(zip(batch.lines, targets, strict=True)):
                pieces = [*own.pieces, model.tgt_dict.eos_word]
                others = []
                if alternatives:
                    others = _likeliest(followed.log_distributions(row, len(pieces)), alternatives, model.tgt_dict)
                scored[line] = Scored(line, own.line.split(), pieces, _word_of(own), rows[row, : len(pieces)], others)
    return scored


def _word_of(target: Sentence) -> list[int | None]:
    words: list[int | None] = []
    for word, span in enumerate(target.spans):
        words += [word] * len(span)
    return [*words, None]


def _likeliest(distributions: torch.Tensor, count: int, dictionary: Dictionary) -> list[list[tuple[str, float]]]:
    best = distributions.topk(count)
    found = []
    for tokens, scores in zip(best.indices.tolist(), best.values.tolist(), strict=True):
        found.append([(dictionary[token], score) for token, score in zip(tokens, scores, strict=True)])
    return found
