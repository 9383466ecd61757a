"""Source words' states, each with the value that the word's translation has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.trials import Translated, Trial
from fairseq_neurons.control.fitting.states import TwoSides, word_states


@dataclass(frozen=True, eq=False)
class LabelledWords:
    states: dict[str, np.ndarray]  # by site: words × neurons
    values: np.ndarray  # "" where a word's translation has none

    @classmethod
    def read(
        cls,
        model: GeneratorHubInterface,
        sites: Sequence[str],
        sentences: Sequence[Translated],
        trials: Sequence[Trial],
    ) -> "LabelledWords":
        by_site = word_states(model, list(dict.fromkeys(sites)), [sentence.source for sentence in sentences])
        values = {sentence: np.full(len(sentence.source.spans), "", object) for sentence in sentences}
        for trial in trials:
            if trial.sentence in values:
                values[trial.sentence][list(trial.words)] = trial.mark.value
        return cls({site: np.vstack(own) for site, own in by_site.items()}, np.concatenate(list(values.values())))

    def sides(self, site: str, unwanted: str, wanted: str) -> TwoSides:
        return TwoSides(self.states[site][self.values == unwanted], self.states[site][self.values == wanted])
