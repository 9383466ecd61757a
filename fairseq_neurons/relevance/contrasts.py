"""Why this word and not that one? Where another translation first parts from the one that is explained."""

from collections.abc import Mapping

from fairseq.data import Dictionary

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.tokens import token_ids
from fairseq_neurons.relevance.pairs import RivalToken
from fairseq_neurons.relevance.settings import MAX_TOKENS
from fairseq_neurons.relevance.texts import check_has_sources
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import TextLike, as_text
from fairseq_neurons.text.words import Sentence


class OtherTranslations:
    """One for each line of a text, or a blank line where no contrast is wanted."""

    def __init__(self, text: ParallelText, contrast: TextLike) -> None:
        others = ParallelText(text.model, text.source, as_text(contrast, "the contrast"), gaps=True, limit=MAX_TOKENS)
        assert others.target is not None
        check_has_sources(text.source, others.target)
        self.fingerprint = others.target.fingerprint
        self.count = sum(map(bool, others.target.lines))
        self._sentences = others.given
        self._dictionary = text.model.tgt_dict

    def rivals(self, targets: Mapping[int, Sentence]) -> dict[int, RivalToken]:
        """By line. It leaves out those with the target's own tokens, and those that part by a word the model lacks."""
        found = {}
        lacking = []
        for line, other in self._sentences.items():
            rival = _first_difference(targets[line], other, self._dictionary) if line in targets else None
            if rival and rival.token == self._dictionary.unk() and self._dictionary.unk_word not in rival.spelled:
                lacking.append(f"{other.where}: the model cannot write '{rival.spelled[:40]}'")
            elif rival:
                found[line] = rival
        if lacking and not found:
            raise InputError(f"{lacking[0]}; contrast another word")
        return found


def _first_difference(target: Sentence, other: Sentence, dictionary: Dictionary) -> RivalToken | None:
    ours = [*token_ids(target.pieces, dictionary), dictionary.eos()]
    theirs = [*token_ids(other.pieces, dictionary), dictionary.eos()]
    for piece, (token, instead) in enumerate(zip(ours, theirs, strict=False)):
        if token != instead:
            word = _word_at(other, piece)
            spelled = " ".join(other.line.split()[word : word + 1])
            return RivalToken(piece, instead, _word_at(target, piece), spelled)
    return None


def _word_at(sentence: Sentence, piece: int) -> int:
    return sum(span.stop <= piece for span in sentence.spans)
