"""The list of erasures that make up a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.erasure.results import End, Point
from fairseq_neurons.erasure.scoring import Score
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint

DEFAULT_AMOUNTS = ("1%", "5%", "10%", "20%", "40%")


@dataclass(frozen=True)
class Trial:
    selection: Selection
    end: End
    amount: str

    def __str__(self) -> str:
        ranking = self.selection.ranking
        side = f"{self.end} " if self.end in ("top", "bottom") else ""
        return ranking.name if self.end == "none" else f"{ranking.name}, {side}{len(self.selection)} {ranking.unit}"

    @property
    def file_name(self) -> str:
        name = self.selection.ranking.name
        return f"{name}.txt" if self.end == "none" else f"{name}.{self.end}-{len(self.selection)}.txt"

    @cached_property
    def key(self) -> str:
        """Equal for trials that erase the same thing, whatever their rankings are called."""
        directions = self.selection.ranking.directions
        return fingerprint([str(sorted(self.selection)).encode(), b"" if directions is None else directions.tobytes()])

    def point(self, score: Score, translations: str) -> Point:
        ranking, count = self.selection.ranking, len(self.selection)
        return Point(
            ranking.name, ranking.method, ranking.unit, self.end, self.amount, count, len(ranking), score, translations
        )


def plan_trials(rankings: Sequence[Ranking], amounts: Sequence[str], width: int, random: int, seed: int) -> list[Trial]:
    """The untouched model, each ranking from both ends, then `random` shuffles of the neurons."""
    if not amounts:
        raise InputError("there is no amount to erase: give some, such as 5%,10%,20%")
    if seed < 0:
        raise InputError(f"--seed {seed}: give a whole number from 0")
    trials = [Trial(_in_order("untouched", "none", np.arange(width)).top(0), "none", "0")]
    for ranking in rankings:
        # Projecting onto all the directions already discards what PCA dropped, so 0 is a point of its own.
        for amount in dict.fromkeys(amounts if ranking.directions is None else ["0", *amounts]):
            trials += [Trial(ranking.top(amount), "top", amount), Trial(ranking.bottom(amount), "bottom", amount)]
    for draw in range(1, random + 1):
        # The third number keeps these apart from the random ranking that `rank` makes with the same seed.
        shuffled = _in_order(f"random-{draw}", "random", np.random.default_rng([seed, draw, 1]).permutation(width))
        trials += [Trial(shuffled.top(amount), "random", amount) for amount in amounts]
    return trials


def _in_order(name: str, method: str, neurons: np.ndarray) -> Ranking:
    return Ranking(name=name, method=method, neurons=neurons, scores=np.zeros(len(neurons)))
