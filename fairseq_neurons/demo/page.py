"""The demo's report."""

import random
from dataclasses import replace
from pathlib import Path

from fairseq_neurons.demo import findings
from fairseq_neurons.demo.models import UNKNOWN_PENALTY
from fairseq_neurons.demo.tour import Study
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.relevance.sentence_results import Trace
from fairseq_neurons.report.agreement import agreement_section
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.report.page import Section, write_page
from fairseq_neurons.report.sections import neuron_sections, section_of
from fairseq_neurons.report.traces import trace_data
from fairseq_neurons.text.differences import marked
from fairseq_neurons.text.reading import read_file

_UNITS = {findings.DIRECTIONS: "directions", findings.NEURONS: "neurons"}
_EXAMPLES = 4
_TRACES = 5
_Version = tuple[str, list[tuple[str, bool]]]  # of a sentence: a label, and the words with whether each is marked


def write_report(study: Study) -> Path:
    path = study.folder / "report.html"
    names = ModelNames([*study.rankings.values(), study.wide_sweep, study.heads])
    sections = [*_of_the_lstms(study, names), *_of_the_transformer(study, names)]
    write_page(path, "Inside six translation models", _set_up(study), sections, names)
    return path


def _of_the_lstms(study: Study, names: ModelNames) -> list[Section]:
    rankings = list(study.rankings.values())
    agreement = agreement_section(rankings, names)
    assert agreement is not None
    of_the_first = [ranking for ranking in rankings if ranking.name.startswith("model1.")]
    erasure = section_of(study.sweep, "What erasing the shared ones costs (LSTM 1)", names)
    wide = section_of(study.wide_sweep, "Erasing in a model trained without dropout (wide LSTM 1)", names)
    table, *probes = neuron_sections(of_the_first, [study.catalogue], names)
    return [
        replace(agreement, title="Shared neurons and directions"),
        replace(table, findings=[findings.of_cards(study.catalogue), *table.findings[2:]]),
        *probes,
        replace(erasure, findings=[findings.of_directions(study.sweep), findings.of_neurons(study.sweep)]),
        Section("Translations after erasing (LSTM 1)", "examples.html", {"examples": _examples(study)}),
        replace(wide, findings=[findings.of_wide_neurons(study.wide_sweep)]),
    ]


def _of_the_transformer(study: Study, names: ModelNames) -> list[Section]:
    heads = {
        "text": "A head's importance is how much the loss would change if its output were turned down a little. "
        "The heads were ranked on some sentences, and erased while the Transformer translated others.",
        "figures": study.heads_sweep.figures(),
        "tables": [*study.heads_sweep.tables(), *study.heads.tables()],
    }
    of_heads = findings.of_heads(study.heads, study.heads_sweep)
    patching = {
        "text": "Each pair is two model-written sentences that differ in a person's gender. An effect of 0 means that "
        "patching leaves the model's choice of word alone, and 1 that it moves it as far as the second sentence would.",
        "figures": [each for each in study.patching.figures() if each.stem.endswith(("offsets", "heads"))],
        "tables": [],
    }
    steering = (
        [section_of(study.control, "Steering tense and number (the Transformer)", names)] if study.control else []
    )
    choice = "These are the strongest flag of each kind that was found, and then the most suspicious other sentences."
    traced = {"traces": list(map(trace_data, _worth_a_look(study.relevance))), "choice": choice}
    return [
        Section("The Transformer's attention heads", "overview.html", heads, [of_heads]),
        Section(
            "Where the Transformer carries gender", "overview.html", patching, [findings.of_patching(study.patching)]
        ),
        *steering,
        Section(
            "Why a translation goes wrong (the Transformer)",
            "relevance.html",
            traced,
            [findings.of_relevance(study.relevance)],
        ),
    ]


def _worth_a_look(relevance: Relevance) -> list[Trace]:
    ordered = relevance.by_suspicion()
    flags = [(flag, trace) for trace in ordered for flag in trace.flags]
    strongest: dict[str, Trace] = {}
    for flag, trace in sorted(flags, key=lambda pair: -pair[0].suspicion):
        strongest.setdefault(flag.kind, trace)
    return list(dict.fromkeys([*strongest.values(), *ordered]))[:_TRACES]


def _set_up(study: Study) -> list[str]:
    texts = study.texts
    ranking = study.rankings[findings.NEURONS]
    against = "" if texts.reference else " There is no reference, so BLEU is against the untouched translation."
    return [
        "Six small models were trained to translate English into Spanish. LSTMs 1, 2 and 3 have "
        f"{ranking.width} encoder neurons, differ only in their random start, and show what models have in common. "
        "Two more are twice as wide, were trained without dropout, and know far fewer Spanish words. The sixth, a "
        "Transformer, translates best, and is the subject of the later sections. The neurons were ranked on "
        f"{len(texts.ranked):,} sentences of {Path(texts.source.name).name}.{against}",
        "The figures here differ from those in the manual, because the demo takes shortcuts to be quick. It scores "
        f"only {len(texts.scored):,} other sentences of that text, where the manual's come from Tatoeba. It uses "
        "greedy search (always the likeliest next word), and tries fewer strengths of steering in fewer trials. "
        f"The LSTMs run with --unkpen {UNKNOWN_PENALTY}, which makes them guess a word where they would write <unk>.",
    ]


def _examples(study: Study) -> list[list[_Version]]:
    folder = study.folder / "erasure"
    texts = study.texts
    assert study.sweep.untouched.translations is not None
    untouched = read_file(folder / study.sweep.untouched.translations)
    plain = {"source": texts.source.lines}
    if texts.reference:
        plain["reference"] = texts.reference.lines
    plain["untouched translation"] = tuple(untouched)
    erased = {}
    for point in study.sweep.points:
        if point.ranking in _UNITS and point.amount == findings.AMOUNT and point.translations:
            share = f"{'most' if point.end == 'top' else 'least'} shared {point.amount}"
            erased[f"{share} of {_UNITS[point.ranking]} erased"] = read_file(folder / point.translations)
    examples = []
    for line in random.Random(1).sample(sorted(texts.scored), min(_EXAMPLES, len(texts.scored))):
        versions = [(label, marked(lines[line], lines[line])) for label, lines in plain.items()]
        examples.append(versions + [(label, marked(lines[line], untouched[line])) for label, lines in erased.items()])
    return examples
