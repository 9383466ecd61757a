"""Sentences with one neuron's value at each word: what a heatmap shows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.corpus import Corpus

_CONTEXTS = 3  # at each extreme
_CANDIDATES = 60 * _CONTEXTS  # there are spares, since many will be the same word
_RANDOM_SENTENCES = 2
_BLOCK = 4096


@dataclass(frozen=True)
class ExampleSentence:
    line: int  # of the text, from 0
    words: list[str]
    values: list[float]
    marked: list[int]  # the words that it was chosen for


def example(values: np.ndarray, corpus: Corpus, sentence: int, marked: Iterable[int] = ()) -> ExampleSentence:
    """`values` are one neuron's, on the whole corpus."""
    rounded = [float(f"{value:.4g}") for value in values[corpus.rows(sentence)].tolist()]
    return ExampleSentence(
        int(corpus.lines[sentence]), corpus.sentence(sentence).split(), rounded, list(map(int, marked))
    )


def examples_of_all(store: Store, corpus: Corpus, seed: int, *, sparse: bool) -> list[dict[str, list[ExampleSentence]]]:
    """For each neuron: where it is highest, where it is lowest, and sentences drawn at random.

    A `sparse` unit is zero nearly everywhere. It gets its strongest contexts, and others drawn from where it fires.
    """
    if sparse:
        return [_where_it_fires(values, corpus, seed) for values in np.asarray(store.activations).T]
    drawn = np.random.default_rng(seed).permutation(len(corpus))[:_RANDOM_SENTENCES].tolist()
    highest = _extreme_rows(store, sign=1)
    lowest = _extreme_rows(store, sign=-1)
    found = []
    for neuron, values in enumerate(np.asarray(store.activations).T):
        found.append(
            {
                "highest": _contexts(values, corpus, highest[neuron]),
                "lowest": _contexts(values, corpus, lowest[neuron]),
                "random": [example(values, corpus, sentence) for sentence in drawn],
            }
        )
    return found


def _where_it_fires(values: np.ndarray, corpus: Corpus, seed: int) -> dict[str, list[ExampleSentence]]:
    values = np.ascontiguousarray(values)
    rows = np.flatnonzero(values > 0)
    strongest = _contexts(values, corpus, rows[np.argsort(-values[rows], kind="stable")], same_word=True)
    shown = {one.line for one in strongest}
    drawn = np.random.default_rng(seed).permutation(rows)[:_CANDIDATES]
    others = drawn[[line not in shown for line in corpus.lines[corpus.sentence_of(drawn)].tolist()]]
    return {"highest": strongest, "firing": _contexts(values, corpus, others, same_word=True)}


def _extreme_rows(store: Store, sign: int) -> np.ndarray:
    """Neurons × candidates, most extreme first."""
    rows = np.empty((store.width, 0), int)
    costs = np.empty((store.width, 0), np.float32)
    for number, block in enumerate(store.blocks(_BLOCK)):
        block_rows = np.broadcast_to(number * _BLOCK + np.arange(len(block)), block.T.shape)
        rows = np.hstack([rows, block_rows])
        costs = np.ascontiguousarray(np.hstack([costs, -sign * block.T]))
        keep = np.argpartition(costs, min(_CANDIDATES, costs.shape[1] - 1), axis=1)[:, :_CANDIDATES]
        rows = np.take_along_axis(rows, keep, axis=1)
        costs = np.take_along_axis(costs, keep, axis=1)
    return np.take_along_axis(rows, np.lexsort((rows, costs), axis=1), axis=1)


def _contexts(
    values: np.ndarray, corpus: Corpus, rows: np.ndarray, *, same_word: bool = False
) -> list[ExampleSentence]:
    """The first few of `rows` that differ in their sentence, and unless the `same_word` may recur, in their word."""
    found: list[ExampleSentence] = []
    seen: set[int | str] = set()
    for row, sentence in zip(rows.tolist(), corpus.sentence_of(rows).tolist(), strict=True):
        keys: set[int | str] = {corpus.sentence(sentence)}
        if not same_word:
            keys.add(int(corpus.types[row]))
        if seen.isdisjoint(keys):
            seen |= keys
            found.append(example(values, corpus, sentence, [row - corpus.starts[sentence]]))
            if len(found) == _CONTEXTS:
                break
    return found
