"""What a control sweep is asked to do, and whether it can be done. All of this is checked before the work starts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control import defaults
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.runtime.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ControlSettings:
    site: str
    methods: Sequence[str]
    neurons: Sequence[int]  # how many to set
    betas: Sequence[float]
    strengths: Sequence[float]
    budget: float | None
    trials: int
    updates: int
    seed: int
    ranking: Ranking | None  # of the neurons to set; without one, their Gaussians rank them

    def check(self, width: int, model: str) -> None:
        """`width` is that of the site, and `model` its fingerprint."""
        if self.ranking is not None:
            self._check_ranking(self.ranking, width, model)
        if in_decoder(self.site):
            raise InputError(f"a controller edits source words, and {self.site} is in the decoder: use another site")
        if not (self.neurons and all(0 < count <= width // 2 for count in self.neurons)):
            raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
        if not (self.betas and self.strengths and all(map(math.isfinite, (*self.betas, *self.strengths)))):
            raise InputError("--betas and --strengths: give finite numbers, such as 1,2,4")
        if self.budget is not None and not 0 <= self.budget <= 1:
            raise InputError(f"the budget cannot be {self.budget}: give a share of the words, such as 0.15")
        if self.trials < defaults.MIN_TRIALS or self.updates < 1 or self.seed < 0:
            raise InputError(f"give --trials from {defaults.MIN_TRIALS}, --updates from 1 and --seed from 0")

    def _check_ranking(self, ranking: Ranking, width: int, model: str) -> None:
        name = f"{ranking.name}.json"
        if "neurons" not in self.methods:
            raise InputError("--ranking chooses the neurons of --method neurons: add that method, or leave it out")
        if ranking.neurons is None or ranking.heads or ranking.sites:
            raise InputError(f"{name} does not rank the neurons of one site: give one such as patching.encoder.json")
        if ranking.origin.model not in (None, model):
            raise InputError(f"{name} ranks the neurons of another model: give a ranking of this checkpoint")
        if ranking.origin.site not in (None, self.site):
            raise InputError(f"{name} ranks the neurons of {ranking.origin.site}: leave out --neuron-site {self.site}")
        if ranking.width not in (None, width) or ranking.neurons.max() >= width:
            raise InputError(f"{name} is not of the {width} neurons of {self.site}: name its --neuron-site")
        if len(ranking) < max(self.neurons, default=0):
            raise InputError(f"{name} lists only {len(ranking)} neurons: give --neurons up to that")

    def recorded(self) -> dict[str, Any]:
        return vars(self) | {"ranking": None if self.ranking is None else self.ranking.name}
