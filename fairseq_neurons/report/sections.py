"""From results to the sections of the page."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import rankings_of
from fairseq_neurons.probing.catalogue import Catalogue
from fairseq_neurons.probing.examples import Example
from fairseq_neurons.probing.explanation import explain
from fairseq_neurons.report.control import plot_control
from fairseq_neurons.report.neuron_table import card_anchor, neuron_tables
from fairseq_neurons.report.page import Section, write_page
from fairseq_neurons.report.plots import plot_erasure, plot_similarity
from fairseq_neurons.report.relevance import relevance_content
from fairseq_neurons.report.results import Results, read_results
from fairseq_neurons.report.tables import catalogue_notes, probe_notes, probe_table, top_directions
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath

logger = logging.getLogger(__name__)

DEFAULT_TITLE = "Neuron report"
_CARDS_FOR_A_STORE = 10


def write_report(results: Iterable[AnyPath] | AnyPath, output: AnyPath, *, title: str = DEFAULT_TITLE) -> None:
    """One self-contained page from result files, and from folders of them.

    A store among them gets cards for the top of one of its rankings, unless it has a catalogue.
    """
    output = Path(output)
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report is one HTML file; give a name such as report.html")
    found = read_results([results] if isinstance(results, str | os.PathLike) else results)
    _explain_stores(found)
    try:
        sections = sections_of(found)
        if not sections:
            raise InputError("a random ranking alone leaves nothing to show: give other results too")
        write_page(output, title, _contents(found), sections)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"a result file has a damaged field ({error}): make the files again") from None


def sections_of(results: Results) -> list[Section]:
    sections = [*neuron_sections(results.rankings, results.catalogues)]
    if directions := [ranking for ranking in results.rankings if ranking.directions is not None]:
        sections.append(Section("Shared directions", "directions.html", {"table": top_directions(directions)}))
    for name, sweep in results.sweeps.items():
        heading = "Erasure" if len(results.sweeps) == 1 else f"Erasure: {name}"
        sections.append(Section(heading, "erasure.html", {"figure": plot_erasure(sweep), "sweep": sweep}))
    for name, control in results.controls.items():
        heading = "Control" if len(results.controls) == 1 else f"Control: {name}"
        sections.append(Section(heading, "control.html", {"figure": plot_control(control), "sweep": control}))
    for name, relevance in results.relevances.items():
        heading = "Relevance" if len(results.relevances) == 1 else f"Relevance: {name}"
        sections.append(Section(heading, "relevance.html", relevance_content(relevance)))
    for name, similarity in results.similarities.items():
        heading = "Similarity" if len(results.similarities) == 1 else f"Similarity: {name}"
        sections.append(
            Section(heading, "similarity.html", {"figure": plot_similarity(similarity), "result": similarity})
        )
    return sections


def neuron_sections(rankings: Sequence[Ranking], catalogues: Sequence[Catalogue]) -> Iterable[Section]:
    if tables := neuron_tables(rankings, catalogues):
        yield Section("Neurons", "neurons.html", {"tables": tables})
    for number, catalogue in enumerate(catalogues):
        cards = [(card_anchor(number, entry), entry) for entry in catalogue.entries]
        content = {"catalogue": catalogue, "cards": cards, "notes": catalogue_notes(catalogue)}
        yield Section(f"The top of {catalogue.ranking}", "cards.html", content)
    if probes := [_probe(ranking) for ranking in rankings if ranking.probe]:
        yield Section("Properties", "probes.html", {"probes": probes})


def _probe(ranking: Ranking) -> dict[str, object]:
    assert ranking.probe is not None
    best = ranking.probe["best"][0]
    return {
        "name": ranking.name,
        "notes": probe_notes(ranking),
        "table": probe_table(ranking),
        "neuron": best["neuron"],
        "positive": ranking.probe["positive"],
        "examples": [Example(**one) for one in best["examples"]],
    }


def _explain_stores(results: Results) -> None:
    for store in results.stores:
        if store.origin.model and store.origin in [catalogue.origin for catalogue in results.catalogues]:
            continue
        own = []
        for ranking in results.rankings:
            same = ranking.origin.model == store.origin.model and ranking.origin.site == store.origin.site
            if same and (store.origin.model or f"{store.path.stem}." in ranking.name):
                own += rankings_of(store, [ranking])
        if own and store.has_text:
            first = min(own, key=lambda each: (each.method != "maxcorr", each.neurons is None, each.method == "random"))
            results.catalogues.append(explain(store, first, top=min(_CARDS_FOR_A_STORE, len(first)), rankings=own))
        else:
            logger.warning(f"{store.path} gets no cards: they need its text, and a ranking of it among the files")


def _contents(results: Results) -> str:
    origins = [each.origin for each in results.rankings] + [each.origin for each in results.catalogues]
    origins += [each.origin for each in results.relevances.values()]
    origins += [origin for similarity in results.similarities.values() for origin in similarity.origins]
    checkpoints = [origin.checkpoint for origin in origins] + [
        one.settings.get("checkpoint") for one in results.sweeps.values()
    ]
    named = {"Checkpoints": checkpoints, "Texts": [origin.text_name for origin in origins]}
    parts = [f"{kind}: {', '.join(dict.fromkeys(filter(None, names)))}." for kind, names in named.items() if any(names)]
    return " ".join([*parts, "Neurons and places count from 0."])
