"""The section that sets the rankings of several models side by side."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.report.conclusions import of_agreement
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.report.names import store_name
from fairseq_neurons.report.page import Section, origins_of
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, RED, WIDTH, Drawing, style
from fairseq_neurons.runtime.tables import Table, fixed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEXT = (
    "Models that were trained apart number their neurons differently, yet some neurons and directions turn up in all "
    "of them. Chance is what independent noise of the same size would give a typical neuron, or the best direction. "
    "That is a low bar: LSTMs share neurons that track a word's position even before they are trained."
)
_LINES = ((RED, "-"), (BLUE, "--"), (GREEN, "-."))
_MOST_IN_A_LEGEND = 6


def agreement_section(rankings: Sequence[Ranking], names: ModelNames) -> Section | None:
    panels = _panels(rankings)
    if not panels:
        return None
    directions = panels.get("Directions")
    drawing = Drawing("agreement", "How far down each ranking the models still agree.", partial(_plot, panels, names))
    content = {
        "text": _TEXT,
        "figures": [drawing],
        "tables": [shared_directions(directions, names)] if directions else [],
    }
    origins = origins_of(ranking for own in panels.values() for ranking in own)
    findings = agreement_findings(rankings, names)
    first = next(iter(panels.values()))[0]
    conclusion = of_agreement(first, names.of_store(store_name(first)), findings[0])
    return Section("What the models share", "overview.html", content, findings, origins, [conclusion])


def agreement_findings(rankings: Sequence[Ranking], names: ModelNames) -> list[str]:
    return [_finding(own[0], names) for own in _panels(rankings).values()]


def _panels(rankings: Sequence[Ranking]) -> dict[str, list[Ranking]]:
    neurons = [ranking for ranking in rankings if ranking.method == "maxcorr"]
    directions = _each_pair_once([ranking for ranking in rankings if ranking.method == "svcca"])
    return {title: own for title, own in (("Single neurons", neurons), ("Directions", directions)) if own}


def shared_directions(rankings: Sequence[Ranking], names: ModelNames) -> Table:
    rows = [["models", "directions", "best correlation", "above 0.9", "above 0.7", "chance"]]
    for ranking in rankings:
        strong = [str((ranking.scores > threshold).sum()) for threshold in (0.9, 0.7)]
        chance = "" if ranking.chance is None else fixed(ranking.chance, 2)
        rows.append([_label(ranking, names), str(len(ranking)), fixed(ranking.scores[0], 2), *strong, chance])
    return Table("The directions that each pair of models shares", rows)


def _each_pair_once(rankings: Sequence[Ranking]) -> list[Ranking]:
    """SVCCA writes a ranking for either model of a pair, and both hold the same correlations."""
    found: dict[object, Ranking] = {}
    for ranking in rankings:
        origins = [ranking.origin, *ranking.against.values()]
        pair = frozenset((origin.model, origin.site) for origin in origins)
        found.setdefault((pair, ranking.scores.round(4).tobytes()), ranking)
    return list(found.values())


def _label(ranking: Ranking, names: ModelNames) -> str:
    others = list(ranking.against) if ranking.directions is not None else []
    return " and ".join(map(names.of_store, [store_name(ranking), *others]))


def _finding(ranking: Ranking, names: ModelNames) -> str:
    best = fixed(ranking.scores[0], 2)
    reach = "reach" if ranking.neurons is None else "give a typical neuron"
    chance = "" if ranking.chance is None else f", where chance would {reach} {fixed(ranking.chance, 2)}"
    if ranking.neurons is None:
        return f"The direction that {_label(ranking, names)} share most has a correlation of {best}{chance}."
    return (
        f"Neuron {ranking.neurons[0]} of {_label(ranking, names)} is its most shared: "
        f"it correlates with a neuron of another model at {best}{chance}."
    )


def _plot(panels: dict[str, list[Ranking]], names: ModelNames) -> "Figure":
    from matplotlib.figure import Figure

    with style():
        figure = Figure(figsize=(WIDTH, 2.4), layout="constrained")
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, rankings) in zip(row, panels.items(), strict=True):
            for place, ranking in enumerate(rankings):
                colour, dashes = _LINES[place % len(_LINES)]
                label = _label(ranking, names) if len(rankings) <= _MOST_IN_A_LEGEND else None
                axes.plot(ranking.scores, dashes, color=colour, label=label)
            chance = max(ranking.chance or 0 for ranking in rankings)
            axes.axhspan(0, chance, color=GREY, alpha=0.18, linewidth=0, label="chance")
            axes.set(title=title, xlabel="place in the ranking", ylim=(0, 1.02))
            axes.legend(fontsize=7)
        row[0].set_ylabel("correlation with another model")
    return figure
