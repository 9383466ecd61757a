"""Names for people, in place of the stems of files."""

import re
from collections.abc import Callable

import numpy as np

from fairseq_neurons.activations.ranking import Ranking

# A ranking's method: its title, and what its score means.
_METHODS = {
    "maxcorr": ("MaxCorr", "Its strongest correlation with any neuron of another model."),
    "mincorr": ("MinCorr", "The weakest of its best correlations, one with each other model."),
    "linreg": ("LinReg", "The error in predicting it from another model's neurons. Lower is better."),
    "svcca": ("SVCCA", "Its correlation with a direction of the other model."),
    "pca": ("Principal components", "How much of the site's variance lies along it."),
    "variance": ("Variance", "How much its value changes from word to word."),
    "relevance": ("Relevance", "How much of the translations it carries."),
    "importance": ("Importance", "How much the loss on the corpus would change if it were turned down a little."),
    "patching": ("Patching", "The share of a difference between two sentences that it carries."),
    "specific": ("Specific", "How far it fires under this condition alone, from 0 to 1."),
    "probe": ("Probe", "How well it alone tells the property's classes apart."),
    "probe-linear": ("Linear probe", "Its weight in a classifier that reads all neurons."),
    "probe-means": ("Class means", "How far apart its means for the property's classes lie."),
}
_ANY_METHOD = "|".join(sorted(_METHODS, key=len, reverse=True))
_STEM = re.compile(
    rf"(?<![\w./-])([\w.-]+?)\.({_ANY_METHOD})(?:\.(?!(?:json|csv|npy)\b)([\w=-]+(?:\.[\w=-]+)*))?(?![\w-]|\.\w)"
)


def model_title(stem: str) -> str:
    """ "model1.encoder.0" becomes "model 1, encoder.0"."""
    spaced = re.sub(r"\b(model|checkpoint|seed)_?(\d+|best|last)\b", r"\1 \2", stem.removesuffix(".pt"))
    return re.sub(r"\.(?=encoder|decoder)", ", ", spaced)


def store_name(ranking: Ranking) -> str:
    """Of the store that was ranked, as far as the ranking's name tells."""
    return ranking.name.rpartition(f".{ranking.method}")[0] or ranking.name


def ranking_title(ranking: Ranking, of_store: Callable[[str], str] = model_title) -> str:
    """Among the rankings of one model."""
    rest = ranking.name.rpartition(f".{ranking.method}")[2] if f".{ranking.method}." in ranking.name else ""
    return _title(ranking.method, rest.removeprefix("."), of_store)


def ranking_meaning(ranking: Ranking) -> str:
    return _METHODS.get(ranking.method, ("", ""))[1]


def for_people(text: str, of_store: Callable[[str], str] = model_title) -> str:
    """With each ranking's stem spelled out: "model1.svcca.model2" is "SVCCA with model 2 (model 1)"."""
    return _STEM.sub(lambda match: f"{_title(match[2], match[3], of_store)} ({of_store(match[1])})", text)


def _title(method: str, rest: str | None, of_store: Callable[[str], str]) -> str:
    title = _METHODS[method][0] if method in _METHODS else method.replace("-", " ").capitalize()
    if not rest:
        return title
    return f"{title} with {of_store(rest)}" if method == "svcca" else f"{title} for {rest.replace('-', ' ')}"


def scores_at(ranking: Ranking, site: str, *, heads: bool) -> dict[int, float]:
    """The ranking's neurons or heads at one site, best first."""
    if ranking.neurons is None or ranking.heads != heads:
        return {}
    sites = ranking.sites or [ranking.origin.site or "encoder"] * len(ranking)
    entries = zip(sites, np.asarray(ranking.neurons).tolist(), ranking.scores.tolist(), strict=True)
    return {unit: score for own, unit, score in entries if own == site}
