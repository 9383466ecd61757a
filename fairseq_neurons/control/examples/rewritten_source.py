"""Steering's obvious rival, and its teacher: rewrite the English source, and translate that with no edit."""

from collections.abc import Sequence

from fairseq_neurons.control.examples.english import is_known
from fairseq_neurons.control.examples.goals import Goal
from fairseq_neurons.control.examples.trials import Trial
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.linguistics import rewriting
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.model.inputs.batches import as_sentence, token_limit
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.text.words import Sentence

Rewrites = dict[int, tuple[Sentence, Sentence]]  # by the trial's number: the new source, and its translation


class SourceRewriter:
    """It knows only the built-in properties, and does nothing without a `parser` of English."""

    def __init__(self, apparatus: Apparatus, parser: SentenceParser | None) -> None:
        self._apparatus = apparatus
        self._parser = parser

    @property
    def is_used(self) -> bool:
        return self._parser is not None

    def rewrites(self, goal: Goal, trials: Sequence[Trial]) -> Rewrites:
        """Of those trials that have one."""
        if self._parser is None or not _can_be_rewritten(goal):
            return {}
        model = self._apparatus.model
        lines = [trial.sentence.source.line for trial in trials]
        limit = token_limit(model)
        sources = {}
        for number, (trial, parse) in enumerate(zip(trials, self._parser.parse(lines), strict=True)):
            assert trial.word is not None
            if line := rewriting.rewritten(parse, trial.word, goal.to_value):
                source = as_sentence(model, line, trial.sentence.source.where)
                if len(source.pieces) <= limit:
                    sources[number] = source
        targets = translate_sentences(self._apparatus.decoding, sources, self._apparatus.parts)
        return {number: (source, targets[number]) for number, source in sources.items()}


def _can_be_rewritten(goal: Goal) -> bool:
    return is_known(goal.subject) and {goal.from_value, goal.to_value} <= rewriting.VALUES
