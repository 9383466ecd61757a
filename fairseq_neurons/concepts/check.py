"""Whether erasing a concept works on sentences that the eraser has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.concepts.leace import concept_moments, eraser_of
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.held_out import held_out_words
from fairseq_neurons.probing.probes.linear import LinearProbe, within_memory
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.tables import Table


@dataclass(frozen=True)
class ConceptCheck:
    """A linear probe's balanced accuracy."""

    before: Interval
    after: Interval
    chance: float

    def table(self) -> Table:
        rows = [["", "balanced accuracy"]]
        for name, score in {"untouched states": self.before, "erased states": self.after}.items():
            rows.append([name, f"{score.value:.3f} ({score.low:.3f} to {score.high:.3f})"])
        rows.append(["chance", f"{self.chance:.3f}"])
        note = "For this check, an eraser, a linear probe and its score each had sentences of their own."
        return Table("A linear probe on held-out sentences", rows, note=note)


def check_erasure(store: Store, labels: Labels, *, shrinkage: bool, seed: int) -> ConceptCheck:
    """An eraser of its own is fitted on half of the sentences. A probe learns on a quarter, and is scored on the rest.

    On the eraser's own words every class has one mean, so a probe that learned from those could never find anything.
    """
    settings = ProbeSettings(held_out=0.5, metric="balanced_accuracy", equal_priors=True, seed=seed)
    halves = settings.split_of(labels)
    eraser = eraser_of(concept_moments(store, halves.train, halves.classes), shrinkage=shrinkage)
    split = within_memory(halves.of_the_held_out(labels), store.width, seed)
    held_out = replace(held_out_words(labels, settings), split=split)
    moments = Moments.over(store, split.train, split.classes)
    before = LinearProbe(store, moments, split, settings).fit().guesses
    after = LinearProbe(store, moments, split, settings, edit=eraser.erase).fit().guesses
    chance = 1 / np.count_nonzero(split.counts(split.test))
    return ConceptCheck(held_out.score(before), held_out.score(after), chance)
