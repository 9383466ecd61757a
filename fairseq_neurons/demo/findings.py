"""What the demo found, as a short summary and as a page. Every claim is derived from the study's own numbers."""

import itertools
import random
import textwrap
from dataclasses import replace
from pathlib import Path

from fairseq_neurons.demo.tour import ERASED, MODELS, UNKNOWN_PENALTY, Study
from fairseq_neurons.report.agreement import agreement_section, shared_directions
from fairseq_neurons.report.differences import marked
from fairseq_neurons.report.names import for_people, model_title
from fairseq_neurons.report.page import Section, write_page
from fairseq_neurons.report.sections import neuron_sections, section_of
from fairseq_neurons.report.traces import trace_data
from fairseq_neurons.runtime.tables import aligned, fixed
from fairseq_neurons.text.reading import Text, read_file

DIRECTIONS, NEURONS = ERASED[:2]
AMOUNT = "10%"
RATES = ("success", "faithful", "collateral")
_UNITS = {DIRECTIONS: "directions", NEURONS: "neurons"}
_EXAMPLES, _TOP_NEURONS, _WIDTH = 5, 5, 100
_SHARING_IS_NOT_SHOWN = (
    "That does not show that sharing is what makes these directions matter: they are also among those along which "
    "the model's states vary most, and erasing its own principal components costs about as much."
)
_PICKED = "These model-written sentences were picked because the model makes one kind of error in each."


def summary(study: Study) -> str:
    top = [row[:-1] for row in study.catalogue.table()[: _TOP_NEURONS + 1]]
    pairs = [study.rankings[f"{first}.svcca.{second}"] for first, second in itertools.combinations(MODELS, 2)]
    erased = [[for_people(label), *rest] for label, *rest in study.sweep.table()]
    tables = {
        f"Neurons of {model_title(MODELS[0])} that the other models share most": aligned(top, labels=len(top[0])),
        "Directions that each pair of models shares": str(shared_directions(pairs)),
        f"BLEU after erasure (untouched: {study.sweep.untouched.score.bleu:.1f})": aligned(erased, labels=2),
    }
    blocks = [textwrap.fill(_introduction(study), _WIDTH)]
    blocks += [f"{title}:\n{textwrap.indent(table, '  ')}" for title, table in tables.items()]
    blocks.append(textwrap.fill(" ".join(_erasure(study)), _WIDTH))
    if study.control:
        rows = [["", *RATES]]
        for direction in study.control.directions:
            for point in direction.test:
                if point.chosen and point.method == "learned":
                    rows.append([direction.title(), *(str(getattr(point.rates, rate)) for rate in RATES)])
        table = textwrap.indent(aligned(rows, labels=1), "  ")
        blocks.append(f"Steering with the bundled controllers, tuned anew on this text:\n{table}")
    return "\n\n".join(blocks)


def write_report(study: Study) -> Path:
    rankings = list(study.rankings.values())
    of_the_first = [ranking for ranking in rankings if ranking.name.startswith(MODELS[0])]
    traced = section_of(study.relevance, "Why a translation goes wrong")
    picked = {"traces": list(map(trace_data, study.relevance.traces)), "choice": _PICKED}
    sections = [
        agreement_section(rankings),
        *neuron_sections(of_the_first, [study.catalogue]),
        replace(section_of(study.sweep, "What erasing them costs"), findings=_erasure(study)),
        Section("Translations after erasing", "examples.html", {"examples": _examples(study)}),
        study.control and section_of(study.control, "Steering tense and number"),
        replace(traced, content=traced.content | picked, findings=[_errors(study), *traced.findings]),
    ]
    path = study.folder / "report.html"
    introduction = [_introduction(study), _comparison(study)]
    write_page(path, "Inside three translation models", introduction, list(filter(None, sections)))
    return path


def _sentences(text: Text) -> int:
    return sum(map(bool, text.lines))


def _introduction(study: Study) -> str:
    ranking = study.rankings[NEURONS]
    against = "" if study.has_reference else " There is no reference, so BLEU is against the untouched translation."
    return (
        f"Three small English-Spanish LSTMs were trained on Tatoeba, each from another random start. The {ranking.width} "
        f"encoder neurons of each were ranked on {_sentences(study.ranked):,} sentences ({ranking.words:,} words) of "
        f"{Path(study.source.name).name}, and erasing was scored on {_sentences(study.source):,} others.{against}"
    )


def _comparison(study: Study) -> str:
    return (
        "The figures here differ from those in the README, because the demo takes shortcuts to be quick. It scores "
        f"only {_sentences(study.source):,} sentences, it translates by greedy search (always the likeliest next word) "
        f"with --unkpen {UNKNOWN_PENALTY} to keep unknown words out, and it tries fewer strengths of steering in fewer "
        "trials."
    )


def _erasure(study: Study) -> list[str]:
    untouched = study.sweep.untouched.score.bleu
    (band,) = (each for each in study.sweep.random_band if each.amount == AMOUNT)
    sentences = {}
    for name, unit in _UNITS.items():
        points = [point for point in study.sweep.points if (point.ranking, point.amount) == (name, AMOUNT)]
        bleu = {point.end: fixed(point.score.bleu, 1) for point in points}
        sentences[name] = (
            f"Erasing the {AMOUNT} of {unit} that are most shared takes BLEU from {fixed(untouched, 1)} to "
            f"{bleu['top']}; erasing the least shared, to {bleu['bottom']}"
        )
    return [
        f"{sentences[NEURONS]}; and erasing as many at random, to {fixed(band.mean, 1)}.",
        f"{sentences[DIRECTIONS]}. {_SHARING_IS_NOT_SHOWN}",
        "In the larger models of Bau et al. (2019), the top 10% of neurons cost 15-20 BLEU and the bottom 10% cost 2-3.",
    ]


def _errors(study: Study) -> str:
    traces = study.relevance.traces
    flagged = [trace for trace in traces if trace.flags]
    found = f"Relevance flags a word in {len(flagged)} of {len(traces)} sentences that were picked for their errors"
    if not flagged:
        return f"{found}."
    return f"{found}, such as “{' '.join(flagged[0].source)}” ({flagged[0].described_flags()})."


def _examples(study: Study) -> list[list[tuple[str, list[tuple[str, bool]]]]]:
    """For each sentence, its versions: a label, and the words with whether each is marked."""
    folder = study.folder / "erasure"
    untouched = read_file(folder / study.sweep.untouched.translations)
    plain = {"source": study.source.lines, "reference": study.reference.lines, "untouched translation": untouched}
    if not study.has_reference:
        del plain["reference"]
    erased = {}
    for point in study.sweep.points:
        if point.ranking in _UNITS and point.amount == AMOUNT:
            label = f"{'most' if point.end == 'top' else 'least'} shared {AMOUNT} of {_UNITS[point.ranking]} erased"
            erased[label] = read_file(folder / point.translations)
    scored = [line for line, sentence in enumerate(study.source.lines) if sentence]
    examples = []
    for line in random.Random(1).sample(scored, min(_EXAMPLES, len(scored))):
        versions = [(label, marked(lines[line], lines[line])) for label, lines in plain.items()]
        examples.append(versions + [(label, marked(lines[line], untouched[line])) for label, lines in erased.items()])
    return examples
