"""From what patches add to single pairs to the share of the difference that they restore, with its interval."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairseq_neurons.runtime.intervals import resampled_sums

NO_DIFFERENCE = 1e-4  # a mean, in nats; below it a share would be a ratio of rounding errors
_DIGITS = 6  # of which float32 knows no more
_CELLS_AT_ONCE = 1 << 20

Shares = dict[int, dict[str, Any]]  # by column


def shares(gains: np.ndarray, differences: np.ndarray, seed: int) -> Shares:
    """The fields of an `Effect` for each column of `gains`: pairs × patches, NaN where a pair has no such patch.

    Gains and differences are each summed over the pairs before one is divided by the other. A column whose pairs show
    no difference has no share.
    """
    present = ~np.isnan(gains)
    statistics = np.stack([np.where(present, gains, 0), present * differences[:, None]], axis=1)
    sums = resampled_sums(statistics, seed) if len(gains) > 1 and gains.size else statistics
    found = {}
    for column, pairs in enumerate(present.sum(axis=0).tolist()):
        gain, difference = sums[:, :, column].T
        if abs(difference[0]) <= NO_DIFFERENCE * pairs:
            continue
        effect, *resampled = gain[difference != 0] / difference[difference != 0]
        low, high = map(_rounded, np.percentile(resampled, [2.5, 97.5])) if pairs > 1 else (None, None)
        found[column] = {"effect": _rounded(effect), "low": low, "high": high, "pairs": pairs}
    return found


def shares_of_each(tables: Mapping[str, np.ndarray], differences: np.ndarray, seed: int) -> dict[str, Shares]:
    """`shares` of every table. Small ones are resampled together, which is much quicker than one by one."""
    names = list(tables)
    at_once = max(_CELLS_AT_ONCE // max(1, *(table.size for table in tables.values())), 1)
    found: dict[str, Shares] = {name: {} for name in names}
    for first in range(0, len(names), at_once):
        chosen = names[first : first + at_once]
        places = [(name, column) for name in chosen for column in range(tables[name].shape[1])]
        for place, share in shares(np.hstack([tables[name] for name in chosen]), differences, seed).items():
            name, column = places[place]
            found[name][column] = share
    return found


def joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    """One below the other, the narrower filled up with NaN."""
    width = max(table.shape[1] for table in tables)
    return np.concatenate(
        [np.pad(each, [(0, 0), (0, width - each.shape[1])], constant_values=np.nan) for each in tables]
    )


def centred(by_word: np.ndarray, centres: Sequence[int]) -> np.ndarray:
    """Each pair's row, shifted so that its word `centres[row]` stands in the column `max(centres)`."""
    middle = max(centres)
    shifted = np.full((len(by_word), by_word.shape[1] + middle), np.nan)
    for row, centre in enumerate(centres):
        shifted[row, middle - centre : middle - centre + by_word.shape[1]] = by_word[row]
    return shifted


def _rounded(share: float) -> float:
    return round(float(share), _DIGITS) + 0.0
