"""What a corpus says about every unit of a site. A site is read when it is first opened, and then remembered."""

import functools
import tempfile
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.extraction import extract
from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store, write_store
from fairseq_neurons.heads.importance import rank_heads
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.probing.explaining.catalogue import Entry
from fairseq_neurons.probing.explaining.explanation import MAX_TOP, explain
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.runtime.files import distinct_names
from fairseq_neurons.text.reading import Text

# Of the corpus, so that a site takes seconds to read. Between the two, twice the weights get half the words.
MAX_WORDS = 20_000
MIN_WORDS = 2000
_WORDS_TIMES_WEIGHTS = 3e11
_ONE_TAGGER = threading.Lock()  # spaCy's pipelines are shared
_SITES_REMEMBERED = 8
_SHARE_FOR_HEADS = 0.1  # of those words; they take a translation and a backward pass


class SiteIndex:
    """Its figures are there at once. Its entries need a tagger, so they are made when they are first asked for."""

    def __init__(
        self, folder: tempfile.TemporaryDirectory[str], store: Store, rankings: list[Ranking], note: str
    ) -> None:
        self.note = note  # on where its words are from
        self._folder = folder  # of a store that was made for it, and goes when this object does
        self._store = store
        self._entries: dict[int, Entry] = {}
        self.rankings = rankings
        self._moments = Moments.over(store)
        values = scipy.sparse.vstack(list(store.matrices()), "csr") if store.sparse else np.array(store.activations)
        self.largest = _as_vector(abs(values).max(axis=0))
        corpus = Corpus.of(store)
        self._types = {word: number for number, word in enumerate(corpus.spellings)}
        self._counts = np.bincount(corpus.types)
        self._sums = scipy.sparse.csc_matrix((np.ones(store.words), corpus.types, np.arange(store.words + 1))) @ values

    def entries(self, *, wait: bool = True) -> dict[int, Entry]:
        """By unit. Without `wait`, there are none until they have been made."""
        if wait and not self._entries:
            with _ONE_TAGGER:
                self._entries = self._entries or self._explained()
        return self._entries

    def _explained(self) -> dict[int, Entry]:
        ranking = next(each for each in self.rankings if not each.heads)
        catalogue = explain(self._store, ranking, top=min(self._store.width, MAX_TOP))
        return {entry.neuron: entry for entry in catalogue.entries}

    def standardised(self, values: np.ndarray) -> np.ndarray:
        spread = np.sqrt(self._moments.variance)
        return (values - self._moments.mean) / np.where(spread > 0, spread, 1)

    def on_word(self, word: str) -> tuple[np.ndarray, int] | None:
        """Each unit's mean on it, and how often it was seen."""
        number = self._types.get(bare(word).lower())
        if number is None:
            return None
        return _as_vector(self._sums[number]) / self._counts[number], int(self._counts[number])


class CorpusIndex:
    """`peers` are models of the same shape, by name, which MaxCorr compares this one with.

    A site that has `stores` is not read again: the first is this model's, and the others stand in for the peers.
    """

    def __init__(
        self,
        model: GeneratorHubInterface,
        text: Text | None,
        target: Text | None = None,
        peers: Mapping[str, GeneratorHubInterface] | None = None,
        stores: Mapping[str, Sequence[Store]] | None = None,
    ) -> None:
        self.text = text and _first_lines(text, _words_for(model))
        self._model = model
        self._peers = dict(peers or {})
        self._stores = dict(stores or {})
        self._given_target = target
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._remembered = functools.lru_cache(_SITES_REMEMBERED)(self._read)

    def reading(self, text: Text) -> "CorpusIndex":
        return CorpusIndex(self._model, text, stores=self._stores)

    def _note(self, site: str) -> str:
        if site in self._stores:
            store = self._stores[site][0]
            return f"Words and properties are from the {store.words:,} words of {store.path}."
        assert self.text is not None
        sentences = f"the first {len(_not_blank(self.text)):,} sentences of {Path(self.text.name).name}"
        return f"Words and properties are from {sentences}. --corpus names another text."

    def of(self, site: str, heads: int | None = None) -> SiteIndex | None:
        """Of its neurons, or else of its so many `heads`. None without a corpus."""
        with self._locks[site]:
            return self._remembered(site, heads) if self.text or site in self._stores else None

    @functools.cached_property
    def _target(self) -> Text:
        """What the decoder reads."""
        assert self.text is not None
        return self._translation_of(self.text)

    def _translation_of(self, source: Text) -> Text:
        if self._given_target:
            return self._given_target.keeping(_not_blank(source))
        translations = Translator(self._model, source, beam=1).translate()
        return Text("the translation of the corpus", tuple(" ".join(line.split()) for line in translations))

    def _read(self, site: str, heads: int | None) -> SiteIndex:
        kept = tempfile.TemporaryDirectory(prefix="fairseq-neurons-explore-")
        with tempfile.TemporaryDirectory() as passing:
            store, *others = self._stores.get(site) or self._extracted(site, Path(kept.name), Path(passing), heads)
            if heads:
                store = _of_heads(store, heads, Path(kept.name, "heads.store"))
                rankings = [*([self._importance(site)] if self.text else []), *_rankings(store, [])]
            else:
                rankings = _rankings(store, others)
        return SiteIndex(kept, store, rankings, self._note(site))

    def _extracted(self, site: str, kept: Path, passing: Path, heads: int | None) -> list[Store]:
        if heads:
            return [self._extract(self._model, site, passing / "neurons.store")]
        others = [self._extract(peer, site, passing / f"{name}.store") for name, peer in self._peers.items()]
        return [self._extract(self._model, site, kept / "own.store"), *others]

    def _importance(self, site: str) -> Ranking:
        return rank_heads(self._model, *self._pair_for_heads, sites=site)

    @functools.cached_property
    def _pair_for_heads(self) -> tuple[Text, Text]:
        assert self.text is not None
        source = _first_lines(self.text, round(_SHARE_FOR_HEADS * _words_for(self._model)))
        target = self._translation_of(source)
        return source.keeping(_not_blank(target)), target

    def _extract(self, model: GeneratorHubInterface, site: str, path: Path) -> Store:
        assert self.text is not None
        if not in_decoder(site):
            return extract(model, self.text, path, site=site)
        return extract(model, self.text.keeping(_not_blank(self._target)), path, site=site, target=self._target)


def _rankings(store: Store, others: Sequence[Store]) -> list[Ranking]:
    methods = ["maxcorr", "mincorr", "linreg", "variance"] if others else ["variance"]
    if others and store.words <= sum(other.width for other in others) + 1:  # any regression would fit
        methods.remove("linreg")
    rankings = rank([store, *others], methods=methods)
    name, *_ = distinct_names([each.path for each in (store, *others)])
    return [rankings[f"{name}.{method}"] for method in methods]


def head_sizes(states: np.ndarray, heads: int) -> np.ndarray:
    """From words × neurons to words × heads: the length of each head's output."""
    return np.linalg.norm(states.reshape(len(states), heads, states.shape[1] // heads), axis=2)


def _not_blank(text: Text) -> set[int]:
    return {line for line, words in enumerate(text.lines) if words}


def _words_for(model: GeneratorHubInterface) -> int:
    weights = sum(weight.numel() for weight in model.parameters())
    return int(np.clip(_WORDS_TIMES_WEIGHTS / weights, MIN_WORDS, MAX_WORDS))


def _first_lines(text: Text, words: int) -> Text:
    ends = np.cumsum([len(line.split()) for line in text.lines])
    count = max(int(np.searchsorted(ends, words, side="right")), min(_not_blank(text)) + 1)
    return text if count >= len(text.lines) else text.keeping(range(count))


def _of_heads(store: Store, heads: int, path: Path) -> Store:
    with write_store(path, heads, np.dtype("float32")) as writer:
        writer.append(head_sizes(np.asarray(store.activations), heads))
        writer.finish(store.lines(), store.origin)
    return Store(path)


def _as_vector(row: Any) -> np.ndarray:
    return row.toarray().ravel() if scipy.sparse.issparse(row) else row
