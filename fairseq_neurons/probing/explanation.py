"""From neurons to their meaning."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Amount, Ranking
from fairseq_neurons.activations.ranking_files import rankings_of
from fairseq_neurons.activations.store import Store, as_store, write_store
from fairseq_neurons.linguistics import features, patterns
from fairseq_neurons.linguistics.tagging import MissingPipeline
from fairseq_neurons.probing.catalogue import Catalogue, Entry, Match
from fairseq_neurons.probing.corpus import Corpus
from fairseq_neurons.probing.examples import Example, example
from fairseq_neurons.probing.gaussian import ClassMoments, check_finite, classify
from fairseq_neurons.probing.labels import Labels
from fairseq_neurons.probing.probe import DEFAULT_HELD_OUT, ENOUGH_HELD_OUT, check_labels
from fairseq_neurons.probing.properties import label_corpus
from fairseq_neurons.probing.split import make_split
from fairseq_neurons.probing.variance import Explained, variance_explained
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import TextLike

logger = logging.getLogger(__name__)

DEFAULT_TOP, MAX_TOP = 20, 1000
DEFAULT_MIN_COUNT = 5
WEAKEST_MATCH = 0.2
_WORDS, _MATCHES, _CONTEXTS, _RANDOM_SENTENCES = 8, 3, 3, 2
_BLOCK = 4096


def explain(
    store: Store | AnyPath,
    ranking: Ranking | AnyPath,
    output: AnyPath | None = None,
    *,
    top: Amount | None = None,
    labels: Sequence[Labels] = (),
    rankings: Sequence[Ranking | AnyPath] = (),
    language: str | None = None,
    conllu: AnyPath | None = None,
    text: TextLike | None = None,
    min_count: int = DEFAULT_MIN_COUNT,
    seed: int = 1,
    progress: bool = False,
) -> Catalogue:
    """What the `top` (20) neurons or directions of `ranking` track in the words of `store`.

    They are matched against every built-in property, and against `labels`. `rankings` lend their partners.
    """
    store = as_store(store)
    ranking, *others = rankings_of(store, [ranking, *rankings])
    chosen = list(ranking.top(min(DEFAULT_TOP, len(ranking)) if top is None else top))
    if not 0 < len(chosen) <= MAX_TOP:
        raise InputError(f"--top {top} is {len(chosen):,} {ranking.unit}: give from 1 to {MAX_TOP:,}")
    if min_count < 1 or seed < 0:
        raise InputError(f"--min-count {min_count}, --seed {seed}: give whole numbers, from 1 and from 0")
    for each in labels:
        check_labels(store, each)
    corpus = Corpus.of(store, text)
    built_in, left_out = _built_in(corpus, language or store.origin.settings.get("language"), conllu, progress)
    with tempfile.TemporaryDirectory() as folder:
        narrow = _narrowed(store, ranking, chosen, Path(folder, "top.store"))
        by_position = variance_explained(narrow, corpus.positions(), min_count)
        by_word = variance_explained(narrow, corpus.types[0], min_count)
        matches, tried = _matches(narrow, [*labels, *built_in], seed)
        examples = _examples(narrow, corpus, seed)
    entries = [
        Entry(
            place=place,
            neuron=neuron,
            score=float(ranking.scores[place]) if place < len(ranking.scores) else None,
            position=float(by_position.shares[place]),
            word=float(by_word.shares[place]),
            highest_words=_strongest(by_word, corpus.types[1], place, 1),
            lowest_words=_strongest(by_word, corpus.types[1], place, -1),
            partners=_partners(ranking, others, place, neuron),
            matches=matches[place],
            examples=examples[place],
        )
        for place, neuron in enumerate(chosen)
    ]
    settings: dict[str, Any] = {"words": store.words, "min_count": min_count, "seed": seed}
    settings |= {"word_coverage": by_word.coverage, "word_chance": by_word.chance}
    settings |= {"position_chance": by_position.chance, "properties": tried, "left_out": left_out}
    settings["tags"] = next((each.settings["tags"] for each in built_in if "tags" in each.settings), None)
    catalogue = Catalogue(f"{ranking.name}.catalogue", ranking.name, ranking.unit[:-1], entries, store.origin, settings)
    if output is not None:
        catalogue.save(Path(output))
    return catalogue


def _built_in(
    corpus: Corpus, language: str | None, conllu: AnyPath | None, progress: bool
) -> tuple[list[Labels], str | None]:
    try:
        return label_corpus(corpus, [*patterns.NAMED, *features.NAMED], language, conllu, progress), None
    except MissingPipeline as error:
        left_out = f"{', '.join(features.NAMED)} were left out, because {error}"
        logger.warning(left_out)
        return label_corpus(corpus, patterns.NAMED, None, None, progress), left_out


def _narrowed(store: Store, ranking: Ranking, chosen: list[int], path: Path) -> Store:
    """Only the chosen neurons, or the states along the chosen directions. Every later pass reads this small file."""
    mean = None
    with write_store(path, len(chosen), np.dtype("float32")) as writer:
        if ranking.directions is not None:
            mean = ClassMoments.over(store, np.zeros(store.words, np.int8), 1).mean
        for block in store.blocks(_BLOCK):
            rows = block[:, chosen] if ranking.directions is None else (block - mean) @ ranking.directions[:, chosen]
            check_finite(store, rows)
            writer.append(rows)
        writer.finish((), Origin())
    return Store(path)


def _strongest(explained: Explained, spellings: list[str], column: int, sign: int) -> list[tuple[str, float, int]]:
    means = explained.means[:, column]
    order = np.argsort(-sign * means, kind="stable")[: min(_WORDS, len(means) // 2)]
    return [(spellings[explained.groups[n]], float(f"{means[n]:.4g}"), int(explained.counts[n])) for n in order]


def _partners(ranking: Ranking, others: list[Ranking], place: int, neuron: int) -> dict[str, tuple[int, float]]:
    if ranking.directions is not None:  # the other model's direction of the same place
        return {name: (place, float(score)) for name in ranking.against for score in ranking.scores[place : place + 1]}
    found: dict[str, tuple[int, float]] = {}
    for source in (ranking, *others):
        at = source.place_of(neuron)
        for name, partners in source.partners.items() if at is not None else ():
            found.setdefault(name, (int(partners.neurons[at]), float(partners.correlations[at])))
    return found


def _yes_or_no(labels: Labels) -> Iterator[tuple[str, Labels]]:
    """Each class that is common enough, against the rest. Matches are then all on one scale."""
    name = labels.name or labels.source
    common = [label for label, count in labels.counts.items() if count >= ENOUGH_HELD_OUT / DEFAULT_HELD_OUT]
    if labels.positive is not None:
        positive = labels.classes[labels.positive]
        if len(common) == 2:
            yield name if positive == features.YES else f"{name}: {positive}", labels
    elif len(common) > 1:
        yield from ((f"{name}: {label}", labels.only(label)) for label in common)


def _matches(narrow: Store, properties: list[Labels], seed: int) -> tuple[list[list[Match]], list[str]]:
    found: list[list[Match]] = [[] for _ in range(narrow.width)]
    tried = []
    for name, labels in (pair for each in properties for pair in _yes_or_no(each)):
        try:
            split = make_split(labels, "sentence", DEFAULT_HELD_OUT, seed)
        except InputError:  # all of it lies in one sentence, so it is not among those tried
            continue
        moments, positive = ClassMoments.over(narrow, split.train, 2), labels.positive or 0
        tally = classify(narrow, moments, split, positive)[0]
        higher = moments.means[positive] > moments.means[1 - positive]
        for column, scores in enumerate(zip(tally.score("matthews"), tally.score("f1"), strict=True)):
            if scores[0] >= WEAKEST_MATCH:
                found[column].append(Match(name, float(scores[0]), float(scores[1]), bool(higher[column])))
        tried.append(name)
    return [sorted(matches, key=lambda match: -match.correlation)[:_MATCHES] for matches in found], tried


def _examples(narrow: Store, corpus: Corpus, seed: int) -> list[dict[str, list[Example]]]:
    drawn = np.random.default_rng(seed).permutation(len(corpus))[:_RANDOM_SENTENCES].tolist()
    extremes = {kind: _extreme_rows(narrow, sign) for kind, sign in (("highest", 1), ("lowest", -1))}
    found = []
    for column in range(narrow.width):
        own = {kind: _contexts(narrow, corpus, column, rows[:, column]) for kind, rows in extremes.items()}
        found.append(own | {"random": [example(narrow, corpus, column, sentence) for sentence in drawn]})
    return found


def _extreme_rows(narrow: Store, sign: int) -> np.ndarray:
    """Candidates × columns, most extreme first. There are spares, since many will be the same word."""
    rows, values = np.empty((0, narrow.width), int), np.empty((0, narrow.width), np.float32)
    for number, block in enumerate(narrow.blocks(_BLOCK)):
        numbers = np.broadcast_to(number * _BLOCK + np.arange(len(block))[:, None], block.shape)
        rows, values = np.vstack([rows, numbers]), np.vstack([values, -sign * block])
        keep = np.argpartition(values, min(60 * _CONTEXTS, len(values) - 1), axis=0)[: 60 * _CONTEXTS]
        rows, values = np.take_along_axis(rows, keep, 0), np.take_along_axis(values, keep, 0)
    return np.take_along_axis(rows, np.lexsort((rows, values), axis=0), 0)


def _contexts(narrow: Store, corpus: Corpus, column: int, rows: np.ndarray) -> list[Example]:
    """The most extreme words that differ in type and sentence."""
    found: list[Example] = []
    seen: set[int | str] = set()
    for row, sentence in zip(rows.tolist(), corpus.sentence_of(rows).tolist(), strict=True):
        keys: set[int | str] = {int(corpus.types[0][row]), corpus.sentence(sentence)}
        if len(found) < _CONTEXTS and seen.isdisjoint(keys):
            seen |= keys
            found.append(example(narrow, corpus, column, sentence, [row - corpus.starts[sentence]]))
    return found
