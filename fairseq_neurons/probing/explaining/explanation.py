"""From neurons to their meaning."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.moments import Moments, firing_rates
from fairseq_neurons.activations.ranking import Amount, Ranking
from fairseq_neurons.activations.ranking_files import rankings_of
from fairseq_neurons.activations.store import SparseStoreWriter, Store, StoreWriter, as_store
from fairseq_neurons.linguistics import features, patterns
from fairseq_neurons.linguistics.tagging import MissingPipeline
from fairseq_neurons.probing.explaining.catalogue import Catalogue, Entry, Leader, WordMean
from fairseq_neurons.probing.explaining.examples import examples_of_all
from fairseq_neurons.probing.explaining.matches import YesOrNo, best_matches, questions_about
from fairseq_neurons.probing.explaining.settings import DEFAULT_TOP, ExplainSettings
from fairseq_neurons.probing.explaining.variance import Explained, leader_of, variance_explained
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.probing.labels.files import labellings
from fairseq_neurons.probing.labels.properties import label_corpus
from fairseq_neurons.probing.labels.tag_sources import TagSource, tag_source
from fairseq_neurons.probing.labels.treebank import Treebank, read_together
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike

logger = logging.getLogger(__name__)

MAX_TOP = 16_384
_NEURONS_AT_ONCE = 512  # which bounds the memory
_WORDS = 8  # at each extreme
_BLOCK = 4096


@writes()
def explain(
    store: Store | AnyPath,
    ranking: Ranking | AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    top: Amount | None = None,
    labels: Sequence[Labels] = (),
    rankings: Sequence[Ranking | AnyPath] = (),
    language: str | None = None,
    conllu: AnyPath | Treebank | None = None,
    text: TextLike | Treebank | None = None,
    min_count: int = ExplainSettings.min_count,
    seed: int = ExplainSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
) -> Catalogue:
    """Say what the top neurons or directions of a ranking track: position, words, or a property.

    Args:
        store: A `Store`, or its file.
        ranking: A `Ranking`, or its file. Without one, all neurons are explained.
        output: A folder for the result's files.
        top: How many: a count, or a share such as "10%". By default it is 20.
        labels: To match them against, besides every built-in property.
        rankings: These lend their partners in other models.
        language: A code or a spaCy pipeline. By default it is the store's language.
        conllu: A treebank whose tags take the place of spaCy's.
        text: Of a plain array, which holds none.
        min_count: Rarer words do not count in the variance explained.
        seed: Of the held-out sentences and the examples.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    store = as_store(store)
    options = ExplainSettings(min_count=min_count, seed=seed)
    if top is None and ranking is None:
        top = "100%"
    ranking, *others = rankings_of(store, [_in_order(store) if ranking is None else ranking, *rankings])
    chosen = list(ranking.top(min(DEFAULT_TOP, len(ranking)) if top is None else top))
    if not 0 < len(chosen) <= MAX_TOP:
        raise InputError(f"--top {top} is {len(chosen):,} {ranking.unit}: give from 1 to {MAX_TOP:,}")
    given = labellings(store, labels)
    text, treebank = read_together(text, conllu)
    corpus = Corpus.of(store, text)
    name = f"{ranking.name}.catalogue"
    claim(f"{name}.json", f"{name}.csv", top=AtLeast(chosen), labels=[(each.title, each.fingerprint) for each in given])
    source, computable, left_out = _built_in(store, language, treebank)
    questions = questions_about([*given, *label_corpus(corpus, computable, source, progress)], options.seed)
    explainer = _Explainer(store, corpus, ranking, others, questions, options.min_count, options.seed)
    entries, leaders, chance_levels = explainer.explain(chosen, progress)
    settings = {"words": store.words, "min_count": options.min_count, "seed": options.seed, **chance_levels}
    settings |= {"properties": [question.name for question in questions], "left_out": left_out}
    settings |= {"tags": source and source.name}
    catalogue = Catalogue(name, ranking.name, ranking.unit.removesuffix("s"), entries, store.origin, settings, leaders)
    if output is not None:
        catalogue.save(output)
    return catalogue


def _in_order(store: Store) -> Ranking:
    neurons = np.arange(store.width)
    return Ranking(name=store.path.stem, method="none", neurons=neurons, scores=np.zeros(store.width))


def _built_in(
    store: Store, language: str | None, treebank: Treebank | None
) -> tuple[TagSource | None, list[str], str | None]:
    """The tags, the built-in properties that can be computed, and a note on the others."""
    try:
        source = tag_source(store, language, treebank, needed_by="each")
    except MissingPipeline as error:
        left_out = f"{', '.join(features.NAMED)} were left out, because {error}"
        logger.warning(left_out)
        return None, list(patterns.NAMED), left_out
    lacking = [name for name in features.NAMED if source.lacks(name)]
    computable = [name for name in (*patterns.NAMED, *features.NAMED) if name not in lacking]
    return source, computable, f"{source.name} has no tags for {', '.join(lacking)}." if lacking else None


@dataclass(frozen=True, eq=False)
class _Explainer:
    store: Store
    corpus: Corpus
    ranking: Ranking
    others: list[Ranking]
    questions: list[YesOrNo]
    min_count: int
    seed: int

    @property
    def sparse(self) -> bool:
        """A direction among sparse units is not sparse."""
        return self.store.sparse and self.ranking.directions is None

    def explain(self, chosen: list[int], progress: bool) -> tuple[list[Entry], dict[str, Leader], dict[str, Any]]:
        """The entries, the leaders, and the figures that say how to read the entries' shares of variance."""
        groupings = {"position": self.corpus.positions(), "word": self.corpus.types}
        first_half = self._first_half()
        entries: list[Entry] = []
        candidates = []
        bar = progress_bar("explaining", len(chosen), self.ranking.unit, wanted=progress)
        with tempfile.TemporaryDirectory() as folder, bar:
            for start in range(0, len(chosen), _NEURONS_AT_ONCE):
                neurons = chosen[start : start + _NEURONS_AT_ONCE]
                narrow = self._narrowed(neurons, Path(folder, "top.npy"))
                explained = {}
                for name, groups in groupings.items():
                    explained[name] = variance_explained(narrow, groups, self.min_count)
                    candidates.append((name, *leader_of(narrow, groups, self.min_count, first_half, neurons)))
                entries += self._entries(narrow, neurons, start, explained["position"], explained["word"])
                bar.update(len(neurons))
        leaders = {}
        for name in groupings:
            _, _, leader = max((each for each in candidates if each[0] == name), key=lambda each: each[1])
            if leader is not None:
                leaders[name] = leader
        levels = {f"{name}_chance": each.chance for name, each in explained.items()}
        return entries, leaders, levels | {"word_coverage": explained["word"].coverage}

    def _first_half(self) -> np.ndarray:
        """The words of a random half of the sentences."""
        sentences = self.corpus.distinct_sentences()
        return np.random.default_rng(self.seed).permutation(sentences.max() + 1)[sentences] % 2 == 0

    def _entries(
        self, narrow: Store, neurons: list[int], start: int, by_position: Explained, by_word: Explained
    ) -> Iterator[Entry]:
        matches = best_matches(narrow, self.questions)
        examples = examples_of_all(narrow, self.corpus, self.seed, sparse=self.sparse)
        firing = firing_rates(narrow) if self.sparse else None
        for column, neuron in enumerate(neurons):
            yield Entry(
                place=start + column,
                neuron=neuron,
                score=self._score(start + column),
                position=float(by_position.shares[column]),
                word=float(by_word.shares[column]),
                highest_words=self._strongest(by_word, column, sign=1),
                lowest_words=[] if self.sparse else self._strongest(by_word, column, sign=-1),
                partners=self._partners(start + column, neuron),
                matches=matches[column],
                examples=examples[column],
                fires=None if firing is None else float(firing[column]),
            )

    def _narrowed(self, chosen: list[int], path: Path) -> Store:
        """Only the chosen neurons, or the states along the chosen directions. Later passes read this small file."""
        directions = self.ranking.directions
        if directions is not None:
            mean = Moments.over(self.store).mean
        with path.open("wb") as file:
            writer = (SparseStoreWriter if self.sparse else StoreWriter)(file, len(chosen), np.dtype("float32"))
            for start in range(0, self.store.words, _BLOCK):
                block = slice(start, start + _BLOCK)
                if directions is None:
                    rows = self.store.activations[block, chosen]
                else:
                    rows = (self.store.activations[block] - mean) @ directions[:, chosen]
                self.store.check_finite(rows)
                writer.append(rows)
            writer.finish((), Origin())
        return Store(path)

    def _score(self, place: int) -> float | None:
        has_one = self.ranking.method != "none" and place < len(self.ranking.scores)
        return float(self.ranking.scores[place]) if has_one else None

    def _strongest(self, by_word: Explained, column: int, sign: int) -> list[WordMean]:
        means = by_word.means[:, column]
        order = np.argsort(-sign * means, kind="stable")[: min(_WORDS, len(means) // 2)]
        if self.sparse:
            order = order[means[order] > 0]
        spellings = self.corpus.spellings
        return [(spellings[by_word.groups[n]], float(f"{means[n]:.4g}"), int(by_word.counts[n])) for n in order]

    def _partners(self, place: int, neuron: int) -> dict[str, tuple[int, float]]:
        if self.ranking.directions is not None:  # the other model's direction of the same place
            score = self._score(place)
            return {} if score is None else dict.fromkeys(self.ranking.against, (place, score))
        found: dict[str, tuple[int, float]] = {}
        for ranking in (self.ranking, *self.others):
            if (at := ranking.place_of(neuron)) is not None:
                for name, partners in ranking.partners.items():
                    found.setdefault(name, (int(partners.neurons[at]), float(partners.correlations[at])))
        return found
