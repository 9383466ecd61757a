"""Whether erasing a concept works on sentences that the eraser has not seen."""

from dataclasses import dataclass

from fairseq_neurons.activations.store import Store
from fairseq_neurons.concepts.leace import concept_moments, eraser_of
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.gaussian import ClassMoments
from fairseq_neurons.probing.probes.linear import LinearProbe
from fairseq_neurons.probing.probes.scores import Guesses
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.probing.probes.split import groups_of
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
        note = "For this check, an eraser and then a linear probe were fitted without the sentences that score them."
        return Table("A linear probe on held-out sentences", rows, note=note)


def check_erasure(store: Store, labels: Labels, *, shrinkage: bool, seed: int) -> ConceptCheck:
    """It fits an eraser of its own. One that had seen the held-out words would push a probe below chance on them."""
    settings = ProbeSettings(equal_priors=True, seed=seed)
    split = settings.split_of(labels)
    groups = groups_of(labels, settings.split)[split.test >= 0]

    def score(guesses: Guesses) -> Interval:
        return Interval.of_resamples(guesses.resampled(groups, None, seed).score("balanced_accuracy"))

    moments = ClassMoments.over(store, split.train, split.classes)
    eraser = eraser_of(concept_moments(store, split.train, split.classes), shrinkage=shrinkage)
    before = LinearProbe(store, moments, split, settings).fit().guesses
    after = LinearProbe(store, moments, split, settings, edit=eraser.erase).fit().guesses
    return ConceptCheck(score(before), score(after), chance=1 / int((split.counts(split.test) > 0).sum()))
