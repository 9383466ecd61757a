"""A ranking in words and in tables."""

from typing import TYPE_CHECKING, Any

from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.tables import Table, fixed

if TYPE_CHECKING:
    from fairseq_neurons.activations.ranking import Ranking

_SHOWN = 10
_TITLES = {
    "maxcorr": "MaxCorr {unit}",
    "mincorr": "MinCorr {unit}",
    "linreg": "LinReg {unit}",
    "svcca": "SVCCA directions shared with {rest}",
    "pca": "Principal components",
    "variance": "{Unit} by variance",
    "random": "Random {unit}",
    "relevance": "{Unit} by relevance",
    "probe": "{Unit} for {rest}",
    "probe-linear": "{Unit} for {rest}, by weight",
    "probe-means": "{Unit} for {rest}, by means",
}
_METRICS = {"f1": "F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy"}
_PLACES = ("best", "runner-up")
_SCORED_ON = {"sentence": "held-out sentences", "word": "held-out word types", "none": "the training words themselves"}
_RANKED_BY = {"probe-linear": "weight", "probe-means": "the distance between class means"}


def title(name: str, method: str, unit: str) -> str:
    """For people. A file that the user has named keeps that name."""
    _, found, rest = name.rpartition(f".{method}")
    if not found:
        return name
    pattern = _TITLES.get(method, "{Unit} by " + method.replace("{", "").replace("}", ""))
    return pattern.format(unit=unit, Unit=unit.capitalize(), rest=rest.lstrip(".") or "the labels")


def records(ranking: "Ranking") -> list[dict[str, Any]]:
    rows = []
    for place, item in enumerate(ranking.top(len(ranking))):
        row: dict[str, Any] = {"place": place}
        if ranking.sites:
            row["site"] = ranking.sites[place]
        row[ranking.unit.removesuffix("s")] = item
        row["score"] = float(ranking.scores[place]) if place < len(ranking.scores) else None
        for other, partners in ranking.partners.items():
            row[f"partner {other}"] = int(partners.neurons[place])
            row[f"r {other}"] = float(partners.correlations[place])
        rows.append(row)
    return rows


def tables(ranking: "Ranking") -> list[Table]:
    if ranking.probe:
        return [Table(ranking.heading, probe_table(ranking), note=probe_notes(ranking))]
    best = records(ranking)[:_SHOWN]
    rows = [list(best[0])]
    for record in best:
        rows.append([_cell(value) for value in record.values()])
    note = ""
    if ranking.chance is not None:
        which = "median" if ranking.directions is None else "best"
        note = f"The {which} of noise of the same size would score {fixed(ranking.chance, 3)}."
    return [Table(f"{ranking.heading}: the best {len(best)}", rows, labels=2 if ranking.sites else 1, note=note)]


def _cell(value: object) -> str:
    return "" if value is None else fixed(value, 3) if isinstance(value, float) else str(value)


def findings(ranking: "Ranking") -> list[str]:
    if ranking.probe:
        return [_probe_finding(ranking)]
    if ranking.chance is None:
        return []
    chance = fixed(ranking.chance, 2)
    best = f"{ranking.heading}: the best scores {fixed(ranking.scores[0], 2)}"
    if ranking.directions is not None:
        return [f"{best}, where the best of noise of the same size would score {chance}."]
    median = fixed(ranking.scores[len(ranking.scores) // 2], 2)
    return [f"{best}. The median scores {median}, where that of noise of the same size would score {chance}."]


def _probe_finding(ranking: "Ranking") -> str:
    probe = ranking.probe or {}
    metric = probe["metric"]
    best = probe["best"][0]
    baseline = max(probe["baselines"], key=lambda name: probe["baselines"][name][metric])
    score = f"{Interval(**best['score']):.2f}" if "score" in best else fixed(best[metric], 2)
    found = (
        f"For {probe['property'] or 'the labels'}, neuron {best['neuron']} alone reaches {_METRICS[metric]} {score}; "
        f"the best guess without any neuron, by {baseline.replace('_', ' ')}, reaches "
        f"{fixed(probe['baselines'][baseline][metric], 2)}."
    )
    return f"{found} It was chosen on the words that score it, which flatters it." if _flatters(ranking) else found


def _flatters(ranking: "Ranking") -> bool:
    """A Gaussian probe's file without training scores was ranked by its held-out ones."""
    ranked_on_held_out = ranking.method == "probe" and "training_scores" not in (ranking.probe or {})
    return ranked_on_held_out or ranking.settings["split"] == "none"


def probe_table(ranking: "Ranking") -> list[list[str]]:
    """A header, then any linear probe, the two best neurons, and the baselines."""
    probe = ranking.probe or {}
    metrics = list(probe["baselines"]["majority"])
    others = list(probe["best"][0]["places"])
    stem = ranking.name.rpartition(f".{ranking.method}")[0]
    header = ["", *(_METRICS[metric] for metric in metrics)]
    header += [f"place in {name.removeprefix(stem + '.')}" for name in others]
    rows = [header]
    for name, scores in _scored(probe).items():
        figures = [fixed(scores[metric], 3) if metric in scores else "" for metric in metrics]
        places = [_cell(scores.get("places", {}).get(other)) for other in others]
        rows.append([name, *figures, *places])
    return rows


def _scored(probe: dict[str, Any]) -> dict[str, dict[str, Any]]:
    scored = {}
    linear = probe.get("linear") or {}
    for name, part in (("linear probe", "scores"), ("control task", "control"), ("selectivity", "selectivity")):
        if linear.get(part):
            scored[name] = linear[part]
    for place, best in zip(_PLACES, probe["best"], strict=False):
        scored[f"{place}: neuron {best['neuron']}"] = best
    if probe.get("chosen_apart") is not None:
        scored["best, chosen on the other half"] = {probe["metric"]: probe["chosen_apart"]}
    for name, scores in probe["baselines"].items():
        scored[name.replace("_", " ")] = scores
    return scored


def probe_notes(ranking: "Ranking") -> str:
    probe = ranking.probe or {}
    counts = [f"{name} {count['test']:,}" for name, count in probe["classes"].items()]
    classes = ", ".join(counts) if len(counts) <= 8 else f"{len(counts)} classes"
    positive = f" F1 is of '{probe['positive']}'." if probe["positive"] else ""
    merit = _RANKED_BY.get(ranking.method, _METRICS[probe["metric"]])
    return (
        f"Scored on {_SCORED_ON[ranking.settings['split']]} (words: {classes}). "
        f"Ranked by {merit} on {'the same' if _flatters(ranking) else 'the training'} words.{positive}"
    )
