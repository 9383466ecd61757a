"""The deletion test: remove source words in a method's order, and see an output word's probability fall."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import trace_relevance
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.runtime.intervals import Interval, bootstrap
from fairseq_neurons.text.words import Sentence

REMOVED = (1, 2, 3)
STEPS = 16  # of integrated gradients, which would take most of the time
_ROWS_AT_ONCE = 16

Removal = frozenset[int]  # of source words
Matrices = Sequence[np.ndarray]  # for each sentence, target words × source words


def translations(model: GeneratorHubInterface, sources: Sequence[str]) -> list[str]:
    sentences = {line: as_sentence(model, source, source) for line, source in enumerate(sources)}
    return [each.line for each in translate_sentences(Decoding(model), sentences).values()]


def attributed(
    model: GeneratorHubInterface, sources: Sequence[str], targets: Sequence[str], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """One method's matrices and conservation errors, and the CPU seconds that it took."""
    start = time.process_time()
    traces = trace_relevance(model, sources, target=targets, **keywords).traces
    return {
        "seconds": time.process_time() - start,
        "matrices": [trace.output.source for trace in traces],
        "errors": [trace.output.conservation_error for trace in traces],
    }


def falls(decoding: Decoding, source: str, target: str, matrices: Matrices) -> np.ndarray:
    """Of one sentence, with a matrix for each method: methods × numbers of words removed, summed over target words."""
    removals = {}
    wanted = defaultdict(set)
    for method, column, word in np.ndindex(len(matrices), len(REMOVED), len(target.split())):
        order = np.argsort(-matrices[method][word])
        removal = removals[method, column, word] = frozenset(order[: REMOVED[column]].tolist())
        wanted[removal].add(word)
        wanted[frozenset()].add(word)
    left = _probabilities(decoding, source, as_sentence(decoding.model, target, target, target=True), wanted)
    sums = np.zeros((len(matrices), len(REMOVED)))
    for (method, column, word), removal in removals.items():
        sums[method, column] += left[frozenset(), word] - left[removal, word]
    return sums


@torch.no_grad()
def _probabilities(
    decoding: Decoding, source: str, target: Sentence, wanted: Mapping[Removal, set[int]]
) -> dict[tuple[Removal, int], float]:
    """Of the wanted target words after each removal. The translation before a word stays as it was."""
    model = decoding.model
    removals = sorted(wanted, key=lambda removal: max(wanted[removal]))  # so that a batch can stop early
    found = {}
    for first in range(0, len(removals), _ROWS_AT_ONCE):
        group = removals[first : first + _ROWS_AT_ONCE]
        lines = [" ".join(word for place, word in enumerate(source.split()) if place not in each) for each in group]
        (batch,) = make_batches(model, enumerate(as_sentence(model, line, line) for line in lines), len(lines))
        beginning = replace(target, generated=target.pieces[: target.spans[max(wanted[group[-1]])].stop])
        followed = decoding.follow(batch, [beginning] * len(lines))
        asked = [(row, word) for row, number in enumerate(batch.lines) for word in wanted[group[number]]]
        rows, steps = zip(*((row, step) for row, word in asked for step in target.spans[word]), strict=True)
        distributions = followed.log_distributions(followed.features[rows, steps])
        scores = distributions.gather(1, followed.tokens[rows, steps][:, None])
        for (row, word), pieces in zip(
            asked, scores.split([len(target.spans[word]) for _, word in asked]), strict=True
        ):
            found[group[batch.lines[row]], word] = pieces.sum().exp().item()
    return found


def lead(sums: np.ndarray, words: np.ndarray, method: int, other: int) -> Interval:
    """Of one method over another, in the mean of the columns. `sums` has the `falls` of each sentence."""
    leads = (sums[:, method] - sums[:, other]).mean(axis=1)
    return bootstrap(np.column_stack([leads, words]), lambda totals: totals[:, 0] / totals[:, 1])


def table(
    names: Sequence[str], sums: np.ndarray, words: np.ndarray, runs: Mapping[str, Mapping[str, Any]], beside: list[str]
) -> str:
    """`runs` has what `attributed` gave, for those of `names` that are methods. Leads are over those `beside`."""
    header = ["method", *(f"{count} removed" for count in REMOVED), *(f"lead over {name} (95%)" for name in beside)]
    rows = [[*header, "CPU ms a sentence", "median conservation error"]]
    rows.append(["---"] * len(rows[0]))
    for place, name in enumerate(names):
        means = [f"{fall:.3f}" for fall in sums[:, place].sum(axis=0) / words.sum()]
        leads = ["" if other == name else f"{lead(sums, words, place, names.index(other)):+.3f}" for other in beside]
        rows.append([name, *means, *leads, *_notes(runs.get(name))])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"{len(words):,} sentences, {words.sum():,} output words", "", *lines])


def _notes(run: Mapping[str, Any] | None) -> list[str]:
    if run is None:
        return [""] * 2
    errors = run["errors"]
    error = "" if None in errors else f"{np.median(errors):.2g}"
    return [f"{1000 * run['seconds'] / len(errors):.0f}", error]
