"""The keywords of `trace_relevance`, checked against the method and gathered in one object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.relevance.methods import METHODS, method_named
from fairseq_neurons.relevance.settings import STATES, Insides, Options, Propagation
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import canonical


@dataclass(frozen=True)
class Request:
    method: str
    options: Options
    negations: tuple[str, ...] = ()  # besides the built-in ones
    generation: Mapping[str, Any] = field(default_factory=dict)
    progress: bool = False


def options_for(method: str, keywords: Mapping[str, Any]) -> Options:
    """`keywords` are those that only some methods honour. None stands for one that was not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    honoured = method_named(method).keywords
    for name in given:
        if name not in honoured:
            flag = "--neuron-site" if name == "site" else f"--{name.replace('_', '-')}"
            able = " or ".join(other for other in METHODS if name in method_named(other).keywords)
            raise InputError(f"the method {method} has no use for {flag}: leave it out, or use --method {able}")
    words = given.get("output_words")
    insides = Insides(
        states=tuple(chosen_methods(given.get("states", ()), [*STATES, "output", "all"], "state")),
        site=given.get("site", Insides.site),
        neuron=given.get("neuron"),
        output_words=None if words is None else tuple(sorted({*map(int, words)})),
    )
    propagation = Propagation.of(given.get("gate_rule"), given.get("bias_rule"), given.get("epsilon"))
    return Options(propagation, insides, given.get("steps", Options.steps))


def negation_words(words: Sequence[str] | str) -> tuple[str, ...]:
    """From a list, or from one string with commas."""
    listed = words.split(",") if isinstance(words, str) else words
    return tuple(canonical(word).strip() for word in listed if word.strip())
