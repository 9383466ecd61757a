"""What a ranking of one condition's own units holds besides their order, and how it shows that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairseq_neurons.runtime.figures import GREY, RED, WIDTH, style
from fairseq_neurons.runtime.results import Floats
from fairseq_neurons.runtime.tables import Table, fixed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Specificity:
    """How often each unit fires under each condition, in the order of its `Ranking`.

    A unit fires on a word where it is above 0. It is a condition's own if it fires there on at least `min_firing` of
    the words, and at least twice as often as on average under the others.

    Attributes:
        condition: The one that is ranked.
        own: The number of its own units. They come first, so `ranking.top(ranking.specific.own)` takes them.
        own_by_chance: That number when the sentences are dealt out to the conditions at random.
        firing: By condition, the share of the words on which each unit fires.
        entropy: LAPE: the entropy of those shares, normalised over the conditions, in nats. 0 is the most specific.
    """

    condition: str
    own: int
    own_by_chance: int
    firing: dict[str, Floats]
    entropy: Floats

    def __post_init__(self) -> None:
        if self.condition not in self.firing or len(self.firing) < 2:
            raise ValueError("it should have the firing of its condition and of another")
        if any(len(shares) != len(self.entropy) for shares in self.firing.values()):
            raise ValueError("it should have a number for each unit")

    def elsewhere(self) -> np.ndarray:
        """How often each unit fires on average under the other conditions."""
        return np.mean([shares for name, shares in self.firing.items() if name != self.condition], axis=0)


def findings(found: Specificity, units: Sequence[str]) -> list[str]:
    """`units` names each for people, best first."""
    sentence = (
        f"{found.condition} has {found.own:,} of the {len(units):,} neurons as its own; with the sentences dealt out "
        f"to the conditions at random, it would have {found.own_by_chance:,}."
    )
    if not found.own:
        return [f"{sentence} So the top of this ranking is not specific to it."]
    others = " and ".join(name for name in found.firing if name != found.condition)
    return [
        sentence,
        f"The first, {units[0]}, fires on {found.firing[found.condition][0]:.1%} of its words, and on "
        f"{found.elsewhere()[0]:.1%} of those of {others}.",
    ]


def table(found: Specificity, units: Sequence[str], title: str, min_firing: float) -> Table:
    rows = [["unit", "LAPE", *(f"fires in {name} (%)" for name in found.firing)]]
    for place, unit in enumerate(units[: min(_SHOWN, found.own or _SHOWN)]):
        shares = [fixed(100 * each[place], 1) for each in found.firing.values()]
        rows.append([unit, fixed(found.entropy[place], 3), *shares])
    note = (
        f"A unit fires where it is above 0. {found.own:,} are its own: they fire on at least {100 * min_firing:g}% of "
        f"its words, and twice as often as on average elsewhere. LAPE is from 0 (one condition only) to "
        f"{np.log(len(found.firing)):.2f} (all alike)."
    )
    return Table(f"{title}: the first {len(rows) - 1}", rows, note=note)


def draw(found: Specificity) -> "Figure":
    from matplotlib.figure import Figure  # takes a second

    here = 100 * found.firing[found.condition]
    elsewhere = 100 * found.elsewhere()
    own = slice(found.own)
    rest = slice(found.own, None)
    with style():
        figure = Figure(figsize=(WIDTH / 2, WIDTH / 2), layout="constrained")
        axes = figure.subplots()
        axes.plot(elsewhere[rest], here[rest], ".", color=GREY, markersize=2, alpha=0.4, label="other", rasterized=True)
        axes.plot(elsewhere[own], here[own], "^", color=RED, markersize=2, label=f"its own ({found.own:,})")
        axes.axline((0, 0), slope=1, color="black", linewidth=0.6, linestyle=":")
        axes.set(xlabel="fires elsewhere (% of words)", ylabel=f"fires in {found.condition} (% of words)")
        axes.set(xlim=(-2, 102), ylim=(-2, 102))
        figure.legend(loc="outside upper center", ncols=2, markerscale=2)
    return figure
