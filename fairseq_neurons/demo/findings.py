"""What the demo found, in plain sentences. Every claim is derived from the study's own numbers."""

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.probing.catalogue import Catalogue
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.runtime.tables import fixed

DIRECTIONS = "model1.svcca.model2"
NEURONS = "model1.maxcorr"
BY_VARIANCE = "model1.variance"
AMOUNT = "10%"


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
    return (
        f"Erasing the {AMOUNT} of single neurons that are most shared takes BLEU from {_shown(bleu, 'none')} to "
        f"{_shown(bleu, 'top')}. The least shared take it to {_shown(bleu, 'bottom')}, random ones to "
        f"{_shown(bleu, 'random')}, and those of most variance to {_shown(_bleu_after(sweep, BY_VARIANCE), 'top')}. "
        "In the models of Bau et al. (2019), the most shared cost 15 to 20 BLEU, and the least shared 2 to 3."
    )


def of_the_start(sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, NEURONS)
    (top,) = sweep.curve(NEURONS, "top")
    length = top.score.length_ratio / (sweep.untouched.score.length_ratio or 1)
    return (
        f"Erased also in the states that start the decoder, the most shared {AMOUNT} of neurons take BLEU from "
        f"{_shown(bleu, 'none')} to {_shown(bleu, 'top')}, and the translations to {length:.0%} of their length. The "
        f"least shared take BLEU to {_shown(bleu, 'bottom')}, random ones to {_shown(bleu, 'random')}, and those of "
        f"most variance to {_shown(_bleu_after(sweep, BY_VARIANCE), 'top')}."
    )


def of_heads(heads: Ranking, sweep: Sweep) -> str:
    bleu = _bleu_after(sweep, heads.name)
    return (
        f"Erasing the {len(heads.top(AMOUNT))} most important of the Transformer's {len(heads)} attention heads takes "
        f"BLEU from {_shown(bleu, 'none')} to {_shown(bleu, 'top')}. As many of the least important take it to "
        f"{_shown(bleu, 'bottom')}, and as many at random to {_shown(bleu, 'random')}."
    )


def of_patching(patching: Patching) -> str:
    best = max(patching.heads, key=lambda head: head.effect)
    mean = sum(head.effect for head in patching.heads) / len(patching.heads)
    pair = patching.pairs[0]
    return (
        f"In {len(patching.pairs)} pairs such as “{pair.source}” and “{pair.other_source}”, patching head {best.head} "
        f"of {best.site} alone moves the translation {fixed(100 * best.effect, 0)}% of the way from one gender to the "
        f"other. The average head moves it {fixed(100 * mean, 0)}%."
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
