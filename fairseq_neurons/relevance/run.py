"""Attribution over a text: each sentence's matrices and flags, and the neurons that carried the translations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface
from pydantic import TypeAdapter

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.model.inputs.parallel import ParallelText, nothing_to_read
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.model.state import working
from fairseq_neurons.relevance.attributing import Attributor
from fairseq_neurons.relevance.contrasts import OtherTranslations
from fairseq_neurons.relevance.neuron_effects import NeuronEffects
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.results import FILE, Relevance, ranking_name
from fairseq_neurons.relevance.sentence_results import Trace
from fairseq_neurons.relevance.settings import MAX_SENTENCES, MAX_TOKENS, RelevanceSettings
from fairseq_neurons.relevance.texts import check_short_enough, read_text
from fairseq_neurons.relevance.trust.labels import Labels, read_labels
from fairseq_neurons.relevance.trust.results import AUCS, RANKED
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.words import Sentence

_PARTS = ".relevance.parts"
_TRACES = TypeAdapter(list[Trace])


@writes()
def trace_relevance(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    method: str | None = None,
    target: TextLike | None = None,
    labels: Labels | None = None,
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
    overwrite: bool = False,
    progress: bool = False,
    before_saving: Callable[[], None] | None = None,
    **generation: Any,
) -> Relevance:
    """Trace each word of a translation back to the words that caused it.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        method: "occlusion" (the default), "lrp", "alti", "attention", "gradient" or "integrated-gradients". Any keyword
            of lrp implies that method.
        target: The translations to explain. By default they are the model's own. A blank one ranks first.
        labels: A file or a list with a label for each line: 0 or "ok" for a good translation, 1 or the kind of error
            for a wrong one. The result then has each score's AUC.
        contrast: Other translations. The first word that differs is traced against theirs.
        states: For lrp: states to explain as well, such as "encoder", or "all".
        site: For lrp: the site whose neurons are ranked. By default it is "encoder".
        neuron: For lrp: a neuron of that site to explain as well.
        output_words: For lrp: rank neurons by these words of each translation only.
        gate_rule: For lrp: all of a product's relevance to the "signal" (the default), or "half" to the gate.
        bias_rule: For lrp: biases "absorb" their share (the default), or "conserve" it for the inputs.
        epsilon: For lrp: added to each denominator.
        steps: For integrated gradients: the points of the integral.
        negations: Words that negate, of either language, besides the built-in ones.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        before_saving: Called once all is traced. Nothing is saved if it raises.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    settings = RelevanceSettings.of(
        method=method,
        contrast=contrast is not None,
        negations=negations,
        states=states or None,
        site=site,
        neuron=neuron,
        output_words=output_words,
        gate_rule=gate_rule,
        bias_rule=bias_rule,
        epsilon=epsilon,
        steps=steps,
    )
    with working(model):
        decoding = Decoding(model, **generation)
        attributor = Attributor(decoding, settings)
        read = _read(model, text, target)
        given = {} if labels is None else read_labels(labels, len(read.source.lines), read.sources)
        job = _Job(decoding, attributor, settings, read, contrast, progress)
        claim(*job.files, *[AUCS] * bool(given), **settings.saved(), labels=given, before_saving=None)
        with resumable_on(model, None if output is None else Path(output, _PARTS), job.key) as parts:
            result = job.run(parts, given)
            if before_saving:
                before_saving()
            if output is not None:
                result.save(output)
            return result


def _read(model: GeneratorHubInterface, source: TextLike, target: TextLike | None) -> ParallelText:
    text = read_text(model, source, target)
    if (count := len(text.filled)) > MAX_SENTENCES:
        raise InputError(
            f"{text.source.name} has {count:,} sentences, and the limit is {MAX_SENTENCES:,}: use a part of it, "
            "or --scores-only"
        )
    if not text.sources:
        raise nothing_to_read(text.source)
    for sentence in [*text.sources.values(), *text.given.values()]:
        sentence.spans  # noqa: B018  (it raises if the pieces cannot be traced back to the words)
    return text


class _Job:
    def __init__(
        self,
        decoding: Decoding,
        attributor: Attributor,
        settings: RelevanceSettings,
        text: ParallelText,
        contrast: TextLike | None,
        progress: bool,
    ) -> None:
        self._decoding = decoding
        self._attributor = attributor
        self._settings = settings
        self._text = text
        self._others = None if contrast is None else OtherTranslations(text, contrast)
        self._progress = progress
        self._ranks = "site" in attributor.method.keywords
        self._origin = origin_of(decoding.model, text.source, settings.site if self._ranks else None)

    @property
    def files(self) -> list[str]:
        return [FILE, RANKED, f"{ranking_name(self._origin)}.json"] if self._ranks else [FILE, RANKED]

    @property
    def key(self) -> list[Any]:
        """All that decides the parts, besides the model and its edits."""
        texts = [each and each.fingerprint for each in (self._text.source, self._text.target, self._others)]
        return [texts, self._settings.saved(), self._decoding.settings, self._attributor.judge.recorded]

    def run(self, parts: Parts, labels: Mapping[int, str]) -> Relevance:
        pairs = self._pairs(self._text.given or self._translations(parts))
        self._check_output_words(pairs)
        pairs.sort(key=lambda pair: len(pair.source.pieces))  # so that a batch has little padding
        size = self._attributor.method.sentences_a_part
        groups = [pairs[first : first + size] for first in range(0, len(pairs), size)]
        with progress_bar("tracing", len(groups), "batches", wanted=self._progress) as bar:
            found = parts.map(self._traced, groups, key=_key_of, advance=bar.update)
        traces = _TRACES.validate_python([trace for part in found for trace in part["traces"]])
        effects = NeuronEffects.total([NeuronEffects(**part["effects"]) for part in found if part["effects"]])
        return self._result([replace(trace, label=labels.get(trace.line)) for trace in traces], effects)

    def _translations(self, parts: Parts) -> dict[int, Sentence]:
        if len(self._text.sources) > 1:
            self._try_out()
        found = translate_sentences(self._decoding, self._text.sources, parts, shared=True, progress=self._progress)
        check_short_enough(found)
        return found

    def _try_out(self) -> None:
        """Some options can be refused only once the method has run. That should not wait for a whole translation."""
        line, source = min(self._text.sources.items(), key=lambda item: len(item[1].pieces))
        translation = translate_sentences(self._decoding, {line: source})[line]
        if len(translation.pieces) <= MAX_TOKENS:  # a longer one is refused later, with its cure
            self._attributor.method.try_on(ExplainedPair(line, source, translation))

    def _pairs(self, targets: Mapping[int, Sentence]) -> list[ExplainedPair]:
        rivals = self._others.rivals(targets) if self._others else {}
        sources = self._text.sources.items()
        return [ExplainedPair(line, source, targets[line], rivals.get(line)) for line, source in sources]

    def _check_output_words(self, pairs: Sequence[ExplainedPair]) -> None:
        words = self._settings.output_words
        longest = max(len(pair.target.spans) for pair in pairs)
        if words is not None and not any(word < longest for word in words):
            raise InputError(f"no translation has the output words {list(words[:9])}: count them from 0")

    def _traced(self, pairs: Sequence[ExplainedPair]) -> dict[str, Any]:
        traces, effects = self._attributor.trace(pairs)
        return {"traces": list(map(asdict, traces)), "effects": effects and asdict(effects)}

    def _result(self, traces: Sequence[Trace], effects: NeuronEffects | None) -> Relevance:
        by_line = {trace.line: trace for trace in traces}
        adds_up = self._attributor.method.adds_up
        lines = [by_line.get(line) or Trace.blank(line, adds_up) for line in range(len(self._text.source.lines))]
        settings = {"method": self._settings.method, **self._attributor.method.recorded}
        settings["target"] = "own" if self._text.target is None else "given"
        ranking = self._ranking(effects, settings) if effects else None
        settings["beam"] = self._decoding.settings["beam"]
        settings |= self._attributor.judge.recorded
        if self._text.left_out:
            settings["lines_left_out"] = self._text.left_out
        if self._others:
            settings["contrasts_left_out"] = self._others.count - sum(trace.contrast is not None for trace in traces)
        return Relevance(lines, self._origin, settings, ranking)

    def _ranking(self, effects: NeuronEffects, settings: dict[str, Any]) -> Ranking:
        scores = effects.scores()
        order = np.argsort(-scores, kind="stable")
        words = self._settings.output_words
        more = {"generation_settings": self._decoding.settings, "output_words": words and sorted(words)}
        return Ranking(
            name=ranking_name(self._origin),
            method="relevance",
            neurons=order,
            scores=scores[order],
            width=len(scores),
            words=effects.words,
            origin=self._origin,
            settings=settings | more,
        )


def _key_of(pairs: Sequence[ExplainedPair]) -> list[Any]:
    return ["traced", [(pair.line, pair.target.pieces) for pair in pairs]]
