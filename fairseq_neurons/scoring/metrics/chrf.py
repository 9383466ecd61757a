"""sacreBLEU's chrF. It offers no statistics of single sentences, so they are counted here, from its own n-grams."""

import functools
from collections import Counter

import numpy as np
from sacrebleu.metrics import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams

from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs
from fairseq_neurons.scoring.metrics.bleu import signature_of


class ChrF(Metric):
    name = "chrf"
    title = "chrF"

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self._lines = material.scored_lines(self.title)
        self.signature = signature_of(CHRF(), material, self._lines)
        self._of_sentence = functools.lru_cache(maxsize=4 * len(self._lines))(self._count)

    def statistics(self, outputs: Outputs) -> np.ndarray:
        """Sentences × orders × the n-grams of the translation, of the reference, and of both."""
        translations = outputs.translations
        return np.array([self._of_sentence(line, translations[line]) for line in self._lines])

    def score(self, sums: np.ndarray) -> np.ndarray:
        ours, theirs, shared = np.moveaxis(sums, 2, 0)
        orders = ((ours > 0) & (theirs > 0)).sum(axis=1).clip(min=1)
        precision = (shared / ours.clip(min=1)).sum(axis=1) / orders
        recall = (shared / theirs.clip(min=1)).sum(axis=1) / orders
        weight = CHRF.BETA**2
        return 100 * (1 + weight) * precision * recall / (weight * precision + recall).clip(min=1e-300)

    def _count(self, line: int, translation: str) -> np.ndarray:
        """Against the reference that scores best."""
        ngrams = extract_all_char_ngrams(translation, CHRF.CHAR_ORDER)
        by_reference = []
        for reference in self.material.references_of(line):
            orders = zip(ngrams, extract_all_char_ngrams(reference, CHRF.CHAR_ORDER), strict=True)
            by_reference.append([_matches(ours, theirs) for ours, theirs in orders])
        counts = np.array(by_reference, dtype=float)
        return counts[self.score(counts).argmax() if len(counts) > 1 else 0]


def _matches(ours: Counter[str], theirs: Counter[str]) -> tuple[int, int, int]:
    """An order that the reference is too short for does not count against the translation."""
    return ours.total() if theirs else 0, theirs.total(), (ours & theirs).total()
