"""Results as rows of text, for the terminal and for the page."""

from collections.abc import Sequence

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.probing.catalogue import Catalogue

_METRICS = {"f1": "F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy"}
_PLACES = ("best", "runner-up")


def top_directions(rankings: Sequence[Ranking]) -> list[list[str]]:
    """A header, then a row for each SVCCA ranking."""
    rows = [["ranking", "directions", "best correlation", "above 0.9", "above 0.7", "chance"]]
    for ranking in rankings:
        strong = (str((ranking.scores > threshold).sum()) for threshold in (0.9, 0.7))
        chance = "" if ranking.chance is None else f"{ranking.chance:.2f}"
        rows.append([ranking.name, str(len(ranking)), f"{ranking.scores[0]:.2f}", *strong, chance])
    return rows


def probe_table(ranking: Ranking) -> list[list[str]]:
    """A header, then the two best neurons, any linear probe, and the baselines."""
    found = ranking.probe or {}
    metrics, places = list(found["baselines"]["majority"]), list(found["best"][0]["places"])
    stem = ranking.name.rpartition(f".{ranking.method}")[0]
    scored = {f"{place}: neuron {one['neuron']}": one for place, one in zip(_PLACES, found["best"], strict=False)}
    if found.get("chosen_apart") is not None:
        scored["best, chosen on the other half"] = {found["metric"]: found["chosen_apart"]}
    if linear := found.get("linear"):
        parts = {
            "linear probe": linear["scores"],
            "control task": linear["control"],
            "selectivity": linear["selectivity"],
        }
        scored = {name: scores for name, scores in parts.items() if scores} | scored
    scored |= {name.replace("_", " "): scores for name, scores in found["baselines"].items()}
    rows = [
        [
            "",
            *(_METRICS[metric] for metric in metrics),
            *(f"place in {name.removeprefix(stem + '.')}" for name in places),
        ]
    ]
    for name, scores in scored.items():
        at = (scores.get("places", {}).get(other) for other in places)
        figures = (f"{scores[metric]:.3f}" if metric in scores else "" for metric in metrics)
        rows.append([name, *figures, *("" if place is None else str(place) for place in at)])
    return rows


def probe_notes(ranking: Ranking) -> str:
    found = ranking.probe or {}
    on = {"sentence": "held-out sentences", "word": "held-out word types", "none": "the training words themselves"}
    counts = [f"{name} {count['test']:,}" for name, count in found["classes"].items()]
    classes = ", ".join(counts) if len(counts) <= 8 else f"{len(counts)} classes"
    by = {"probe-linear": "weight", "probe-means": "the distance between class means"}
    positive = f" F1 is of '{found['positive']}'." if found["positive"] else ""
    return (
        f"Scored on {on[ranking.settings['split']]} (words: {classes}). "
        f"Ranked by {by.get(ranking.method, _METRICS[found['metric']])}.{positive}"
    )


def catalogue_notes(catalogue: Catalogue) -> str:
    settings = catalogue.settings
    return (
        f"Variance explained by word counts the words seen {settings['min_count']} times or more "
        f"({settings['word_coverage']:.0%} of {settings['words']:,}); noise would score {settings['word_chance']:.0%}. "
        f"A property's figure is Matthews' correlation on held-out sentences; {len(settings['properties'])} were tried."
        + (f" {settings['left_out'][0].upper()}{settings['left_out'][1:]}" if settings["left_out"] else "")
    )


def aligned(rows: Sequence[Sequence[str]], *, labels: int = 0) -> str:
    """The first `labels` columns go to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
