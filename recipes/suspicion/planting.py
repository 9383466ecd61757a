"""Translations with one known error each, beside the same ones without it."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu import sentence_chrf

from fairseq_neurons.linguistics.negation import negating
from fairseq_neurons.linguistics.tagging import Tagger
from recipes.suspicion.corpora import Pair

Translate = Callable[[list[str]], list[str]]

POOREST = "its own poorest"  # the lowest fifth by chrF, beside the highest
_AFFIRMED = {"cannot": "can", "can't": "can", "won't": "will", "n't": "", " not": "", " never": ""}
_ENGLISH_NEGATION = re.compile(f"({'|'.join(_AFFIRMED)})\\b")
_PARTICLES = {"es": r"\bno ", "de": r" nicht\b", "fr": r"\bne |\bn['’]| pas\b"}


@dataclass(frozen=True)
class Planted:
    kind: str
    intact: Pair
    wrong: Pair
    word: int | None = None  # the one to flag, where that is known


def in_references(pairs: Sequence[Pair]) -> Iterator[Planted]:
    """Each pair that is long enough gets every kind of error."""
    draw = random.Random(1)
    lexicon = [target.split()[place] for _, target in pairs for place in _inner_words(target)]
    for pair in pairs:
        source, target = pair
        words = target.split()
        if len(words) < 4 or not (inner := _inner_words(target)):
            continue
        place = draw.choice(inner)
        gap = draw.randrange(1, len(words))
        again = draw.randrange(place + 1, len(words) + 1)
        other = draw.choice([word for word in lexicon if word not in words])
        alike = sorted((each for _, each in pairs if each != target), key=lambda each: abs(len(each) - len(target)))
        wrongs = {
            "a word left out": (words[:place] + words[place + 1 :], None),
            "cut in half": (words[: len(words) // 2], None),
            "a word put in": ([*words[:gap], other, *words[gap:]], gap),
            "a word replaced": ([*words[:place], other, *words[place + 1 :]], place),
            "a word repeated": ([*words[:again], words[place], *words[again:]], again),
            "a loop": (words[: place + 1] + 4 * words[place - 1 : place + 1], None),
            "another sentence": (draw.choice(alike[:5]).split(), None),
            "left in English": (source.split(), None),
        }
        for kind, (wrong, word) in wrongs.items():
            yield Planted(kind, pair, (source, " ".join(wrong)), word)


def of_negation(pairs: Sequence[Pair], language: str) -> Iterator[Planted]:
    """The particle goes from the translation, or from the source. The intact pair may have said it in other words."""
    negated = [pair for pair in pairs if _ENGLISH_NEGATION.search(pair[0])]
    draw = random.Random(1)
    for source, target in negated:
        affirmed_source = _ENGLISH_NEGATION.sub(lambda match: _AFFIRMED[match[0]], source, count=1)
        affirmed = re.sub(_PARTICLES[language], "", target, flags=re.IGNORECASE)
        if affirmed != target and len(negating(source.split(), "en")) == 1:
            affirmed = affirmed[:1].upper() + affirmed[1:] if target[0].isupper() else affirmed
            yield Planted("a negation lost", draw.choice(negated), (source, affirmed))
            yield Planted("a negation added", draw.choice(negated), (affirmed_source, target))


def in_own_translations(pairs: Sequence[Pair], translate: Translate) -> Iterator[Planted]:
    """These read as the model's own errors do, or are its own."""
    sources = [source for source, _ in pairs]
    own = translate(sources)
    yield from _lost_nouns(sources, own, translate)
    order = np.argsort([sentence_chrf(each, [target]).score for each, (_, target) in zip(own, pairs, strict=True)])
    fifth = len(order) // 5
    for poor, good in zip(order[:fifth], order[::-1], strict=False):
        yield Planted(POOREST, (sources[good], own[good]), (sources[poor], own[poor]))


def _lost_nouns(sources: Sequence[str], own: Sequence[str], translate: Translate) -> Iterator[Planted]:
    """The model translates the source without one of its nouns."""
    draw = random.Random(1)
    chosen = []
    for source, whole, tagged in zip(sources, own, Tagger("en").tag(sources, entities=False), strict=True):
        if nouns := [place for place in _inner_words(source) if tagged[place][0].pos == "NOUN"]:
            chosen.append((source, whole, draw.choice(nouns)))
    shortened = [" ".join(np.delete(source.split(), place)) for source, _, place in chosen]
    for (source, whole, place), short in zip(chosen, translate(shortened), strict=True):
        if 0 < len(short.split()) < len(whole.split()):
            yield Planted("a noun lost fluently", (source, whole), (source, short), place)


def _inner_words(sentence: str) -> list[int]:
    """Not the first, none with punctuation, and none of under four letters."""
    return [place for place, word in enumerate(sentence.split()) if place and word.isalpha() and len(word) > 3]
