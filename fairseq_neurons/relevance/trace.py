"""Relevance over a text: each sentence's matrices and flags, and the neurons that carried the translations."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.model.architectures import architecture_of, check_unrollable, site_named
from fairseq_neurons.model.batches import as_sentence, make_batches, token_limit, tokenise
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.model.identity import checkpoint_name, languages, model_fingerprint, only_member, preprocessing
from fairseq_neurons.model.tokens import token_ids
from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.relevance.effects import Effects
from fairseq_neurons.relevance.flags import Negations, flags_of
from fairseq_neurons.relevance.results import Contrast, Relevance, Trace
from fairseq_neurons.relevance.rules import MAX_SENTENCES, MAX_TOKENS, STATES, Rules, default_epsilon
from fairseq_neurons.relevance.tracing import Tracing
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)


def trace_relevance(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    target: TextLike | None = None,
    contrast: TextLike | None = None,
    states: Sequence[str] | str = (),
    site: str = "encoder",
    neuron: int | None = None,
    output_words: Sequence[int] | None = None,
    gate_rule: str = Rules.gates,
    bias_rule: str = Rules.biases,
    epsilon: float | None = None,
    negations: Sequence[str] = (),
    progress: bool = False,
    **generation: Any,
) -> Relevance:
    """Trace each word of `target`, or else of the model's own translation, back to the words that caused it.

    It also traces `states`, and `neuron` of `site`, and ranks that site's neurons by their relevance to the
    `output_words` (default: all). `contrast` is another translation: the first word that differs is traced against it.
    Edits apply inside `intervene`. Other keywords are fairseq's generation settings, such as beam=1.
    """
    member = only_member(model.models)
    rules = Rules(gate_rule, bias_rule, default_epsilon(gate_rule, bias_rule) if epsilon is None else epsilon)
    check_unrollable(member)
    width = site_named(architecture_of(member).sites(), site).width
    if neuron is not None and not 0 <= neuron < width:
        raise InputError(f"neuron {neuron} is out of range: {site} has {width} neurons, so use 0 to {width - 1}")
    asked = chosen_methods(states, [*STATES, "output", "all"], "state")
    source, given = (as_text(text), None) if target is None else as_parallel(text, target, blanks_must_match=True)
    others = {} if contrast is None else _contrasts(model, source, as_text(contrast, "the contrast"))
    decoding = Decoding(model, **generation)
    pairs = _pairs(decoding, source, given, progress)
    if output_words is not None and not any(
        0 <= word < len(target.spans) for _, target in pairs.values() for word in output_words
    ):
        raise InputError(f"no translation has the output words {list(output_words)[:9]}: count them from 0")
    tracer = _Tracer(decoding, rules, asked, site, neuron, Negations(languages(model), tuple(negations)))
    if not tracer.negations.known:
        logger.warning("no negation is flagged, since these languages have no built-in list: give --negations WORD,...")
    traces, effects = list(map(Trace.blank, range(len(source.lines)))), Effects(width)
    with progress_bar("tracing", len(pairs), "sentences", wanted=progress) as bar:
        for line, pair in pairs.items():
            traces[line], carried = tracer.trace(line, *pair, others.get(line))
            if output_words is not None:
                carried = carried[:, [word for word in set(output_words) if 0 <= word < carried.shape[1]]]
            effects.add(*carried)
            bar.update()
    if same := [others[line] for line in pairs if line in others and traces[line].contrast is None]:
        logger.warning(f"{same[0].where} is the translation itself, so it has no contrast ({len(same):,} such)")
    lost = [trace.line for trace in traces if rules.biases == "conserve" and trace.output.conservation_error > 1]
    if lost:
        logger.warning(
            f"{source.where(lost[0])}: relevance is far from conserved, since inputs nearly cancel ({len(lost):,} "
            "such); use --bias-rule absorb"
        )
    name, text_name = checkpoint_name(model), Path(source.name).name
    origin = Origin(model_fingerprint(member), name, source.fingerprint, text_name, site, preprocessing(model))
    settings = asdict(rules) | {"target": "given" if given else "own", "generation_settings": decoding.settings}
    scores = effects.scores()
    order = np.argsort(-scores, kind="stable")
    ranking = Ranking(
        name=f"{Path(name or 'model').stem}.relevance",
        method="relevance",
        neurons=order,
        scores=scores[order],
        width=width,
        words=effects.words,
        origin=origin,
        settings=settings | {"output_words": None if output_words is None else sorted(map(int, output_words))},
    )
    del settings["generation_settings"]  # long, and it would stand on every line
    result = Relevance(traces, origin, settings | {"beam": decoding.settings["beam"]}, ranking)
    if output is not None:
        result.save(Path(output))
    return result


@dataclass(frozen=True)
class _Tracer:
    decoding: Decoding
    rules: Rules
    states: Sequence[str]
    site: str
    neuron: int | None
    negations: Negations

    def trace(self, line: int, source: Sentence, target: Sentence, other: Sentence | None) -> tuple[Trace, np.ndarray]:
        tracing = Tracing(self.decoding, self.rules, line, source, target)
        for name in self.states:
            if name in STATES and not tracing.has(name):
                raise InputError(
                    f"this model has no {name} state: choose from {', '.join(filter(tracing.has, STATES))}"
                )
        wanted = [name for name in STATES if tracing.has(name) and {name, "all"} & {*self.states}]
        states = {name: tracing.of_state(name) for name in wanted}
        if self.neuron is not None:
            states[f"{self.site}:{self.neuron}"] = tracing.of_neuron(self.site, self.neuron)
        output, carried = tracing.of_output(self.site)
        probability = np.exp(tracing.log_probabilities[:-1] @ target.membership)
        trace = Trace(line, source.line.split(), target.line.split(), output, tracing.attention, probability, states)
        flags = flags_of(trace.source, trace.target, output.source, self.negations)
        contrast = None if other is None else self._contrast(tracing, target, other)
        return replace(trace, flags=flags, contrast=contrast), carried

    def _contrast(self, tracing: Tracing, target: Sentence, other: Sentence) -> Contrast | None:
        ours, dictionary = tracing.tokens.tolist(), self.decoding.model.tgt_dict
        theirs = [*token_ids(other.pieces, dictionary), ours[-1]]
        for piece, (token, instead) in enumerate(zip(ours, theirs, strict=False)):
            if token != instead:
                word, other_word = (sum(span.stop <= piece for span in each.spans) for each in (target, other))
                spelled = " ".join(other.line.split()[other_word : other_word + 1])
                if instead == dictionary.unk() and dictionary.unk_word not in spelled:
                    raise InputError(f"{other.where}: the model cannot write '{spelled[:40]}'; contrast another word")
                return Contrast(word, spelled, tracing.of_contrast(piece, instead))
        return None


def _contrasts(model: GeneratorHubInterface, source: Text, contrast: Text) -> dict[int, Sentence]:
    """A blank line asks for none."""
    if any(contrast.lines[len(source.lines) :]) or any(source.lines[len(contrast.lines) :]):
        raise InputError(
            f"{source.name} has {len(source.lines):,} lines but {contrast.name} has {len(contrast.lines):,}: "
            "give a line for each, blank where there is no contrast"
        )
    for line in (
        line for line, pair in enumerate(zip(source.lines, contrast.lines, strict=False)) if pair[1] and not pair[0]
    ):
        raise InputError(f"{source.where(line)} is blank, but not in {contrast.name}: make the files line up")
    return dict(_target_sentences(model, contrast))


def _pairs(
    decoding: Decoding, source: Text, given: Text | None, progress: bool
) -> dict[int, tuple[Sentence, Sentence]]:
    """Every length is checked before anything is traced."""
    model = decoding.model
    if (count := sum(map(bool, source.lines))) > MAX_SENTENCES:
        raise InputError(f"{source.name} has {count:,} sentences, and the limit is {MAX_SENTENCES:,}: use a part of it")
    sources = dict(tokenise(model, source))
    for sentence in sources.values():
        _check_length(sentence, MAX_TOKENS)
    if given:
        targets = dict(_target_sentences(model, given.keeping(sources)))
    else:
        targets, batches = {}, make_batches(model, sources.items())
        with progress_bar("translating", len(batches), "batches", wanted=progress) as bar:
            for batch in batches:
                targets |= zip(batch.lines, decoding.search(batch), strict=True)
                bar.update()
        for sentence in targets.values():
            _check_length(sentence, MAX_TOKENS)
    return {line: (sentence, targets[line]) for line, sentence in sources.items()}


def _target_sentences(model: GeneratorHubInterface, text: Text) -> Iterator[tuple[int, Sentence]]:
    limit = min(MAX_TOKENS, token_limit(model, target=True))
    for line, words in enumerate(text.lines):
        if words:
            yield line, _check_length(as_sentence(model, words, text.where(line)), limit)


def _check_length(sentence: Sentence, limit: int) -> Sentence:
    if sentence.line.count(" ") >= limit or len(sentence.pieces) > limit:
        raise InputError(f"{sentence.where} is longer than relevance's limit of {limit} tokens: split it")
    return sentence
