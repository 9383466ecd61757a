"""What is patched in a group of pairs: each site whole, word by word and head by head; and chosen neurons.

The answers are arrays, most with a row for each pair, so that they can be kept on disk and joined.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.patching.counterparts import adds_words
from fairseq_neurons.patching.halves import sums_by_half
from fairseq_neurons.patching.neurons import NeuronSet
from fairseq_neurons.patching.passes import PairGroup, Patch

Measured = dict[str, np.ndarray]


def survey(group: PairGroup, by: Sequence[str], halves: np.ndarray) -> Measured:
    """Under SITE/site, SITE/head and SITE/word, pairs × patches; under SITE/neuron, `halves` × estimates.

    A word's column 0 is for the tokens that are no word, and a pair without that word has NaN. So has a pair that
    adds words, at every source word.
    """
    group.record(gradients="neuron" in by)
    measured = {"preferences": np.stack([group.preferences, group.other_preferences], axis=1)}
    units = [unit for unit in _PATCHES if unit in by]
    for site in group.sites:
        if "neuron" in by:
            measured[f"{site}/neuron"] = sums_by_half(group.estimates(site), halves)
        patches = [[_PATCHES[unit](group, site, row) for row in range(len(group.pairs))] for unit in units]
        gains = iter(group.gains(site, [patch for rows in patches for own in rows for patch in own]))
        for unit, rows in zip(units, patches, strict=True):
            table = np.full((len(rows), max(map(len, rows))), np.nan)
            for cells, own in zip(table, rows, strict=True):
                cells[: len(own)] = np.fromiter(gains, float, len(own))
            measured[f"{site}/{unit}"] = table
        if "word" in by and not in_decoder(site):  # a map without the added words would say that no word matters
            measured[f"{site}/word"][[adds_words(*pair.sentences[:2]) for pair in group.pairs]] = np.nan
        if "site" in by and group.subject.carries_the_whole_source(site):
            # The site is handed over with its length, and from there on the pass is the other source's own.
            uneven = [not pair.lines_up for pair in group.pairs]
            measured[f"{site}/site"][uneven, 0] = (group.other_preferences - group.preferences)[uneven]
    return measured


def patch_neurons(group: PairGroup, sets: Sequence[Sequence[NeuronSet]]) -> np.ndarray:
    """Pairs × sets. Each pair has sets of its own, and as many as the others."""
    group.record(gradients=False)
    gains = np.zeros((len(sets), len(sets[0])))
    for site in group.sites:
        cells = [(row, column) for row, column in np.ndindex(gains.shape) if sets[row][column][0] == site]
        found = group.gains(site, [Patch(row, neurons=sets[row][column][1]) for row, column in cells])
        for cell, gain in zip(cells, found, strict=True):
            gains[cell] = gain
    return gains


def _whole(group: PairGroup, site: str, row: int) -> list[Patch]:
    return [Patch(row)]


def _by_head(group: PairGroup, site: str, row: int) -> list[Patch]:
    place = group.subject.sites[site]
    return [Patch(row, neurons=place.neurons_of_head(head)) for head in range(place.heads or 0)]


def _by_word(group: PairGroup, site: str, row: int) -> list[Patch]:
    """The tokens that are no word, and then each word."""
    pair = group.pairs[row]
    if in_decoder(site):
        start = group.subject.target_start
        spans = pair.prefix_words
        no_word = list(range(start))
    else:
        start = group.source_start
        spans = pair.source.spans
        no_word = [*range(start), *range(start + len(pair.source.pieces), group.source_length)]
    words = [range(start + span.start, start + span.stop) for span in spans]
    return [Patch(row, positions=positions) for positions in (no_word, *words)]


_PATCHES: dict[str, Callable[[PairGroup, str, int], list[Patch]]] = {"site": _whole, "head": _by_head, "word": _by_word}
