"""Attribution over a text: each sentence's matrices and flags, and the neurons that carried the translations."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.model.identity import origin_of, resumable_on
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.relevance.attributing import Traced, Tracer
from fairseq_neurons.relevance.effects import Effects
from fairseq_neurons.relevance.inputs import Corpus, Sentences, Texts
from fairseq_neurons.relevance.methods import DEFAULT
from fairseq_neurons.relevance.pairs import Pair
from fairseq_neurons.relevance.request import Request, negation_words, options_for
from fairseq_neurons.relevance.results import Relevance, ranking_name
from fairseq_neurons.relevance.sentence_results import Trace
from fairseq_neurons.relevance.settings import MAX_TOKENS
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, lines_fingerprint
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

PARTS = "relevance.parts"
SENTENCES_IN_A_PART = 100


def trace_relevance(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    method: str = DEFAULT,
    target: TextLike | None = None,
    contrast: TextLike | None = None,
    states: Sequence[str] | str = (),
    site: str | None = None,
    neuron: int | None = None,
    output_words: Sequence[int] | None = None,
    gate_rule: str | None = None,
    bias_rule: str | None = None,
    epsilon: float | None = None,
    steps: int | None = None,
    negations: Sequence[str] | str = (),
    progress: bool = False,
    **generation: Any,
) -> Relevance:
    """Trace each word of `target`, or else of the model's own translation, back to the words that caused it.

    `method` is lrp, alti, attention, gradient, integrated-gradients or occlusion. `contrast` is another translation:
    the first word that differs is traced against it. lrp also traces `states`, and `neuron` of `site` (default:
    encoder), and ranks that site's neurons by their relevance to the `output_words` (default: all).

    Edits apply inside `intervene`. With `output`, a run that was stopped resumes. Other keywords are fairseq's
    generation settings, such as beam=1.
    """
    keywords = {
        "contrast": contrast,
        "states": states or None,
        "site": site,
        "neuron": neuron,
        "output_words": output_words,
        "gate_rule": gate_rule,
        "bias_rule": bias_rule,
        "epsilon": epsilon,
        "steps": steps,
    }
    request = Request(method, options_for(method, keywords), negation_words(negations), generation, progress)
    return trace_texts(model, Texts.read(text, target, contrast), request, None if output is None else Path(output))


def trace_texts(
    model: GeneratorHubInterface,
    texts: Texts,
    request: Request,
    output: Path | None,
    check_edits: Callable[[], None] | None = None,
) -> Relevance:
    """Nothing is saved if `check_edits` raises InputError, once the model has read all the text."""
    with working(model), owning(output):
        job = _Job(model, texts, request, keeps_parts=output is not None)
        if output is None:
            return job.run(Parts(None, None))
        with resumable_on(model, output / PARTS, job.key) as parts:
            result = job.run(parts)
            try:
                if check_edits and not parts.resumed:  # an edit may have acted in a part that was kept
                    check_edits()
            except InputError as error:
                refusal = error  # raised below, or a rerun would resume from these parts and pass
            else:
                result.save(output)
                return result
        raise refusal


class _Job:
    def __init__(self, model: GeneratorHubInterface, texts: Texts, request: Request, *, keeps_parts: bool) -> None:
        self._keeps_parts = keeps_parts
        self._model = model
        self._texts = texts
        self._request = request
        self._decoding = Decoding(model, **request.generation)
        self._tracer = Tracer(self._decoding, request)
        self._corpus = Corpus(model, texts)

    @property
    def key(self) -> list[Any]:
        """All that decides the parts, besides the model and its edits."""
        request = self._request
        texts = [text and lines_fingerprint(text.lines) for text in vars(self._texts).values()]
        return [texts, request.method, asdict(request.options), request.negations, self._decoding.settings]

    def run(self, parts: Parts) -> Relevance:
        pairs = self._corpus.pairs(self._corpus.targets or self._translations(parts))
        self._check_output_words(pairs)
        pairs.sort(key=lambda pair: len(pair.source.pieces))  # so that a batch has little padding
        traced = Traced([], None)
        with progress_bar("tracing", len(pairs), "sentences", wanted=self._request.progress) as bar:
            for first in range(0, len(pairs), SENTENCES_IN_A_PART):
                traced.extend(self._part(parts, pairs[first : first + SENTENCES_IN_A_PART], bar.update))
        return self._result(traced)

    def _try_out(self) -> None:
        """Some options can be refused only once the method has run. That should not wait for a whole translation."""
        line, source = min(self._corpus.sources.items(), key=lambda item: len(item[1].pieces))
        (batch,) = self._decoding.batches([(line, source)])
        (translation,) = self._decoding.search(batch)
        if len(translation.pieces) <= MAX_TOKENS:  # a longer one is refused later, with its cure
            list(self._tracer.attributed([Pair(line, source, translation)]))

    def _translations(self, parts: Parts) -> Sentences:
        if len(self._corpus.sources) > 1:
            self._try_out()
        batches = self._decoding.batches(self._corpus.sources.items())
        found = {}
        with progress_bar("translating", len(batches), "batches", wanted=self._request.progress) as bar:
            for batch in batches:
                kept = parts.kept(["translated", batch.lines], lambda: _spelled(self._decoding.search(batch)))  # noqa: B023
                for line, (words, where, pieces) in zip(batch.lines, kept, strict=True):
                    found[line] = as_sentence(self._model, words, where, pieces, target=True)
                bar.update()
        return found

    def _check_output_words(self, pairs: Sequence[Pair]) -> None:
        words = self._request.options.insides.output_words
        longest = max(len(pair.target.spans) for pair in pairs)
        if words is not None and not any(0 <= word < longest for word in words):
            raise InputError(f"no translation has the output words {list(words[:9])}: count them from 0")

    def _part(self, parts: Parts, pairs: Sequence[Pair], advance: Callable[[int], object]) -> Traced:
        key = ["traced", [(pair.line, pair.target.pieces) for pair in pairs]]
        if (found := parts.find(key)) is not None:
            advance(len(pairs))
            return Traced.from_arrays(found)
        traced = self._tracer.trace(pairs, advance)
        if self._keeps_parts:
            parts.save(key, traced.to_arrays())
        return traced

    def _result(self, traced: Traced) -> Relevance:
        by_line = {trace.line: trace for trace in traced.traces}
        traces = [by_line.get(line) or Trace.blank(line) for line in range(len(self._texts.source.lines))]
        site = self._request.options.insides.site if traced.effects else None
        origin = origin_of(self._model, self._texts.source, site)
        settings = {"method": self._request.method, **self._tracer.method.settings}
        settings["target"] = "own" if self._texts.target is None else "given"
        if settings.get("biases") == "conserve":
            self._warn_if_not_conserved(traces)
        ranking = self._ranking(traced.effects, origin, settings) if traced.effects else None
        return Relevance(traces, origin, settings | {"beam": self._decoding.settings["beam"]}, ranking)

    def _warn_if_not_conserved(self, traces: Sequence[Trace]) -> None:
        if lost := [trace.line for trace in traces if trace.output.conservation_error > 1]:
            logger.warning(
                f"{self._texts.source.where(lost[0])}: relevance is far from conserved, since inputs nearly cancel "
                f"({len(lost):,} such); use --bias-rule absorb"
            )

    def _ranking(self, effects: Effects, origin: Origin, settings: dict[str, Any]) -> Ranking:
        scores = effects.scores()
        order = np.argsort(-scores, kind="stable")
        words = self._request.options.insides.output_words
        more = {"generation_settings": self._decoding.settings, "output_words": None if words is None else list(words)}
        return Ranking(
            name=ranking_name(origin),
            method="relevance",
            neurons=order,
            scores=scores[order],
            width=len(scores),
            words=effects.words,
            origin=origin,
            settings=settings | more,
        )


def _spelled(translations: Sequence[Sentence]) -> list[tuple[str, str, list[str]]]:
    return [(each.line, each.where, each.pieces) for each in translations]
