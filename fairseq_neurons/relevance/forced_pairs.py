"""How likely the model finds each piece of a translation, and where it looks. Every method's result holds both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.attention import OWN, attention_by_word, source_attention
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.runtime.errors import InputError

_MOST_ROWS = 32
_MOST_TOKENS = 2000
_MOST_LOGITS = 1 << 24


@dataclass(frozen=True, eq=False)
class ForcedPair:
    """One pair. The vectors have a number for each piece of the translation, and a last one for its end."""

    pair: ExplainedPair
    source_start: int  # the position of the first piece in its row of the batch, after any padding, prefix and tags
    target_start: int
    log_probability: np.ndarray
    best: np.ndarray  # the log-probability of the token that the model liked best
    attention: np.ndarray | None  # the same × source pieces

    @property
    def word_attention(self) -> np.ndarray:
        """Target words × source words: averaged over a target word's pieces, and summed over a source word's."""
        if self.attention is None:
            return np.zeros((len(self.pair.target.spans), len(self.pair.source.spans)))
        return attention_by_word(self.attention[:-1], self.pair.source, self.pair.target)

    @property
    def word_probability(self) -> np.ndarray:
        return np.exp(self.log_probability[:-1] @ self.pair.target.membership)


def rows_at_once(model: GeneratorHubInterface, pairs: Sequence[ExplainedPair]) -> int:
    """Few enough that long sentences or a large vocabulary do not fill the memory."""
    source = max(len(pair.source.pieces) for pair in pairs) + 2
    target = max(len(pair.target.pieces) for pair in pairs) + 2
    fitting = min(_MOST_TOKENS // max(source, target), _MOST_LOGITS // (target * len(model.tgt_dict)))
    return max(min(fitting, model.cfg.dataset.batch_size or _MOST_ROWS), 1)


def batched(
    model: GeneratorHubInterface, pairs: Sequence[ExplainedPair]
) -> Iterator[tuple[Batch, list[ExplainedPair]]]:
    by_line = {pair.line: pair for pair in pairs}
    for batch in make_batches(model, [(pair.line, pair.source) for pair in pairs], rows_at_once(model, pairs)):
        yield batch, [by_line[line] for line in batch.lines]


@torch.no_grad()
def force(decoding: Decoding, batch: Batch, pairs: Sequence[ExplainedPair]) -> list[ForcedPair]:
    followed, weights = source_attention(decoding, batch, [pair.target for pair in pairs])
    guesses = followed.guesses(1)
    chosen = as_array(guesses.given)
    best = as_array(guesses.best[..., 0])
    found = []
    for row, (pair, start) in enumerate(zip(pairs, source_starts(followed.member, batch), strict=True)):
        steps = slice(len(pair.target.pieces) + 1)
        if np.isnan(chosen[row, steps]).any():
            raise InputError(
                f"{pair.source.where}: the activations are not finite; check the checkpoint, or drop --fp16"
            )
        attention = weights[OWN][row] if weights else None
        found.append(ForcedPair(pair, start, followed.start, chosen[row, steps], best[row, steps], attention))
    return found


def as_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
