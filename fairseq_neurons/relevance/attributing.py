"""From pairs of sentences to their traces, by one method."""

from collections.abc import Sequence

from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.methods import method_named, usable
from fairseq_neurons.relevance.methods.base import Attribution
from fairseq_neurons.relevance.neuron_effects import NeuronEffects
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.sentence_results import ContrastShares, Trace
from fairseq_neurons.relevance.settings import RelevanceSettings
from fairseq_neurons.relevance.trust.judging import Judge
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.runtime.errors import InputError


class Attributor:
    def __init__(self, decoding: Decoding, settings: RelevanceSettings) -> None:
        model = decoding.model
        member = only_member(model.models)
        method = method_named(settings.method)
        try:
            method.check(member)
        except InputError as error:
            others = " or ".join(usable(model))
            raise InputError(f"{error}; use --method {others}" if others else str(error)) from None
        self.method = method(decoding, settings)
        self.judge = Judge(decoding, settings.negations, self.method)
        self._settings = settings

    def trace(self, pairs: Sequence[ExplainedPair]) -> tuple[list[Trace], NeuronEffects | None]:
        """With the effects of the neurons on all these pairs, if the method follows those."""
        traces = []
        effects = []
        for forced, scored, attribution in self.judge.judged(pairs):
            assert attribution is not None
            traces.append(self._trace(forced, scored, attribution))
            if attribution.neurons:
                effects.append(NeuronEffects.of(attribution.neurons, self._settings.output_words))
        return traces, NeuronEffects.total(effects)

    def _trace(self, forced: ForcedPair, scored: ScoredLine, attribution: Attribution) -> Trace:
        pair = forced.pair
        adds_up = self.method.adds_up
        contrast = None
        if pair.rival and attribution.contrast:
            contrast = ContrastShares(pair.rival.word, pair.rival.spelled, attribution.contrast.shares(adds_up))
        return Trace(
            **vars(scored),
            output=attribution.output.shares(adds_up),
            attention=forced.word_attention,
            probability=forced.word_probability,
            states={name: amounts.shares(adds_up) for name, amounts in attribution.states.items()},
            contrast=contrast,
        )
