"""Stores and arrays to hang labels on."""

import numpy as np

from fairseq_neurons import Store
from fairseq_neurons.activations.store import StoreWriter
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import Text, as_text


def array_for(text, folder):
    np.save(folder / "a.npy", np.zeros((sum(len(line.split()) for line in as_text(text).lines), 1)))
    return folder / "a.npy"


def spelled(labels):
    return " ".join("." if code < 0 else labels.classes[code] for code in labels.codes)


def stored(path, states, lines, **origin):
    """With its text exactly as given, as the first release wrote it."""
    with path.open("wb") as file:
        writer = StoreWriter(file, states.shape[1], np.dtype("f4"))
        writer.append(states)
        writer.finish(tuple(lines), Origin(text=Text("", tuple(lines)).fingerprint, **origin))
    return Store(path)


def store_of(lines, folder, **settings):
    words = sum(len(line.split()) for line in lines)
    return stored(folder / "a.store", np.random.default_rng(0).normal(size=(words, 2)), lines, settings=settings)
