"""Every method of steering, fitted to one set of examples, as candidates for the dev data to choose among."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.fitting import simple
from fairseq_neurons.control.fitting.learning import Course, Teacher
from fairseq_neurons.control.fitting.states import TwoSides
from fairseq_neurons.control.judging.outcomes import Rates
from fairseq_neurons.control.settings import FittingSettings
from fairseq_neurons.interventions.controller import Controller, Edits, NeuronSetting, Shift, WordPicker
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.model.identity import list_sites
from fairseq_neurons.model.provenance import origin_of
from fairseq_neurons.runtime.jobs import Parts

_MULTIPLES = (1, 2, 4)  # of a mean difference, which has no scale of its own
_EPOCHS = 4
_FEWEST_UPDATES = 40
_EXAMPLES_A_RANK = 16
_RANKS = (8, 128)


@dataclass(frozen=True)
class Candidate:
    """One method at one strength."""

    method: str
    draws: Sequence[Edits]  # the sentences take turns among them; only a random edit has more than one
    strength: float
    picker: WordPicker | None = None  # chooses the words, where none are named

    @property
    def sites(self) -> list[str]:
        return list(self.draws[0]) if self.draws else []

    @property
    def setting(self) -> NeuronSetting | None:
        """If it sets neurons."""
        edits = self.draws[0].values() if self.draws else ()
        return next((edit for edit in edits if isinstance(edit, NeuronSetting)), None)

    def steerings(self) -> list[Steering]:
        return [Steering.of(edits, self.strength, self.picker) for edits in self.draws]

    def as_controller(self, model: GeneratorHubInterface, **described: object) -> Controller:
        (site, edit), *later = self.draws[0].items()
        return Controller(
            edit=edit,
            further={name: shift for name, shift in later if isinstance(shift, Shift)},
            strength=self.strength,
            rule=self.picker,
            width=list_sites(model)[site],
            origin=origin_of(model, site=site),
            **described,  # type: ignore[arg-type]
        )


def best(rates: Sequence[Rates], budget: float | None) -> int:
    """Without a budget, the most successes, as in the paper. With one, the most clean successes within it.

    If nothing is within it, the gentlest: its controller is then marked as over its budget.
    """
    places = range(len(rates))
    if budget is None:
        return max(places, key=lambda place: rates[place].success.value)
    within = [place for place in places if rates[place].collateral.value <= budget]
    if not within:
        return min(places, key=lambda place: rates[place].collateral.value)
    return max(within, key=lambda place: (rates[place].clean or rates[place].success).value)


@dataclass
class Fits:
    """What each method has made, before its strength is chosen."""

    settings: FittingSettings
    ranked: tuple[str, NeuronSetting] | None = None  # a site, and all its neurons
    shifts: dict[str, list[Edits]] = field(default_factory=dict)  # by method: its choices
    pilots: dict[str, float] = field(default_factory=dict)

    @property
    def methods(self) -> list[str]:
        """The controller is to hold the last."""
        return [each for each in defaults.METHODS if each in self.shifts or (each == "neurons" and self.ranked)]

    def candidates(self, method: str) -> list[list[Candidate]]:
        """For each of the method's choices, from the weakest to the strongest."""
        strengths: Sequence[float] = _MULTIPLES if method == "mean-difference" else self.settings.strengths
        if method == "neurons" and self.ranked:
            site, ranked = self.ranked
            choices: list[Edits] = [{site: simple.top(ranked, count)} for count in self.settings.neurons]
            strengths = self.settings.betas
        else:
            choices = self.shifts[method]
        return [[Candidate(method, [edits], strength) for strength in strengths] for edits in choices]

    def add_simple(self, read: Callable[[], Mapping[str, TwoSides]], ranking: Ranking | None = None) -> None:
        """`read` gives the states of the sites to choose among. The neurons are those of the last."""
        methods = self.settings.methods
        sides = read() if {"neurons", "mean-difference"} & set(methods) else {}
        if sides and "neurons" in methods:
            site = list(sides)[-1]
            self.ranked = site, simple.ranked_neurons(sides[site], ranking)
        if sides and "mean-difference" in methods:
            self.shifts["mean-difference"] = [{site: simple.mean_difference(own)} for site, own in sides.items()]

    def add_learned(
        self,
        model: GeneratorHubInterface,
        train: Sequence[Example],
        dev: Sequence[Example],
        choices: Sequence[Sequence[str]],
        parts: Parts,
        *,
        progress: bool,
    ) -> None:
        """`dev` chooses the sites, once for both the map and the vector."""
        settings = self.settings
        shuffled = random.Random(settings.seed).sample(train, len(train))
        teacher = Teacher(model, shuffled, dev, parts)
        passes = math.ceil(_EPOCHS * len(train) / defaults.EXAMPLES_AN_UPDATE)
        updates = settings.updates or min(max(passes, _FEWEST_UPDATES), defaults.MOST_UPDATES)
        rank = settings.rank or min(max(len(train) // _EXAMPLES_A_RANK, _RANKS[0]), _RANKS[1])
        for method, own_rank in (("learned", rank), ("vector", 0)):
            if method in settings.methods:
                learned = teacher.learn(Course(choices, own_rank, updates, settings.seed), progress=progress)
                self.shifts[method] = [learned.edits]
                self.pilots |= learned.pilots
                choices = [list(learned.edits)]
