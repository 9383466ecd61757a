"""An elastic-net linear probe (Dalvi et al. 2019) with a control task (Hewitt and Liang 2019), on scikit-learn."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.classes import IGNORED
from fairseq_neurons.probing.probes.gaussian import ClassMoments, check_finite, rows_by_code
from fairseq_neurons.probing.probes.scores import Guesses
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.probing.probes.split import Split

logger = logging.getLogger(__name__)

MAX_NUMBERS = 100_000_000  # training words × neurons, held in memory as float32
_L1_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class LinearFit:
    weights: np.ndarray  # for each neuron, its largest share of one class's absolute weights
    guesses: Guesses


class LinearProbe:
    """Logistic regression on standardised neurons, each class against the rest. It sees the rows through `edit`."""

    def __init__(
        self,
        store: Store,
        moments: ClassMoments,
        split: Split,
        settings: ProbeSettings,
        edit: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        self._store = store
        self._split = split
        self._settings = settings
        self._edit = edit
        self._random = np.random.default_rng(settings.seed)
        self._chosen = _training_words(split, store.width, self._random)
        self._class_shares = moments.words / moments.words.sum()
        self._centre = moments.mean.astype("f4")
        deviation = np.sqrt(moments.variance).astype("f4")
        self._scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        self.trained_on = int(np.count_nonzero(self._chosen))
        self._features = np.empty((self.trained_on, store.width), np.float32)
        filled = 0
        for rows in self._standardised(self._chosen):
            self._features[filled : filled + len(rows)] = rows
            filled += len(rows)

    def fit(self) -> LinearFit:
        return self._fit(self._split.train, self._split.test)

    def fit_control(self, types: np.ndarray) -> LinearFit | None:
        """Each word type gets one random class, drawn as often as the real ones occur. None if all draw the same."""
        drawn = self._random.choice(self._split.classes, types.max() + 1, p=self._class_shares)[types]
        if len(np.unique(drawn[self._chosen])) < 2:
            return None
        return self._fit(drawn, np.where(self._split.test >= 0, drawn, IGNORED))

    def _fit(self, train: np.ndarray, test: np.ndarray) -> LinearFit:
        classifier = _classifier(self._settings).fit(self._features, train[self._chosen])
        held_out = test >= 0
        guessed = np.concatenate([classifier.predict(rows) for rows in self._standardised(held_out)])
        weights = np.abs(classifier.coef_).astype(float)
        shares = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)
        return LinearFit(shares.max(axis=0), Guesses(guessed, test[held_out], self._split.classes))

    def _standardised(self, wanted: np.ndarray) -> Iterator[np.ndarray]:
        for _, rows in rows_by_code(self._store, wanted.astype(np.int8) - 1):
            check_finite(self._store, rows.sum())
            yield ((self._edit(rows) - self._centre) * self._scale).astype("f4", copy=False)


def _training_words(split: Split, width: int, random: np.random.Generator) -> np.ndarray:
    chosen = split.train >= 0
    candidates = np.flatnonzero(chosen)
    limit = MAX_NUMBERS // width
    if len(candidates) > limit:
        logger.warning(
            f"the linear probe holds at most {MAX_NUMBERS:,} numbers, so it learns from a random {limit:,} of the "
            f"{len(candidates):,} training words"
        )
        chosen[random.choice(candidates, len(candidates) - limit, replace=False)] = False
        _, first_of_each_class = np.unique(split.train[candidates], return_index=True)
        chosen[candidates[first_of_each_class]] = True
    return chosen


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
