"""An elastic-net linear probe (Dalvi et al. 2019) with a control task (Hewitt and Liang 2019), on scikit-learn."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.gaussian import ClassMoments, check_finite, rows_by_code
from fairseq_neurons.probing.scores import Tally
from fairseq_neurons.probing.split import Split

logger = logging.getLogger(__name__)

MAX_NUMBERS = 100_000_000  # training words × neurons, held in memory as float32
DEFAULT_PENALTY = 1e-3
_L1_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class LinearProbe:
    weights: np.ndarray  # for each neuron, its largest share of one class's absolute weights
    tally: Tally
    control: Tally | None
    trained_on: int


def fit_linear(
    store: Store,
    moments: ClassMoments,
    split: Split,
    types: np.ndarray | None,
    positive: int | None,
    *,
    penalty: float,
    equal_priors: bool,
    seed: int,
) -> LinearProbe:
    """Logistic regression on standardised neurons, each class against the rest."""
    random = np.random.default_rng(seed)
    chosen = _training_words(split, store.width, random)
    centre, deviation = moments.mean.astype("f4"), np.sqrt(moments.variance).astype("f4")
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
    features, filled = np.empty((np.count_nonzero(chosen), store.width), np.float32), 0
    for _, rows in rows_by_code(store, chosen.astype(np.int8) - 1):
        features[filled : filled + len(rows)] = (rows - centre) * scale
        filled += len(rows)

    def fit_and_score(train: np.ndarray, test: np.ndarray) -> tuple[Any, Tally]:
        classifier = _classifier(penalty, equal_priors, seed).fit(features, train[chosen])
        right = np.zeros((split.classes, 1), np.int64)
        for code, rows in rows_by_code(store, test):
            check_finite(store, rows.sum())
            right[code] += np.count_nonzero(classifier.predict(((rows - centre) * scale).astype("f4")) == code)
        return classifier, Tally(right, split.counts(test), positive)

    classifier, tally = fit_and_score(split.train, split.test)
    control = None
    if types is not None:  # each word type gets one random class, drawn as often as the real ones occur
        drawn = random.choice(split.classes, types.max() + 1, p=moments.words / moments.words.sum())[types]
        if len(np.unique(drawn[chosen])) > 1:
            control = fit_and_score(drawn, np.where(split.test >= 0, drawn, -1))[1]
    weights = np.abs(classifier.coef_).astype(float)
    shares = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)
    return LinearProbe(shares.max(axis=0), tally, control, filled)


def _training_words(split: Split, width: int, random: np.random.Generator) -> np.ndarray:
    chosen, limit = split.train >= 0, MAX_NUMBERS // width
    candidates = np.flatnonzero(chosen)
    if len(candidates) > limit:
        logger.warning(
            f"the linear probe holds at most {MAX_NUMBERS:,} numbers, so it learns from a random {limit:,} of the "
            f"{len(candidates):,} training words"
        )
        chosen[random.choice(candidates, len(candidates) - limit, replace=False)] = False
        chosen[candidates[np.unique(split.train[candidates], return_index=True)[1]]] = True  # keeps every class
    return chosen


def _classifier(penalty: float, equal_priors: bool, seed: int) -> Any:
    from sklearn.linear_model import SGDClassifier  # takes a second, which the other probes need not pay

    return SGDClassifier(
        loss="log_loss",
        penalty="elasticnet",
        alpha=penalty,
        l1_ratio=_L1_SHARE,
        learning_rate="adaptive",
        eta0=0.01,
        n_iter_no_change=2,
        class_weight="balanced" if equal_priors else None,
        random_state=seed % 2**32,
    )
