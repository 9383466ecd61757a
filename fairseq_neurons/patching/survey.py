"""What is patched in a group of pairs: each site whole, word by word and head by head; and chosen neurons.

The answers are arrays with a row for each pair, so that they can be kept on disk and joined.
"""

from collections.abc import Sequence

import numpy as np

from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.patching.passes import Group, Patch, Subject

Measured = dict[str, np.ndarray]
NeuronSet = tuple[str, list[int]]  # a site, and neurons of it that are patched together


def survey(subject: Subject, group: Group, sites: Sequence[str]) -> Measured:
    """Under SITE/words, column 0 is for the tokens that are no word, and a pair without that word has NaN."""
    group.record(gradients=True)
    measured = {"preferences": np.stack([group.preferences, group.other_preferences], axis=1)}
    for site in sites:
        measured[f"{site}/estimates"] = group.estimates(site)
        measured |= _survey_site(subject, group, site)
    return measured


def patch_neurons(group: Group, sets: Sequence[NeuronSet]) -> Measured:
    group.record(gradients=False)
    rows = range(len(group.contrasts))
    gains = np.zeros((len(rows), len(sets)))
    for site in dict.fromkeys(site for site, _ in sets):
        columns = [column for column, (name, _) in enumerate(sets) if name == site]
        patches = []
        for row in rows:
            patches += [Patch(row, neurons=sets[column][1]) for column in columns]
        gains[:, columns] = group.gains(site, patches).reshape(len(rows), -1)
    return {"gains": gains}


def _survey_site(subject: Subject, group: Group, site: str) -> Measured:
    place = subject.sites[site]
    heads = [place.neurons_of_head(head) for head in range(place.heads or 0)]
    stretches = [_stretches(subject, group, row, site) for row in range(len(group.contrasts))]
    patches = []
    for row, own in enumerate(stretches):
        patches.append(Patch(row))
        patches += [Patch(row, neurons=neurons) for neurons in heads]
        patches += [Patch(row, positions=positions) for positions in own]
    gains = iter(group.gains(site, patches))
    table = np.full((len(stretches), 1 + len(heads) + max(map(len, stretches))), np.nan)
    for cells, own in zip(table, stretches, strict=True):
        count = 1 + len(heads) + len(own)
        cells[:count] = np.fromiter(gains, float, count)
    if subject.carries_the_whole_source(site):
        # The site is handed over with its length, and from there on the pass is the other source's own.
        uneven = [not contrast.lines_up for contrast in group.contrasts]
        table[uneven, 0] = (group.other_preferences - group.preferences)[uneven]
    whole, by_head, by_word = np.split(table, [1, 1 + len(heads)], axis=1)
    return {f"{site}/whole": whole, f"{site}/heads": by_head, f"{site}/words": by_word}


def _stretches(subject: Subject, group: Group, row: int, site: str) -> list[Sequence[int]]:
    """The positions of the tokens that are no word, and then those of each word."""
    contrast = group.contrasts[row]
    if in_decoder(site):
        start = subject.target_start
        spans = contrast.prefix_words
        no_word = list(range(start))
    else:
        start = group.source_start
        spans = contrast.source.spans
        no_word = [*range(start), *range(start + len(contrast.source.pieces), group.source_length)]
    return [no_word, *(range(start + span.start, start + span.stop) for span in spans)]
