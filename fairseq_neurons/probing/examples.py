"""Sentences with one neuron's value at each word: what a heatmap shows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.corpus import Corpus


@dataclass(frozen=True)
class Example:
    line: int  # of the text, from 0
    words: list[str]
    values: list[float]
    marked: list[int]  # the words that it was chosen for


def example(store: Store, corpus: Corpus, neuron: int, sentence: int, marked: Iterable[int] = ()) -> Example:
    values = np.asarray(store.activations[corpus.rows(sentence), neuron], dtype=float)
    rounded = [float(f"{value:.4g}") for value in values]
    return Example(int(corpus.lines[sentence]), corpus.sentence(sentence).split(), rounded, list(map(int, marked)))
