"""95% intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        """With ".1f", such as 37.7 (35.1 to 40.2)."""
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})" if spec else str(self)

    @classmethod
    def of_resamples(cls, values: np.ndarray) -> "Interval":
        """`values` holds the figure itself, and then that of each resample. The interval is their percentiles."""
        low, high = np.percentile(values[1:], [2.5, 97.5])
        return cls(float(values[0]), float(low), float(high))


def wilson(count: int, total: int) -> Interval:
    """Of a share."""
    from scipy.stats import binomtest  # takes a second

    low, high = binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return Interval(count / total, float(low), float(high))


def draws(items: int, seed: int) -> Iterator[np.ndarray]:
    """The places of the items in each resample. One seed gives the same draws, so differences are paired."""
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        yield from random.integers(items, size=(_RESAMPLES_AT_ONCE, items))


def resampled_sums(statistics: np.ndarray, seed: int) -> np.ndarray:
    """From items × statistics: their sums over the items as they are, and then over each resample."""
    statistics = np.asarray(statistics, dtype=float)
    sums = [statistics.sum(axis=0)]
    for drawn in draws(len(statistics), seed):
        times = np.bincount(drawn, minlength=len(statistics)).astype(float)
        sums.append(np.einsum("i,i...->...", times, statistics))  # not BLAS, whose threads would fight torch's
    return np.array(sums)


def bootstrap(statistics: np.ndarray, figure: Callable[[np.ndarray], np.ndarray], seed: int = 1) -> Interval:
    """`figure` turns rows of summed statistics into one number a row, as a ratio of two sums does."""
    return Interval.of_resamples(figure(resampled_sums(statistics, seed)))
