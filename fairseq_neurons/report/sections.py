"""From results to the sections of the page. Any result shows its findings, figures and tables; a few show more."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import rankings_of
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.explaining.catalogue import Catalogue
from fairseq_neurons.probing.explaining.explanation import explain
from fairseq_neurons.report import DEFAULT_TITLE
from fairseq_neurons.report.agreement import agreement_section
from fairseq_neurons.report.conclusions import Conclusion, conclusions_of, of_probe
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.report.names import ranking_title, store_name
from fairseq_neurons.report.neuron_table import lists_neurons, neuron_tables
from fairseq_neurons.report.page import Section, origins_of, write_page
from fairseq_neurons.report.results import ResultFile, Results, read_results
from fairseq_neurons.report.steering import steering_content
from fairseq_neurons.report.traces import relevance_content
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.overwriting import check_replaceable, overwriting
from fairseq_neurons.runtime.results import Result

logger = logging.getLogger(__name__)

MAX_CARDS = 2048  # that a store gets; each takes about 2 kB of the page

# By kind of result: what fills its own template, KIND.html.
_RICHER: dict[str, Callable[[Any], dict[str, Any]]] = {"control": steering_content, "relevance": relevance_content}


def write_report(
    results: Iterable[AnyPath] | AnyPath, output: AnyPath, *, title: str = DEFAULT_TITLE, overwrite: bool = False
) -> None:
    """Write one self-contained HTML page.

    Args:
        results: Result files, and folders of them. With a store among them, each of its neurons gets a card.
        output: The page's file.
        title: Of the page.
        overwrite: Replace a different result, or a file of yours, of the same name.
    """
    output = Path(output)
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report is one HTML file; give a name such as report.html")
    with overwriting(overwrite):
        check_replaceable(output.parent, [output.name])
        _write(read_results([results] if isinstance(results, str | os.PathLike) else results), output, title)


def _write(found: Results, output: Path, title: str) -> None:
    try:
        names = ModelNames(file.result for file in found.files)
        sections = sections_of(found, names)
        if not sections:
            raise InputError("these files alone leave nothing to show: give a ranking that is not random, or a sweep")
        write_page(output, title, _set_up(found), sections, names)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"a result file has a damaged field ({error}): make the files again") from None


def sections_of(results: Results, names: ModelNames) -> list[Section]:
    rankings = [replace(file.result, name=file.name) for file in results.of(Ranking)]
    catalogues = [file.result for file in results.of(Catalogue)]
    for store in results.stores:
        catalogues += _cards_of(store, rankings, catalogues)
    sections = [*filter(None, [agreement_section(rankings, names)]), *neuron_sections(rankings, catalogues, names)]
    present = {file.result.kind for file in results.files} | {ranking.method for ranking in rankings}
    others = [file for file in results.files if not _is_merged(file.result, present)]
    headings = [_heading(file.result, names) for file in others]
    for file, heading in zip(others, headings, strict=True):
        title = f"{heading}, from {_distinction(file)}" if headings.count(heading) > 1 else heading
        sections.append(section_of(file.result, title, names))
    return list(_titled_apart(sections))


def section_of(result: Result, title: str, names: ModelNames) -> Section:
    if result.kind in _RICHER:
        template = f"{result.kind}.html"
        content = _RICHER[result.kind](result)
    else:
        template = "result.html"
        content = {}
    findings = result.findings()
    topic = result.method if isinstance(result, Ranking) else result.kind
    conclusions = conclusions_of(result, names.of(result.origin)) or [Conclusion(topic, title, x) for x in findings[:1]]
    return Section(title, template, content | {"result": result}, findings, origins_of([result]), conclusions)


def neuron_sections(
    rankings: Sequence[Ranking], catalogues: Sequence[Catalogue], names: ModelNames
) -> Iterator[Section]:
    for table in neuron_tables(rankings, catalogues, names):
        explained = [each for each in table.results if isinstance(each, Catalogue)]
        findings = (explained or table.results)[0].findings()
        conclusions = [Conclusion("neurons", table.title, finding) for finding in findings[-1:]]
        yield Section(table.title, "neurons.html", {"table": table}, findings, origins_of(table.results), conclusions)
    if probes := [ranking for ranking in rankings if ranking.probe]:
        content = {"probes": [_probe(ranking, names) for ranking in probes]}
        conclusions = [of_probe(ranking, names.of(ranking.origin)) for ranking in probes]
        yield Section("What single neurons know", "probes.html", content, (), origins_of(probes), conclusions)


def _is_merged(result: Result, present: set[str]) -> bool:
    """Rankings and catalogues are shown together, by model. `present` holds the kinds and the rankings' methods.

    A controller's sweep tells more than it does, and principal components are there only as a baseline for SVCCA.
    """
    if isinstance(result, Ranking):
        return (lists_neurons(result) and result.method != "specific") or (
            result.method in ("svcca", "pca") and "svcca" in present
        )
    return isinstance(result, Catalogue) or (result.kind == "controller" and bool({"control", "steering"} & present))


def _heading(result: Result, names: ModelNames) -> str:
    heading = names.spelled(result.heading)
    if isinstance(result, Ranking) and result.sites and not result.heads:
        heading = f"The neurons of all sites, by {result.method}"
    model = names.of(result.origin)
    return f"{heading} ({model})" if model else heading


def _titled_apart(sections: Iterable[Section]) -> Iterator[Section]:
    """Two models may have files of one name."""
    seen: Counter[str] = Counter()
    for section in sections:
        seen[section.title] += 1
        yield replace(section, title=f"{section.title} ({seen[section.title]})") if seen[section.title] > 1 else section


def _distinction(file: ResultFile[Result]) -> str:
    """Of two results of one model with one heading: its folder, unless the file has a name of its own."""
    return file.path.absolute().parent.name if file.path.stem == file.result.kind else file.name


def _probe(ranking: Ranking, names: ModelNames) -> dict[str, object]:
    assert ranking.probe is not None
    best = ranking.probe["best"][0]
    positive = ranking.probe["positive"]
    return {
        "title": f"{ranking_title(ranking)} ({names.of_store(store_name(ranking))})",
        "result": ranking,
        "neuron": best["neuron"],
        "positive": ranking.probe["property"] if positive == "yes" else positive,
        "examples": best["examples"],
    }


def _cards_of(store: Store, rankings: Sequence[Ranking], catalogues: Sequence[Catalogue]) -> list[Catalogue]:
    """A new catalogue, unless one of those given already covers the store."""
    wanted = min(store.width, MAX_CARDS)
    for catalogue in catalogues:
        covers = catalogue.unit == "neuron" and len(catalogue.entries) >= wanted
        if covers and store.origin.model and catalogue.origin == store.origin:
            return []
    own = []
    for ranking in filter(lists_neurons, rankings):
        same = (ranking.origin.model, ranking.origin.site) == (store.origin.model, store.origin.site)
        same = same and not ranking.origin.other_reading(store.origin.settings)
        if same and (store.origin.model or f"{store.path.stem}." in ranking.name):
            own += rankings_of(store, [ranking])
    if not (own and store.has_text):
        logger.warning(f"{store.path} gets no cards: they need its text, and a ranking of its neurons among the files")
        return []
    first = min(own, key=lambda each: (each.method != "maxcorr", each.method == "random"))
    return [explain(store, first, top=min(wanted, len(first)), rankings=own)]


def _set_up(results: Results) -> list[str]:
    texts = list(dict.fromkeys(filter(None, (file.result.origin.text_name for file in results.files))))
    return [f"These results come from the text{'s' * (len(texts) > 1)} {', '.join(texts)}."] if texts else []
