"""The whole study on the bundled models, small enough for a laptop.

Three LSTMs that differ only in their seed show what models share, and two wider ones that it can matter. The
Transformer, which translates better, shows the rest.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.extraction import extract
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.control.sweep import control_sweep
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.demo import TRANSFORMER, findings
from fairseq_neurons.demo.models import MODELS, WIDE_MODELS
from fairseq_neurons.demo.texts import DemoTexts, first
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.erasure.sweep import erasure_sweep
from fairseq_neurons.heads.importance import rank_heads
from fairseq_neurons.linguistics.tagging import MissingPipeline
from fairseq_neurons.patching.patch import patch_activations
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.probing.explaining.catalogue import Catalogue
from fairseq_neurons.probing.explaining.explanation import explain
from fairseq_neurons.probing.labels.properties import label_words
from fairseq_neurons.probing.probes.probe import probe
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.relevance.run import trace_relevance
from fairseq_neurons.report.agreement import agreement_findings
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.text.reading import as_parallel, as_text

logger = logging.getLogger(__name__)

LSTMS = {"model1": "lstm1", "model2": "lstm2", "model3": "lstm3"}  # by the name of its store
PROBED = ("tense", "plural-nouns", "negation")
STEERED = ("past", "present", "plural", "singular")
_STEPS = 9
_ERASING: dict[str, Any] = {
    "amounts": [findings.AMOUNT, "20%"],
    "random_rankings": 2,
    "progress": True,
}
_LINES_FOR_HEADS = 150
_LINES_STEERED = 800
_LINES_TRACED = 60


@dataclass(frozen=True)
class Study:
    folder: Path
    texts: DemoTexts
    # Of the LSTMs.
    rankings: dict[str, Ranking]
    catalogue: Catalogue
    sweep: Sweep
    wide_sweep: Sweep
    # Of the Transformer.
    heads: Ranking
    heads_sweep: Sweep
    patching: Patching
    control: ControlSweep | None  # which needs a tagger, and enough verbs and nouns in the text
    relevance: Relevance


def run_study(
    folder: Path, source: Path, reference: Path | None, flags: Sequence[str], tell: Callable[[str], object]
) -> Study:
    """`flags` are fairseq's. `tell` hears each step's main finding as soon as it is made."""
    given = as_parallel(source, reference) if reference else (as_text(source), None)
    flags = [*flags, "--beam", "1"]
    lstms = {name: MODELS[key].load(flags) for name, key in LSTMS.items()}
    lstm = lstms["model1"]
    texts = DemoTexts.divided(lstm, *given)

    _step(1, f"ranking the neurons of three LSTMs on {len(texts.ranked):,} sentences")
    stores = _extract(lstms, texts, folder)
    rankings = rank(stores, folder / "rankings", progress=True)
    tell(agreement_findings(list(rankings.values()), ModelNames(rankings.values()))[0])

    transformer = MODELS["transformer"].load(flags)
    own_texts = texts.readable_by(transformer)  # before the long steps, since it may refuse a line

    _step(2, "finding out what they track")
    catalogue = explain(stores[0], rankings[findings.NEURONS], folder / "probes", top="100%", progress=True)
    probes = _probe(stores[0], catalogue, rankings[findings.NEURONS], folder / "probes")
    tell(findings.of_cards(catalogue))

    _step(3, f"erasing them, and translating {len(texts.scored):,} other sentences")
    erased = [rankings[name] for name in (findings.DIRECTIONS, findings.NEURONS, findings.BY_VARIANCE)]
    sweep = _sweep(lstm, erased, texts, folder / "erasure")
    sweep.save_figures(folder / "erasure")
    tell(findings.of_directions(sweep))

    _step(4, "ranking and erasing the neurons of two wider LSTMs")
    wide_sweep = _sweep_wide(flags, texts, folder / "wide")
    tell(findings.of_wide_neurons(wide_sweep))

    _step(5, "ranking the Transformer's attention heads, and erasing them")
    pair = own_texts.pair(transformer, first(own_texts.ranked, _LINES_FOR_HEADS))
    heads = rank_heads(transformer, *pair, folder / "heads", progress=True)
    heads_sweep = _sweep(transformer, [heads], own_texts, folder / "heads")
    tell(findings.of_heads(heads, heads_sweep))

    _step(6, "patching it between sentences about a man and a woman")
    patching = patch_activations(transformer, TRANSFORMER / "gender.tsv", folder / "patching", by="site,head,word")
    tell(findings.of_patching(patching))

    _step(7, "steering its tense and number")
    control = _steer(transformer, own_texts, folder / "control")
    if control:
        tell(control.findings()[0])

    _step(8, "tracing its errors to their causes")
    lines = first(own_texts.scored, _LINES_TRACED)
    search = own_texts.search(transformer, lines)
    relevance = trace_relevance(transformer, own_texts.source.keeping(lines), folder / "relevance", **search)
    tell(findings.of_relevance(relevance))

    _step(9, "writing the report")
    rankings |= probes
    return Study(
        folder, texts, rankings, catalogue, sweep, wide_sweep, heads, heads_sweep, patching, control, relevance
    )


def _step(number: int, doing: str) -> None:
    logger.info(f"[{number}/{_STEPS}] {doing}")


def _extract(models: dict[str, GeneratorHubInterface], texts: DemoTexts, folder: Path) -> list[Store]:
    ranked = texts.source.keeping(texts.ranked)
    return [extract(model, ranked, folder / f"stores/{name}.store", progress=True) for name, model in models.items()]


def _probe(store: Store, catalogue: Catalogue, ranking: Ranking, folder: Path) -> dict[str, Ranking]:
    """Only what the catalogue could try: that needs a tagger, and enough such words in the text."""
    tried = {name.partition(":")[0] for name in catalogue.settings["properties"]}
    labels = label_words(store, [name for name in PROBED if name in tried], progress=True)
    return probe(store, labels, folder, rankings=[ranking])


def _sweep(model: GeneratorHubInterface, rankings: list[Ranking], texts: DemoTexts, folder: Path) -> Sweep:
    options = _ERASING | texts.search(model, texts.scored)
    return erasure_sweep(model, rankings, *texts.pair(model, texts.scored), folder, **options)


def _sweep_wide(flags: Sequence[str], texts: DemoTexts, folder: Path) -> Sweep:
    models = {name: bundled.load(flags) for name, bundled in WIDE_MODELS.items()}
    rankings = rank(_extract(models, texts, folder), folder / "rankings", methods=["maxcorr", "variance"])
    erased = [rankings[findings.WIDE_NEURONS], rankings[findings.WIDE_BY_VARIANCE]]
    return _sweep(models["wide1"], erased, texts, folder / "erasure")


def _steer(model: GeneratorHubInterface, texts: DemoTexts, folder: Path) -> ControlSweep | None:
    """The bundled controllers, beside the paper's neurons."""
    lines = first(texts.ranked | texts.scored, _LINES_STEERED)
    options: dict[str, Any] = {
        "methods": "neurons,learned",
        "neurons": [5],
        "betas": [2, 8],
        "strengths": [0.7, 1.15],
        "trials": 50,
        "progress": True,
    }
    options["controllers"] = [TRANSFORMER / f"to-{value}.json" for value in STEERED]
    options |= texts.search(model, lines)
    try:
        return control_sweep(model, "tense,number", texts.source.keeping(lines), folder, **options)
    except (MissingPipeline, TooLittleText) as error:
        logger.warning(f"steering is left out, because {error}")
        return None
