"""An elastic-net linear probe (Dalvi et al. 2019) with a control task (Hewitt and Liang 2019), on scikit-learn."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.classes import IGNORED
from fairseq_neurons.probing.probes.scores import Predictions
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.probing.probes.split import Split

logger = logging.getLogger(__name__)

MAX_NUMBERS = 100_000_000  # training words × neurons, held in memory as float32
_L1_SHARE = 0.5
_Guesses = TypeVar("_Guesses")


@dataclass(frozen=True, eq=False)
class LinearFit(Generic[_Guesses]):
    weights: np.ndarray  # for each neuron, its largest share of one class's absolute weights
    guesses: _Guesses
    penalty: float


class StandardisedStore:
    """Its rows through `edit`, with each neuron at the mean 0 and the variance 1 of the words behind `moments`."""

    def __init__(self, store: Store, moments: Moments, edit: Callable[[np.ndarray], np.ndarray] = np.asarray) -> None:
        self._store = store
        self._edit = edit
        self._centre = moments.mean
        deviation = np.sqrt(moments.variance)
        self._scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)

    def blocks(self, codes: np.ndarray) -> Iterator[np.ndarray]:
        """Of the words whose code is not negative."""
        for rows, _ in self._store.coded_blocks(codes):
            self._store.check_finite(rows)
            yield ((self._edit(rows) - self._centre) * self._scale).astype(np.float32)

    def gathered(self, codes: np.ndarray) -> np.ndarray:
        features = np.empty((np.count_nonzero(codes >= 0), self._store.width), np.float32)
        filled = 0
        for rows in self.blocks(codes):
            features[filled : filled + len(rows)] = rows
            filled += len(rows)
        return features


class LinearProbe:
    """Logistic regression on standardised neurons, each class against the rest. It sees the rows through `edit`."""

    def __init__(
        self,
        store: Store,
        moments: Moments,
        split: Split,
        settings: ProbeSettings,
        edit: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        """`split` must be `within_memory`, and `moments` those of its training words."""
        self._split = split
        self._settings = settings
        self._learned = split.train >= 0
        self._class_shares = moments.counts / moments.words
        self._rows = StandardisedStore(store, moments, edit)
        self._features = self._rows.gathered(split.train)

    def fit(self) -> LinearFit[Predictions]:
        return self._fit(self._split.train, self._split.test)

    def fit_control(self, types: np.ndarray) -> LinearFit[Predictions] | None:
        """Each word type gets one random class, drawn as often as the real ones occur. None if all draw the same."""
        random = np.random.default_rng(self._settings.seed)
        drawn = random.choice(self._split.classes, types.max() + 1, p=self._class_shares)[types]
        if len(np.unique(drawn[self._learned])) < 2:
            return None
        return self._fit(drawn, np.where(self._split.test >= 0, drawn, IGNORED))

    def _fit(self, train: np.ndarray, test: np.ndarray) -> LinearFit[Predictions]:
        classifier = _classifier(self._settings).fit(self._features, train[self._learned])
        held_out = test >= 0
        guessed = np.concatenate([classifier.predict(rows) for rows in self._rows.blocks(test)])
        weights = np.abs(classifier.coef_).astype(float)
        shares = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)
        guesses = Predictions(guessed, test[held_out], self._split.classes)
        return LinearFit(shares.max(axis=0), guesses, self._settings.penalty)


def within_memory(split: Split, width: int, seed: int) -> Split:
    """With no more training words than a linear probe can hold. Its baselines then learn from the same ones."""
    candidates = np.flatnonzero(split.train >= 0)
    limit = MAX_NUMBERS // width
    if len(candidates) <= limit:
        return split
    logger.info(f"the linear probe and its baselines learn from {limit:,} of the {len(candidates):,} training words")
    drawn = np.random.default_rng(seed).choice(candidates, limit, replace=False)
    _, first_of_each_class = np.unique(split.train[candidates], return_index=True)
    kept = np.union1d(drawn, candidates[first_of_each_class])
    train = np.full_like(split.train, IGNORED)
    train[kept] = split.train[kept]
    return replace(split, train=train)


def _classifier(settings: ProbeSettings) -> Any:
    from sklearn.linear_model import SGDClassifier  # takes a second, which the other probes need not pay

    return SGDClassifier(
        loss="log_loss",
        penalty="elasticnet",
        alpha=settings.penalty,
        l1_ratio=_L1_SHARE,
        learning_rate="adaptive",
        eta0=0.01,
        n_iter_no_change=2,
        class_weight="balanced" if settings.equal_priors else None,
        random_state=settings.seed % 2**32,
    )
