"""sacreBLEU and chrF with bootstrap intervals, for many translations of one text."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True)
class Score:
    """`_low` and `_high` bound a 95% interval. The change is from the baseline, resampled in pairs."""

    bleu: float
    bleu_low: float
    bleu_high: float
    bleu_change: float
    bleu_change_low: float
    bleu_change_high: float
    chrf: float
    chrf_low: float
    chrf_high: float
    length_ratio: float


@dataclass(frozen=True)
class Resampled:
    """BLEU and chrF: first of the translation as it is, then of each resample."""

    bleu: np.ndarray
    chrf: np.ndarray
    length_ratio: float

    def against(self, baseline: "Resampled") -> Score:
        change = self.bleu - baseline.bleu
        return Score(*_interval(self.bleu), *_interval(change), *_interval(self.chrf), self.length_ratio)


class Scorer:
    """Every translation is resampled with the same draws of sentences, so their differences are paired."""

    def __init__(self, source: Text, reference: Text, *, language: str, tokenizer: str | None, seed: int) -> None:
        self._seed = seed
        # A line that is blank on both sides adds nothing to a score, and must not dilute the resamples.
        self._lines = [line for line, pair in enumerate(zip(source.lines, reference.lines, strict=True)) if any(pair)]
        self.sentences = len(self._lines)
        references = [[reference.lines[line] for line in self._lines]]
        if tokenizer is not None and tokenizer not in BLEU.TOKENIZERS:
            raise InputError(f"sacreBLEU has no tokenizer '{tokenizer}': choose from {', '.join(BLEU.TOKENIZERS)}")
        try:
            bleu = BLEU(tokenize=tokenizer, trg_lang=language, references=references)
        except (ImportError, RuntimeError) as error:  # Japanese and Korean need extra packages, which it names
            raise InputError(f"sacreBLEU: {' '.join(str(error).split())} (or pass --bleu-tokenizer char)") from None
        chrf = CHRF(references=references)
        self._metrics = (bleu, chrf)
        self.signatures = {"bleu": str(bleu.get_signature()), "chrf": str(chrf.get_signature())}
        # Most edits leave most sentences as they were.
        self._statistics = functools.lru_cache(maxsize=4 * self.sentences)(self._sentence_statistics)

    def resample(self, translations: Sequence[str]) -> Resampled:
        by_sentence = [self._statistics(place, translations[line]) for place, line in enumerate(self._lines)]
        statistics = [np.array(rows, dtype=float) for rows in zip(*by_sentence, strict=True)]
        sums = [[rows.sum(axis=0, keepdims=True)] for rows in statistics]
        random = np.random.default_rng(self._seed)
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
            draws = random.integers(self.sentences, size=(_RESAMPLES_AT_ONCE, self.sentences))
            times_drawn = np.array([np.bincount(draw, minlength=self.sentences) for draw in draws], dtype=float)
            for rows, totals in zip(statistics, sums, strict=True):
                totals.append(np.einsum("rs,sk->rk", times_drawn, rows))  # not BLAS, whose threads would fight torch's
        bleu, chrf = (
            [metric._compute_score_from_stats(total) for total in np.vstack(totals).astype(int).tolist()]
            for metric, totals in zip(self._metrics, sums, strict=True)
        )
        return Resampled(np.array([one.score for one in bleu]), np.array([one.score for one in chrf]), bleu[0].ratio)

    def _sentence_statistics(self, place: int, translation: str) -> list[Any]:
        return [
            metric._compute_segment_statistics(metric._preprocess_segment(translation), metric._ref_cache[place])
            for metric in self._metrics
        ]


def _interval(scores: np.ndarray) -> tuple[float, float, float]:
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return float(scores[0]), float(low), float(high)
