"""Each layer's figures over a whole text, with intervals from resampling its sentences."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import CHRF

from fairseq_neurons.lenses.scores import LensScore
from fairseq_neurons.lenses.sentences import LensSentence
from fairseq_neurons.runtime.intervals import bootstrap

_Ratio = tuple[float, float]  # one sentence's numerator and denominator


def summarise(sentences: Sequence[LensSentence], seed: int) -> list[LensScore]:
    ratios: dict[tuple[str, str], list[_Ratio]] = {}
    chrf = CHRF()
    for sentence in sentences:
        for key, ratio in (_of_decoder_lens(sentence, chrf) | _of_logit_lens(sentence)).items():
            ratios.setdefault(key, []).append(ratio)
    return [_score(site, measure, np.array(each), seed) for (site, measure), each in ratios.items()]


def _of_decoder_lens(sentence: LensSentence, chrf: CHRF) -> dict[tuple[str, str], _Ratio]:
    ratios: dict[tuple[str, str], _Ratio] = {}
    references = sentence.references or [sentence.translation]
    for layer in sentence.decoder_lens:
        ratios[layer.site, "same"] = 100 * (layer.translation == sentence.decoder_lens[-1].translation), 1
        ratios[layer.site, "chrf"] = chrf.sentence_score(layer.translation, references).score, 1
    return ratios


def _of_logit_lens(sentence: LensSentence) -> dict[tuple[str, str], _Ratio]:
    ratios: dict[tuple[str, str], _Ratio] = {}
    count = len(sentence.tokens)
    for layer in sentence.logit_lens:
        guesses = layer.best_guesses
        same = sum(map(str.__eq__, guesses, sentence.logit_lens[-1].best_guesses))
        copied = sum(map(str.__eq__, guesses[1:], sentence.tokens))
        ratios[layer.site, "same"] = 100 * same, count
        ratios[layer.site, "right"] = 100 * sum(step.rank == 0 for step in layer.steps), count
        ratios[layer.site, "copied"] = 100 * copied, count
    return ratios


def _score(site: str, measure: str, ratios: np.ndarray, seed: int) -> LensScore:
    if len(ratios) == 1:
        return LensScore(site, measure, float(ratios[0, 0] / ratios[0, 1]))
    interval = bootstrap(ratios, lambda sums: sums[:, 0] / sums[:, 1], seed)
    return LensScore(site, measure, interval.value, interval.low, interval.high)
