"""Translations with one known error each, and what the flags get to see of them."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.linguistics.negation import negating
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.linguistics.verbs import finite_tense
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.relevance.attributing import Attributor
from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import RelevanceSettings
from fairseq_neurons.text.reading import as_text
from recipes.tatoeba.bundled import lstm, transformer

Pair = tuple[str, str]
STEPS = 16  # of integrated gradients, which would take most of the time


@dataclass(frozen=True)
class Planted:
    kind: str
    intact: Pair
    wrong: Pair
    word: int | None = None  # the one to flag, where that is known


def bundled_models() -> Iterator[tuple[str, GeneratorHubInterface]]:
    flags = {"cpu": True, "beam": 1, "max_len_b": 40}
    yield "LSTM", lstm(1, unkpen=0, **flags)
    yield "Transformer", transformer(**flags)


def shuffled_pairs(paths: Sequence[Path]) -> list[Pair]:
    """One for each distinct source."""
    sources, targets = (as_text(path).lines for path in paths)
    pairs = list(dict(zip(sources, targets, strict=True)).items())
    random.Random(1).shuffle(pairs)
    return pairs


def translations(model: GeneratorHubInterface, sources: Sequence[str]) -> list[str]:
    sentences = {line: as_sentence(model, source, source) for line, source in enumerate(sources)}
    return [each.line for each in translate_sentences(Decoding(model), sentences).values()]


def evidence_of(model: GeneratorHubInterface, pairs: Sequence[Pair], method: str) -> dict[Pair, Evidence]:
    distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
    explained = [
        ExplainedPair(line, as_sentence(model, source, source), as_sentence(model, target, target, target=True))
        for line, (source, target) in enumerate(distinct)
    ]
    attributor = Attributor(Decoding(model), RelevanceSettings(method=method, steps=STEPS))
    found = attributor.attributed(explained)
    return {distinct[forced.pair.line]: attributor.evidence(forced, attribution) for forced, attribution in found}


def first(errors: Iterable[Planted], count: int) -> list[Planted]:
    """So many of each kind."""
    seen = Counter[str]()
    chosen = []
    for error in errors:
        seen[error.kind] += 1
        if seen[error.kind] <= count:
            chosen.append(error)
    return chosen


def both_pairs(errors: Iterable[Planted]) -> list[Pair]:
    return [pair for error in errors for pair in (error.intact, error.wrong)]


def in_references(pairs: Sequence[Pair]) -> Iterator[Planted]:
    """A word is taken out of the reference, put into it, or said again."""
    draw = random.Random(1)
    lexicon = [target.split()[place] for _, target in pairs for place in _inner_words(target)]
    for source, target in pairs:
        words = target.split()
        if not (inner := _inner_words(target)):
            continue
        place = draw.choice(inner)
        yield Planted("omitted", (source, target), (source, _joined(words[:place], words[place + 1 :])))
        gap = draw.randrange(1, len(words))
        wrong = _joined(words[:gap], [draw.choice(lexicon)], words[gap:])
        yield Planted("unrelated", (source, target), (source, wrong), gap)
        if len({bare(word).lower() for word in words}) < len(words):  # so that spelling alone cannot tell
            gap = draw.randrange(place + 1, len(words)) if place + 1 < len(words) else place
            wrong = _joined(words[:gap], [words[place]], words[gap:])
            yield Planted("repeated", (source, target), (source, wrong), max(gap, place + 1))


def fluent_omissions(model: GeneratorHubInterface, sources: Sequence[str]) -> Iterator[Planted]:
    """The model translates the source without one of its words, so the translation reads as its own errors do."""
    draw = random.Random(1)
    chosen = [(source, draw.choice(inner)) for source in sources if (inner := _inner_words(source))]
    shortened = [_joined(source.split()[:place], source.split()[place + 1 :]) for source, place in chosen]
    intact = translations(model, [source for source, _ in chosen])
    for (source, place), whole, short in zip(chosen, intact, translations(model, shortened), strict=True):
        if 0 < len(short.split()) < len(whole.split()):
            yield Planted("omitted", (source, whole), (source, short), place)


def of_negation(pairs: Sequence[Pair]) -> Iterator[Planted]:
    """The intact pair is another one, with a negation that the flag could doubt."""
    draw = random.Random(1)
    negated_sources = [pair for pair in pairs if negating(pair[0].split(), "en")]
    negated_targets = [pair for pair in pairs if negating(pair[1].split(), "es")]
    for (source, target), tagged in zip(pairs, Tagger("es").tag(target for _, target in pairs), strict=True):
        words = target.split()
        theirs = negating(source.split(), "en")
        ours = negating(words, "es")
        if theirs and [words[place].lower() for place in ours] == ["no"] and len(words) > 1:
            wrong = _joined(words[: ours[0]], words[ours[0] + 1 :])
            wrong = wrong[0].upper() + wrong[1:] if words[0].istitle() else wrong
            yield Planted("lost negation", draw.choice(negated_sources), (source, wrong))
        verb = next((place for place, word in enumerate(tagged) if any(map(finite_tense, word))), 0)
        if verb and not (theirs or ours) and tagged[verb - 1][-1].pos in ("NOUN", "PROPN", "ADV"):
            wrong = _joined(words[:verb], ["no"], words[verb:])
            yield Planted("added negation", draw.choice(negated_targets), (source, wrong), verb)


def _inner_words(sentence: str) -> list[int]:
    """Not the first, none with punctuation, and none of under four letters."""
    return [place for place, word in enumerate(sentence.split()) if place and word.isalpha() and len(word) > 3]


def _joined(*parts: Sequence[str]) -> str:
    return " ".join(word for part in parts for word in part)
