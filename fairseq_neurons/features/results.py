"""What training features reports: features.json, which lies beside the autoencoder and says whose it is."""

from dataclasses import dataclass
from typing import Any

from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table


@dataclass(frozen=True)
class Fidelity:
    """How the model does on held-out text with something else in place of the site's states."""

    variance_left: float  # the share of the states' variance that it misses
    loss: Interval  # in bits a token
    bleu: Interval


@dataclass(frozen=True)
class Size:
    sentences: int
    pieces: int


@dataclass(frozen=True, eq=False, repr=False)
class Features(Result):
    """How well a trained autoencoder describes its site. `train_features` makes it.

    Attributes:
        origin: The model, text, site and edits behind it.
        settings: The options that made it, with the `count` and `steps` that were used.
        fingerprint: Of the autoencoder's weights.
        training: The `sentences` and `pieces` that it learned from.
        held_out: Those on which the variance left and the dead features are measured.
        translated: How many of the held-out sentences the loss and BLEU are of.
        has_reference: Whether those compare with a given translation, and not with the model's own.
        dead: How many features fire on no held-out piece.
        untouched: The `variance_left`, `loss` and `bleu` of the model as it is.
        reconstruction: The same with the features' reconstruction in place of the states.
        components: The same with as many principal components as there are active features.
    """

    kind = "features"
    noun = "a record of features"
    command = "features"

    origin: Origin
    settings: dict[str, Any]
    fingerprint: str
    training: Size
    held_out: Size
    translated: int
    has_reference: bool
    dead: int
    untouched: Fidelity
    reconstruction: Fidelity
    components: Fidelity

    def __repr__(self) -> str:
        return f"Features({self.settings['count']:,} at {self.origin.site})"

    @property
    def heading(self) -> str:
        return f"Sparse features at {self.origin.site}"

    def findings(self) -> list[str]:
        active = self.settings["active"]
        return [
            f"{self.settings['count']:,} features, of which {active} fire at a time, leave "
            f"{self.reconstruction.variance_left:.1%} of the variance at {self.origin.site}; {active} principal "
            f"components leave {self.components.variance_left:.1%}. Dead on the held-out text: {self.dead:,}."
        ]

    def tables(self) -> list[Table]:
        rows = [["in place of the states", "variance left", "loss (bits a token)", "BLEU"]]
        for name, each in self._rows().items():
            rows.append([name, f"{each.variance_left:.1%}", f"{each.loss:.2f}", f"{each.bleu:.1f}"])
        against = "the given translations" if self.has_reference else "the model's own untouched translations"
        note = (
            f"Trained on {self.training.pieces:,} pieces of {self.training.sentences:,} sentences. The variance is of "
            f"{self.held_out.pieces:,} held-out pieces. Loss and BLEU are of {self.translated:,} held-out sentences, "
            f"against {against}, with 95% intervals."
        )
        return [Table(self.heading, rows, note=note)]

    def records(self) -> list[dict[str, Any]]:
        records = []
        for name, each in self._rows().items():
            record: dict[str, Any] = {"states": name, "variance_left": each.variance_left}
            for metric, score in {"loss": each.loss, "bleu": each.bleu}.items():
                record |= {metric: score.value, f"{metric}_low": score.low, f"{metric}_high": score.high}
            records.append(record)
        return records

    def _rows(self) -> dict[str, Fidelity]:
        active = self.settings["active"]
        return {
            "nothing": self.untouched,
            f"{active} of {self.settings['count']:,} features": self.reconstruction,
            f"{active} principal components": self.components,
        }
