"""The whole study on the bundled models, small enough for a laptop."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.extraction import extract
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.control.plan import TooFewTrials
from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.control.sweep import control_sweep
from fairseq_neurons.demo import BUNDLE
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.erasure.sweep import erasure_sweep
from fairseq_neurons.linguistics.tagging import MissingPipeline
from fairseq_neurons.model.batches import tokenise
from fairseq_neurons.model.loading import load_model
from fairseq_neurons.model.translation import Translator
from fairseq_neurons.probing.catalogue import Catalogue
from fairseq_neurons.probing.explanation import explain
from fairseq_neurons.probing.probe import probe
from fairseq_neurons.probing.properties import label_words
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.relevance.trace import trace_relevance
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, as_parallel, as_text

logger = logging.getLogger(__name__)

MODELS = ("model1", "model2", "model3")
ERASED = ("model1.svcca.model2", "model1.maxcorr", "model1.mincorr", "model1.linreg", "model1.variance")
EXPLAINED = "model1.maxcorr"
PROBED = ("tense", "plural-nouns", "negation")
AMOUNTS = ("1%", "5%", "10%", "20%")
UNKNOWN_PENALTY = 100  # keeps <unk> out of the translations
STEERED_LINES = 1200
SCORED_WORDS = 2700  # the sweep translates these some 50 times


@dataclass(frozen=True)
class Study:
    folder: Path
    ranked: Text
    source: Text  # the lines that were scored
    reference: Text
    has_reference: bool  # or else `reference` is the untouched model's own translation
    rankings: dict[str, Ranking]
    catalogue: Catalogue
    sweep: Sweep
    control: ControlSweep | None  # which needs a tagger, and enough verbs and nouns in the text
    relevance: Relevance


def run_study(folder: Path, source: Path, reference: Path | None, *, cpu: bool, skip_long_lines: bool) -> Study:
    text, translation = as_parallel(source, reference) if reference else (as_text(source), None)
    flags = {"tokenizer": "moses", "cpu": cpu, "skip_invalid_size_inputs_valid_test": skip_long_lines}
    # Greedy, and with a tight limit on length: a badly damaged model never ends its sentences.
    search = {"beam": 1, "max_len_a": 2, "max_len_b": 10, "unkpen": UNKNOWN_PENALTY}
    models = [load_model(BUNDLE, BUNDLE / f"{name}.pt", **flags, **search) for name in MODELS]
    ranked_lines, scored_lines = _split(models[0], text)
    ranked, scored = text.keeping(ranked_lines), text.keeping(scored_lines)

    logger.info(f"[1/6] extracting the activations of {len(models)} models on {len(ranked_lines):,} sentences")
    stores = [
        extract(model, ranked, folder / "stores" / f"{name}.store", progress=True)
        for name, model in zip(MODELS, models, strict=True)
    ]
    logger.info("[2/6] ranking neurons and directions")
    rankings = rank(stores, folder / "rankings", progress=True)
    logger.info("[3/6] finding out what they track")
    catalogue = explain(stores[0], rankings[EXPLAINED], folder / "probes", top="100%", progress=True)
    probes = _probe(stores[0], catalogue, rankings[EXPLAINED], folder / "probes")
    logger.info(f"[4/6] erasing them from {MODELS[0]} and translating {len(scored_lines):,} other sentences")
    if translation is None:
        wanted = Text("the untouched translation", tuple(Translator(models[0], scored).translate()))
    else:
        wanted = translation.keeping(scored_lines)
    erased = [rankings[name] for name in ERASED]
    options = {"amounts": AMOUNTS, "random_rankings": 3, "overwrite": True, "progress": True}
    sweep = erasure_sweep(models[0], erased, scored, wanted, folder / "erasure", **options)  # type: ignore[arg-type]
    logger.info("[5/6] steering tense and number")
    control = _steer(models[0], text.keeping(ranked_lines | scored_lines), translation, folder / "control")
    logger.info("[6/6] tracing errors of translation to their causes")
    relevance = trace_relevance(models[0], BUNDLE / "errors.en", folder / "relevance")
    for name, result in (("erasure", sweep), ("control", control), ("relevance", relevance)):
        if result is not None:
            result.save_figures(folder / name)
    return Study(
        folder=folder,
        ranked=ranked,
        source=scored,
        reference=wanted,
        has_reference=translation is not None,
        rankings=rankings | probes,
        catalogue=catalogue,
        sweep=sweep,
        control=control,
        relevance=relevance,
    )


def _steer(model: GeneratorHubInterface, text: Text, reference: Text | None, folder: Path) -> ControlSweep | None:
    """The bundled controllers, beside the paper's neurons, on the first lines of the text."""
    lines = set([line for line, words in enumerate(text.lines) if words][:STEERED_LINES])
    controllers = [BUNDLE / f"to-{value}.json" for value in ("past", "present", "plural", "singular")]
    options: dict[str, Any] = {"neurons": [5], "betas": [1, 4, 16], "strengths": [0.4, 0.7, 1], "trials": 80}
    options |= {"reference": reference and reference.keeping(lines), "controllers": controllers, "progress": True}
    try:
        return control_sweep(model, "tense,number", text.keeping(lines), folder, **options)
    except (MissingPipeline, TooFewTrials) as error:
        logger.warning(f"steering is left out, because {error}")
        return None


def _probe(store: Store, catalogue: Catalogue, ranking: Ranking, folder: Path) -> dict[str, Ranking]:
    """Only what the catalogue could try: that needs a tagger, and enough such words in the text."""
    tried = {name.partition(":")[0] for name in catalogue.settings["properties"]}
    labels = label_words(store, [name for name in PROBED if name in tried], progress=True)
    return probe(store, labels, folder, rankings=[ranking])


def _split(model: GeneratorHubInterface, text: Text) -> tuple[set[int], set[int]]:
    """Lines to rank on and lines to score on. The scored ones are spread evenly: at most one in four."""
    lines = [line for line, _ in tokenise(model, text)]
    words = sum(len(text.lines[line].split()) for line in lines)
    step = min(len(lines), max(4, -(-words // SCORED_WORDS)))
    scored = set(lines[step - 1 :: step]) if len(lines) > 1 else set()
    ranked = set(lines) - scored
    if not scored or sum(len(text.lines[line].split()) for line in ranked) < 2:
        raise InputError(f"{text.name} is too short: the demo ranks on some lines and scores on others, so give more")
    return ranked, scored
