"""What the demo found, in plain sentences. Every claim is derived from the study's own numbers."""

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.probing.explaining.catalogue import Catalogue
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.runtime.tables import fixed

DIRECTIONS = "model1.svcca.model2"
NEURONS = "model1.maxcorr"
BY_VARIANCE = "model1.variance"
WIDE_NEURONS = "wide1.maxcorr"
WIDE_BY_VARIANCE = "wide1.variance"
AMOUNT = "10%"
_CLEAR_GAP = 3  # how many times the cost of the least shared neurons that of the most shared must be


def of_cards(catalogue: Catalogue) -> str:
    best = catalogue.entries[0]
    return (
        f"A word's position in its sentence explains {best.position:.0%} of the variance of neuron {best.neuron}, "
        f"and the word itself {best.word:.0%}. For noise, they would explain "
        f"{catalogue.settings['position_chance']:.0%} and {catalogue.settings['word_chance']:.0%}."
    )


def of_directions(sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, DIRECTIONS)
    found = (
        f"Erasing the {AMOUNT} of directions that two LSTMs share most takes BLEU from {_shown(bleu, 'none')} to "
        f"{_shown(bleu, 'top')}. As many random directions take it to {_shown(bleu, 'random')}, and as many of the "
        f"model's own principal components, which need no second model, to {_shown(bleu, 'pca')}."
    )
    if bleu["pca"] - bleu["top"] < bleu["random"] - bleu["pca"] and bleu["top"] < bleu["random"]:
        return f"{found} So variance alone can explain the damage, and it does not show that sharing matters."
    return found


def of_neurons(sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, NEURONS)
    varying = _bleu_after(sweep, BY_VARIANCE)
    return f"Erasing {_costs_of_neurons(bleu, varying)}"


def of_wide_neurons(sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, WIDE_NEURONS)
    varying = _bleu_after(sweep, WIDE_BY_VARIANCE)
    found = f"In an LSTM that is twice as wide and had no dropout, erasing {_costs_of_neurons(bleu, varying)}"
    most, least = (bleu["none"] - bleu[end] for end in ("top", "bottom"))
    if most <= max(0, _CLEAR_GAP * least):
        return found
    explained = ", but variance alone finds neurons that matter more" if varying["top"] < bleu["top"] else ""
    return f"{found} That is the gap which Bau et al. (2019) found{explained}."


def _costs_of_neurons(bleu: dict[str, float], varying: dict[str, float]) -> str:
    return (
        f"the {AMOUNT} of single neurons that are most shared takes BLEU from {_shown(bleu, 'none')} to "
        f"{_shown(bleu, 'top')}. The least shared take it to {_shown(bleu, 'bottom')}, random ones to "
        f"{_shown(bleu, 'random')}, and those of most variance to {_shown(varying, 'top')}."
    )


def of_heads(heads: Ranking, sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, heads.name)
    return (
        f"Erasing the {len(heads.top(AMOUNT))} most important of the Transformer's {len(heads)} attention heads takes "
        f"BLEU from {_shown(bleu, 'none')} to {_shown(bleu, 'top')}. As many of the least important take it to "
        f"{_shown(bleu, 'bottom')}, and as many at random to {_shown(bleu, 'random')}."
    )


def of_patching(patching: Patching) -> str:
    assert patching.best_head is not None
    mean = sum(head.effect for head in patching.heads) / len(patching.heads)
    pair = patching.pairs[0]
    return (
        f"In {len(patching.pairs)} pairs such as “{pair.source}” and “{pair.other_source}”, patching the best head "
        f"alone, chosen on the other half of them, moves the translation {fixed(100 * patching.best_head.effect, 0)}% "
        f"of the way from one gender to the other. The average head moves it {fixed(100 * mean, 0)}%."
    )


def of_relevance(relevance: Relevance) -> str:
    traces = relevance.by_suspicion()
    flagged = [trace for trace in traces if trace.flags]
    found = f"Relevance flags a word as a possible error in {len(flagged)} of {len(traces)} translations"
    if not flagged:
        return f"{found}."
    worst = flagged[0]
    example = f"“{' '.join(worst.source)}” as “{' '.join(worst.target)}” ({worst.described_flags()})"
    return f"{found}. The strongest case is {example}. A flag is a hint, not a verdict."


def _bleu_after(sweep: Sweep, ranking: str) -> dict[str, float]:
    """By what was erased: none, the ranking's top or bottom, or the baselines random and pca."""
    points = [point for point in sweep.points if point.amount == AMOUNT]
    pool = next(point.pool for point in points if point.ranking == ranking)
    own = [point for point in points if point.ranking == ranking or (point.end, point.pool) == ("pca", pool)]
    (band,) = (each for each in sweep.band(pool) if each.amount == AMOUNT)
    return {"none": sweep.untouched.score.bleu, "random": band.mean} | {point.end: point.score.bleu for point in own}


def _shown(bleu: dict[str, float], erased: str) -> str:
    return fixed(bleu[erased], 1)
