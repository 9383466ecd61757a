"""What the demo found, as a short summary and as a page. Every claim is derived from the study's own numbers."""

import itertools
import random
import textwrap
from pathlib import Path

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.demo.tour import ERASED, MODELS, Study
from fairseq_neurons.report.control import plot_control
from fairseq_neurons.report.page import Section, write_page
from fairseq_neurons.report.plots import plot_agreement, plot_erasure
from fairseq_neurons.report.relevance import plot_relevance, relevance_content
from fairseq_neurons.report.sections import neuron_sections
from fairseq_neurons.report.tables import aligned, top_directions
from fairseq_neurons.text.reading import Text, read_file

DIRECTIONS, NEURONS = ERASED[:2]
AMOUNT = "10%"
RATES = ("success", "faithful", "collateral")
_EXAMPLES = 5


def summary(study: Study) -> str:
    untouched = study.sweep.untouched.score.bleu
    top = [row[:-1] for row in study.catalogue.table()[:6]]
    blocks = [
        textwrap.fill(_introduction(study), 100),
        f"Neurons of {MODELS[0]} that the other models share most, and what explains them:\n"
        + textwrap.indent(aligned(top, labels=len(top[0])), "  "),
        "Directions that each pair of models shares:\n"
        + textwrap.indent(aligned(top_directions(_pairs(study)), labels=1), "  "),
        f"BLEU after erasure (untouched: {untouched:.1f}):\n"
        + textwrap.indent(aligned(study.sweep.table(), labels=2), "  "),
        textwrap.fill(_erasure(study), 100),
    ]
    if study.control:
        learned = [
            [each.title(), *(str(getattr(x.rates, rate)) for rate in RATES)]
            for each in study.control.directions
            for x in each.test
            if x.chosen and x.method == "learned"
        ]
        table = aligned([["", *RATES], *learned], labels=1)
        blocks.append(
            f"Steering with the bundled controllers, tuned anew on this text:\n{textwrap.indent(table, '  ')}"
        )
    return "\n\n".join(blocks)


def write_report(study: Study) -> Path:
    agreement = {
        "finding": _agreement(study),
        "figure": plot_agreement(
            [study.rankings[f"{model}.maxcorr"] for model in MODELS],
            _pairs(study),
        ),
        "directions": top_directions(_pairs(study)),
    }
    figure = plot_erasure(study.sweep, study.folder / "erasure")
    sections = [
        Section("What the models agree on", "agreement.html", agreement),
        *neuron_sections(
            [each for name, each in study.rankings.items() if name.startswith(MODELS[0])], [study.catalogue]
        ),
        Section(
            "What erasing it costs",
            "erasure.html",
            {"finding": _erasure(study), "figure": figure, "sweep": study.sweep},
        ),
        Section("Translations", "examples.html", {"examples": _examples(study)}),
    ]
    if study.control:
        content = {"figure": plot_control(study.control, study.folder / "control"), "sweep": study.control}
        sections.append(Section("Steering", "control.html", content))
    for trace in study.relevance.traces:
        plot_relevance(trace, study.folder / "relevance" / "pictures")
    sections.append(Section("Why it goes wrong", "relevance.html", relevance_content(study.relevance, picked=True)))
    path = study.folder / "report.html"
    write_page(path, "Shared neurons of three translation models", _introduction(study), sections)
    return path


def _sentences(text: Text) -> int:
    return sum(map(bool, text.lines))


def _introduction(study: Study) -> str:
    ranking = study.rankings[NEURONS]
    against = "" if study.has_reference else " There is no reference, so BLEU is against the untouched translation."
    return (
        f"Three English-Spanish LSTMs, trained on Tatoeba from different seeds, with {ranking.width} encoder neurons "
        f"each. They are ranked on {_sentences(study.ranked):,} sentences ({ranking.words:,} words) of "
        f"{Path(study.source.name).name} and scored on {_sentences(study.source):,} others.{against}"
    )


def _pairs(study: Study) -> list[Ranking]:
    return [study.rankings[f"{first}.svcca.{second}"] for first, second in itertools.combinations(MODELS, 2)]


def _agreement(study: Study) -> str:
    neurons, directions = study.rankings[NEURONS], study.rankings[DIRECTIONS]
    return (
        f"The best neuron of {MODELS[0]} has a partner at {neurons.scores[0]:.2f} (chance: {neurons.chance:.2f}). Its "
        f"best direction correlates with one of {MODELS[1]} at {directions.scores[0]:.2f} "
        f"(chance: {directions.chance:.2f})."
    )


def _erasure(study: Study) -> str:
    sentences = []
    for name, what in ((DIRECTIONS, "SVCCA directions"), (NEURONS, "MaxCorr neurons")):
        top, bottom = (
            point.score.bleu_change for point in study.sweep.points if (point.ranking, point.amount) == (name, AMOUNT)
        )
        sentences.append(
            f"Erasing the top {AMOUNT} of {what} changes BLEU by {top:+.1f}, and the bottom {AMOUNT} by {bottom:+.1f}."
        )
    (band,) = (each for each in study.sweep.random_band if each.amount == AMOUNT)
    return " ".join(
        [
            *sentences,
            f"A random {AMOUNT} of neurons changes it by {band.mean - study.sweep.untouched.score.bleu:+.1f}.",
            "In the larger models of Bau et al. (2019), the top 10% of neurons cost 15-20 and the bottom 10% cost 2-3.",
        ]
    )


def _examples(study: Study) -> list[list[tuple[str, str]]]:
    versions = {"source": list(study.source.lines)}
    if study.has_reference:
        versions["reference"] = list(study.reference.lines)
    files = {"untouched": study.sweep.untouched.translations}
    for point in study.sweep.points:
        if point.ranking in (DIRECTIONS, NEURONS) and point.amount == AMOUNT:
            files[f"{point.method} {point.end} {AMOUNT} erased"] = point.translations
    versions |= {label: read_file(study.folder / "erasure" / file) for label, file in files.items()}
    scored = [line for line, sentence in enumerate(study.source.lines) if sentence]
    drawn = random.Random(1).sample(scored, min(_EXAMPLES, len(scored)))
    return [[(label, lines[line]) for label, lines in versions.items()] for line in drawn]
