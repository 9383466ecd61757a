"""What a report says first. Each claim is in plain words, and is decided by the result's own numbers and baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.control.scores import SteeringScores
from fairseq_neurons.erasure.points import Point
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import fixed

# Those that change the model come before those that only look at it. Any other topic comes last.
TOPICS = ("erasure", "control", "steering", "probe", "comparison", "specific", "agreement", "patching")
_AMOUNT = "10%"
_CLOSE_MATCH = 0.5  # a correlation
_GOOD_PROBE = 0.8
_RANDOM_EDITS = {"random": "Setting random neurons", "random-vector": "Adding a random vector"}
_SHARED = ("maxcorr", "mincorr", "linreg", "svcca")
_RANKED_AS = dict.fromkeys(_SHARED, "most shared") | {"importance": "most important", "variance": "most varying"}


@dataclass(frozen=True)
class Conclusion:
    topic: str  # a report opens with different ones
    claim: str
    support: str  # its figures, beside their baselines

    @property
    def rank(self) -> int:
        return TOPICS.index(self.topic) if self.topic in TOPICS else len(TOPICS)


def conclusions_of(result: Result, model: str | None) -> list[Conclusion]:
    """There are none for a kind that has no rule here. Its findings then stand for themselves."""
    rules: dict[str, Callable[[Any], Iterable[tuple[str, str]]]] = {
        "erasure": _of_erasure,
        "control": _of_control,
        "steering": _of_steering,
        "patching": _of_patching,
    }
    found = rules[result.kind](result) if result.kind in rules else ()
    return [Conclusion(result.kind, _sentence(claim, model), support) for claim, support in found]


def of_probe(ranking: Ranking, model: str | None) -> Conclusion:
    assert ranking.probe is not None
    probe = ranking.probe
    best = probe["best"][0]
    metric = probe["metric"]
    name = (probe["property"] or "the labels").replace("-", " ")
    blind = [scores[metric] for baseline, scores in probe["baselines"].items() if baseline != "word_identity"]
    least = best.get("score", {}).get("low", best[metric])
    tracks = "tracks" if best[metric] >= _GOOD_PROBE else "partly tracks"
    if least <= max(blind, default=0):
        claim = f"no single neuron clearly tracks {name}"
    elif best.get("lead", {}).get("low", 0) > 0:
        claim = f"one neuron {tracks} {name}, and knows more than a list of words does"
    else:
        claim = f"one neuron {tracks} {name}, but is not shown to know more than a list of words does"
    return Conclusion("probe", _sentence(claim, model), ranking.findings()[0])


def of_agreement(ranking: Ranking, model: str, finding: str) -> Conclusion:
    unit = ranking.unit.removesuffix("s")
    close = ranking.scores[0] > max(_CLOSE_MATCH, ranking.chance or 0)
    claim = f"a {unit} has a close match in another model" if close else f"no {unit} has a close match in another model"
    return Conclusion("agreement", _sentence(claim, model), finding)


def _of_erasure(sweep: Sweep) -> Iterable[tuple[str, str]]:
    amounts = sweep.settings["amounts"]
    amount = _AMOUNT if _AMOUNT in amounts else amounts[-1]
    tops = [point for point in sweep.points if (point.end, point.amount) == ("top", amount)]
    for top in sorted(tops, key=lambda point: (point.method in ("variance", "pca"), point.unit == "directions")):
        if bands := [band for band in sweep.band(top.pool) if band.amount == amount]:
            yield _erasure_against_baselines(sweep, top, bands[0].mean)


def _erasure_against_baselines(sweep: Sweep, top: Point, random: float) -> tuple[str, str]:
    scale = sweep.scale()
    untouched = sweep.untouched.score.figures[scale.name]
    erased = top.score.interval(scale.name)

    def beats(baseline: float) -> bool:
        """The whole interval lies beyond both the baseline and the untouched score."""
        return erased.high < min(baseline, untouched) or erased.low > max(baseline, untouched)

    verb = "harms" if scale.name in ("bleu", "chrf") and erased.value < untouched else "changes"
    degree = "more" if beats(random) else "not clearly more"
    units = f"{_RANKED_AS.get(top.method, 'top-ranked')} {top.unit}"
    claim = f"erasing the {units} {verb} its translations {degree} than erasing random ones"
    support = (
        f"With the top {top.amount} erased, {scale.title} goes from {fixed(untouched, scale.digits)} to "
        f"{fixed(erased.value, scale.digits)}. With as many random ones, it goes to {fixed(random, scale.digits)}"
    )
    alike = [point for point in sweep.points if (point.pool, point.amount) == (top.pool, top.amount)]
    varying = [point for point in alike if point.method in ("variance", "pca") and point.end in ("top", "pca")]
    if varying and top not in varying:
        baseline = varying[0].score.figures[scale.name]
        support += f", and with those that merely vary most, to {fixed(baseline, scale.digits)}"
        claim += ", but variance alone may explain that" * (beats(random) and not beats(baseline))
    return claim, " ".join([f"{support}.", *sweep.findings()[len(sweep.titles) :]])


def _of_control(sweep: ControlSweep) -> Iterable[tuple[str, str]]:
    """Over all its directions, so that the best does not speak for the rest."""
    chosen = [conversion.chosen() for conversion in sweep.directions]
    rates = [own[conversion.method].rates for own, conversion in zip(chosen, sweep.directions, strict=True)]
    properties = " and ".join(dict.fromkeys(conversion.property for conversion in sweep.directions))
    claim = f"steering {properties} gives the wanted form in {_span([each.success for each in rates])} of trials"
    if all(each.clean for each in rates):
        claim += f", and does so with no other change in {_span([each.clean for each in rates])}"
    support = [f"There were {sum(each.trials for each in rates):,} trials."]
    for method, edit in _RANDOM_EDITS.items():
        if all(method in each for each in chosen):
            support.append(f"{edit} gives the wanted form in {_span([each[method].rates.success for each in chosen])}.")
    if all("rewritten" in each and each["rewritten"].rates.clean for each in chosen):
        rewritten = _span([each["rewritten"].rates.clean for each in chosen])
        support.append(f"Rewriting the source sentence instead gives it with no other change in {rewritten}.")
    cautions = [caution for conversion in sweep.directions for caution in conversion.cautions]
    yield claim, " ".join([*support, *dict.fromkeys(cautions)])


def _of_steering(scores: SteeringScores) -> Iterable[tuple[str, str]]:
    steered, untouched = (each.rates.success for each in (scores.chosen, scores.methods[0]))
    works = "makes" if steered.low > untouched.high else "does not clearly make"
    yield (
        f"a controller {works} the form “{scores.name}” more common",
        " ".join([scores.findings()[0], *scores.cautions]),
    )


def _of_patching(patching: Patching) -> Iterable[tuple[str, str]]:
    if patching.best_head is None or any(pair.uneven for pair in patching.pairs):
        return
    pair = patching.pairs[0]
    mean = sum(head.effect for head in patching.heads) / len(patching.heads)
    how_many = "one attention head" if patching.best_head.effect > 0.5 else "no single attention head"
    yield (
        f"{how_many} carries most of the difference in pairs such as “{pair.source}” and “{pair.other_source}”",
        f"Over {len(patching.pairs):,} pairs, patching the best head moves the translation "
        f"{fixed(100 * patching.best_head.effect, 0)}% of the way. The average head moves it {fixed(100 * mean, 0)}%.",
    )


def _span(rates: Sequence[Any]) -> str:
    low, high = (f"{end(rate.value for rate in rates):.0%}" for end in (min, max))
    return low if low == high else f"{low} to {high}"


def _sentence(claim: str, model: str | None) -> str:
    return f"In {model}, {claim}." if model else f"{claim[0].upper()}{claim[1:]}."
