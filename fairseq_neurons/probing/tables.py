"""A probe's ranking as a table for people."""

from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.probing.scores import METRIC_TITLES

SCORED_ON = {"sentence": "held-out sentences", "word": "held-out word types", "none": "the training words themselves"}
_RANKED_BY = {"probe-linear": "weight", "probe-means": "the distance between class means"}
_CLASSES_LISTED = 8


def probe_table(ranking: Ranking) -> list[list[str]]:
    """A header, then any linear probe, the two best neurons, and the baselines."""
    found = ranking.probe or {}
    metrics = list(found["baselines"]["majority"])
    others = list(found["best"][0]["places"])
    stem = ranking.name.rpartition(f".{ranking.method}")[0]
    header = ["", *(METRIC_TITLES[metric] for metric in metrics)]
    header += [f"place in {other.removeprefix(stem + '.')}" for other in others]
    rows = [header]
    for name, scores in _scores_by_row(found).items():
        row = [name, *(f"{scores[metric]:.3f}" if metric in scores else "" for metric in metrics)]
        places = [scores.get("places", {}).get(other) for other in others]
        rows.append(row + ["" if place is None else str(place) for place in places])
    return rows


def _scores_by_row(found: dict[str, Any]) -> dict[str, Any]:
    linear = found.get("linear") or {}
    rows = {
        "linear probe": linear.get("scores"),
        "control task": linear.get("control"),
        "selectivity": linear.get("selectivity"),
    }
    for place, neuron in zip(("best", "runner-up"), found["best"], strict=False):
        rows[f"{place}: neuron {neuron['neuron']}"] = neuron
    if found.get("chosen_apart") is not None:
        rows["best, chosen on the other half"] = {found["metric"]: found["chosen_apart"]}
    for name, scores in found["baselines"].items():
        rows[name.replace("_", " ")] = scores
    return {name: scores for name, scores in rows.items() if scores}


def probe_notes(ranking: Ranking) -> str:
    found = ranking.probe or {}
    ranked_by = _RANKED_BY.get(ranking.method, METRIC_TITLES[found["metric"]])
    positive = f" F1 is of '{found['positive']}'." if found["positive"] else ""
    return f"{scored_on(ranking.settings['split'], found['classes'])} Ranked by {ranked_by}.{positive}"


def scored_on(split: str, classes: dict[str, dict[str, int]]) -> str:
    counts = [f"{name} {count['test']:,}" for name, count in classes.items()]
    listed = ", ".join(counts) if len(counts) <= _CLASSES_LISTED else f"{len(counts)} classes"
    return f"Scored on {SCORED_ON[split]} (words: {listed})."
