"""sacreBLEU's BLEU."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import Interval, resampled_sums
from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs
from fairseq_neurons.text.languages import is_chinese, language_code
from fairseq_neurons.text.reading import Text

_ORDERS = 4


class Bleu(Metric):
    name = "bleu"
    title = "BLEU"

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self._lines = material.scored_lines(self.title)
        self._bleu = _sacrebleu(material)
        self.signature = signature_of(self._bleu, material, self._lines)
        # Most edits leave most sentences as they were.
        self._of_sentence = functools.lru_cache(maxsize=4 * len(self._lines))(self._count)

    def statistics(self, outputs: Outputs) -> np.ndarray:
        return self.statistics_of(outputs.translations)

    def statistics_of(self, translations: Sequence[str]) -> np.ndarray:
        return np.array([self._of_sentence(line, translations[line]) for line in self._lines], dtype=float)

    def score(self, sums: np.ndarray) -> np.ndarray:
        scores = []
        for length, reference_length, *counts in sums.astype(int).tolist():
            matched = counts[:_ORDERS]
            total = counts[_ORDERS:]
            scores.append(BLEU.compute_bleu(matched, total, length, reference_length, smooth_method="exp").score)
        return np.array(scores)

    def extras(self, outputs: Outputs) -> dict[str, float]:
        length, reference_length = self.statistics(outputs)[:, :2].sum(axis=0).tolist()
        return {"length_ratio": length / reference_length if reference_length else 0.0}

    def _count(self, line: int, translation: str) -> list[int]:
        found = self._bleu.corpus_score([translation], [[each] for each in self.material.references_of(line)])
        return [found.sys_len, found.ref_len, *found.counts, *found.totals]


def signature_of(metric: Any, material: Material, lines: Sequence[int]) -> str:
    """sacreBLEU learns the number of references by scoring, so it is shown one line for each number that occurs."""
    counts = sorted({len(material.references_of(line)) for line in lines})
    references = [["a" if number < count else None for count in counts] for number in range(counts[-1])]
    metric.corpus_score(["a"] * len(counts), references)
    return str(metric.get_signature())


def bleu_interval(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str | None, seed: int
) -> Interval:
    """`references` are streams, as for sacreBLEU: each has a line for each hypothesis."""
    streams = [Text("a reference", tuple(stream)) for stream in references]
    bleu = Bleu(Material(Text("the source", ("-",) * len(hypotheses)), streams, language=language))
    return Interval.of_resamples(bleu.score(resampled_sums(bleu.statistics_of(hypotheses), seed)))


def _sacrebleu(material: Material) -> BLEU:
    tokenizer = material.bleu_tokenizer
    if tokenizer is not None and tokenizer not in BLEU.TOKENIZERS:
        raise InputError(f"sacreBLEU has no tokenizer '{tokenizer}': choose from {', '.join(BLEU.TOKENIZERS)}")
    language = "zh" if is_chinese(material.language) else language_code(material.language)
    try:
        return BLEU(tokenize=tokenizer, trg_lang=language or "")
    except (ImportError, RuntimeError) as error:  # Japanese and Korean need extra packages, which it names
        raise InputError(f"sacreBLEU: {' '.join(str(error).split())} (or pass --bleu-tokenizer char)") from None
