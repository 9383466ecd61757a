"""From pairs of sentences to their traces, by one method."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from fairseq_neurons.model.identity import languages, only_member
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.effects import Effects
from fairseq_neurons.relevance.errors.evidence import Evidence, Negations
from fairseq_neurons.relevance.errors.flags import flags_of
from fairseq_neurons.relevance.forcing import Forced, batched, force
from fairseq_neurons.relevance.methods import method_named, usable
from fairseq_neurons.relevance.methods.base import Attribution
from fairseq_neurons.relevance.pairs import Pair
from fairseq_neurons.relevance.request import Request
from fairseq_neurons.relevance.sentence_results import Contrast, Trace, trace_fields
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import packed, unpacked

logger = logging.getLogger(__name__)


@dataclass
class Traced:
    """Some of a text's sentences."""

    traces: list[Trace]
    effects: Effects | None  # of the neurons, if the method follows those

    def extend(self, more: "Traced") -> None:
        self.traces += more.traces
        self.effects = self.effects + more.effects if self.effects and more.effects else more.effects

    def to_arrays(self) -> dict[str, Any]:
        traces = packed([trace.to_json(exact=True) for trace in self.traces])
        return {"traces": traces, **(vars(self.effects) if self.effects else {})}

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "Traced":
        traces = TypeAdapter(list[Trace]).validate_python(map(trace_fields, unpacked(saved["traces"])))
        effects = Effects(saved["supplied"], saved["decided"], int(saved["words"])) if "words" in saved else None
        return cls(traces, effects)


class Tracer:
    def __init__(self, decoding: Decoding, request: Request) -> None:
        model = decoding.model
        member = only_member(model.models)
        method = method_named(request.method)
        try:
            method.check(member)
        except InputError as error:
            others = " or ".join(usable(model))
            raise InputError(f"{error}; use --method {others}" if others else str(error)) from None
        self.method = method(decoding, request.options)
        self._decoding = decoding
        self._output_words = request.options.insides.output_words
        self._method_name = request.method
        self._negations = Negations(languages(model), request.negations)
        if not self._negations.known:
            logger.warning("no negation is flagged, since these languages have no built-in list: give --negations")

    def trace(self, pairs: Sequence[Pair], advance: Callable[[int], object]) -> Traced:
        """`advance` is told of each sentence that is finished."""
        traced = Traced([], None)
        for forced, attribution in self.attributed(pairs):
            effects = Effects.of(attribution.neurons, self._output_words) if attribution.neurons else None
            traced.extend(Traced([self._trace(forced, attribution)], effects))
            advance(1)
        return traced

    def attributed(self, pairs: Sequence[Pair]) -> Iterator[tuple[Forced, Attribution]]:
        for batch, rows in batched(self._decoding.model, pairs):
            with self.method.watching(rows):
                forced = force(self._decoding, batch, rows)
            yield from zip(forced, self.method.attribute(forced), strict=True)

    def evidence(self, forced: Forced, attribution: Attribution) -> Evidence:
        return Evidence.of(forced, attribution.output, self._negations)

    def _trace(self, forced: Forced, attribution: Attribution) -> Trace:
        pair = forced.pair
        contrast = None
        if pair.rival and attribution.contrast:
            contrast = Contrast(pair.rival.word, pair.rival.spelled, attribution.contrast.shares(pair))
        return Trace(
            line=pair.line,
            source=pair.source_segments.words,
            target=pair.target_segments.words,
            output=attribution.output.merged(pair.target_segments.to_words).shares(pair),
            attention=forced.word_attention,
            probability=forced.word_probability,
            states={name: amounts.shares(pair) for name, amounts in attribution.states.items()},
            contrast=contrast,
            flags=flags_of(self.evidence(forced, attribution), self._method_name),
        )
