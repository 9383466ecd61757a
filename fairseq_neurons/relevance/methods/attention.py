"""Attention weights as an explanation: where the decoder looked while it chose each word."""

from collections.abc import Sequence

import numpy as np
from fairseq.models import BaseFairseqModel

from fairseq_neurons.model.architectures.word_vectors import has_attention
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.methods.base import Amounts, Attribution, Method
from fairseq_neurons.runtime.errors import InputError

_NO_ATTENTION = "this model has no attention"


class AttentionAsCause(Method):
    """The weights that fairseq aligns words by. A Transformer's are those of its last layer, averaged over heads."""

    title = "attention"
    weighs_the_target = False

    @staticmethod
    def check(member: BaseFairseqModel) -> None:
        if not has_attention(member):
            raise InputError(_NO_ATTENTION)

    def attribute(self, batch: Sequence[ForcedPair]) -> list[Attribution]:
        return list(map(_of_one, batch))


def _of_one(forced: ForcedPair) -> Attribution:
    if forced.attention is None:
        raise InputError(f"{_NO_ATTENTION}: use another method")
    target = forced.pair.target
    attention = forced.attention[:-1]
    by_piece = Amounts(
        source=attention @ forced.pair.source.membership,
        target=np.zeros_like(target.membership),
        other=1 - attention.sum(axis=1),
        value=np.ones(len(attention)),
    )
    return Attribution(by_piece.merged(target.membership))
