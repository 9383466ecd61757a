"""How many translations are in the wrong language."""

import functools
from collections import Counter

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs
from fairseq_neurons.text.identifying import is_identifiable, language_of_sentence
from fairseq_neurons.text.languages import language_code

UNIDENTIFIED = "unidentified"


class OffTarget(Metric):
    """A translation in no language at all, such as an empty one, is not off target. `extras` counts those apart."""

    name = "off_target"
    title = "off-target translations (%)"
    compares_translations = False
    needs_references = False

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self._lines = material.translated_lines("off-target")
        language = language_code(material.language)
        if language is None or not is_identifiable(language):
            raise InputError(
                f"off-target cannot identify the target language '{material.language}': give -t by its usual code, "
                "such as de, or if CLD2 does not know the language, score by a function of your own"
            )
        self._language = language
        identify = functools.partial(language_of_sentence, expected=language)
        self._language_of = functools.lru_cache(maxsize=4 * len(self._lines))(identify)

    def statistics(self, outputs: Outputs) -> np.ndarray:
        return np.array([[found not in (self._language, None), 1] for found in self._languages(outputs)], dtype=float)

    def score(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[:, 0] / sums[:, 1]

    def extras(self, outputs: Outputs) -> dict[str, float]:
        """The percentage of each wrong language, such as off_target.de, the commonest first."""
        counts = Counter(found or UNIDENTIFIED for found in self._languages(outputs) if found != self._language)
        return {f"{self.name}.{language}": 100 * count / len(self._lines) for language, count in counts.most_common()}

    def _languages(self, outputs: Outputs) -> list[str | None]:
        return [self._language_of(outputs.translations[line]) for line in self._lines]
