"""A neuron's effect on translations, from its relevance to their words."""

import numpy as np


class Effects:
    """Two figures count alike. The first alone does no better than variance at finding neurons whose erasure hurts,
    and the second alone ranks last the neurons that steer attention, which relevance does not follow."""

    def __init__(self, width: int) -> None:
        self._supplied, self._decided, self.words = np.zeros(width), np.zeros(width), 0

    def add(self, to_logits: np.ndarray, to_log_probabilities: np.ndarray) -> None:
        """Each is output words × neurons."""
        sizes = np.abs(to_logits).sum(axis=1, keepdims=True)
        self._supplied += (to_logits / np.where(sizes > 0, sizes, 1)).sum(axis=0)
        self._decided += np.square(to_log_probabilities.clip(min=0)).sum(axis=0)
        self.words += len(to_logits)

    def scores(self) -> np.ndarray:
        return self._supplied / (self._supplied.std() or 1) + self._decided / (self._decided.std() or 1)
