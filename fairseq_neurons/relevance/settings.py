"""What a user may ask of a method of attribution. The command's help shows it without importing torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.relevance.methods import DEFAULT, METHODS, method_named
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

GATES = ("signal", "half")
BIASES = ("absorb", "conserve")
STATES = ("forward", "backward", "encoder", "context", "decoder")  # besides the output word

MAX_TOKENS = 512  # of a sentence, and of its translation
MAX_SENTENCES = 100_000  # whose matrices are held until the end
MAX_SCORED = 1_000_000  # without matrices

SMALL_EPSILON = 1e-20
LARGE_EPSILON = 0.1

OF_EVERY_METHOD = ("method", "negations")
OF_LRP = ("states", "site", "neuron", "output_words", "gate_rule", "bias_rule", "epsilon")


@dataclass(frozen=True)
class RelevanceSettings(Settings):
    """Each method reads the part that concerns it."""

    method: str = option(DEFAULT, "an option of lrp implies that method", choices=METHODS)
    negations: Sequence[str] = option(
        (), "words that negate, of either language, besides the built-in ones", metavar="WORD,..."
    )

    states: Sequence[str] = option((), "to explain as well", choices=[*STATES, "output", "all"])
    neuron: int | None = option(None, "to explain as well")
    site: str = option(
        "encoder", "of --neuron, the ranking, and any method's edits", flag="--neuron-site", metavar="SITE"
    )
    output_words: Sequence[int] | None = option(
        None, "rank neurons by these words of each translation (default: all)", least=0
    )
    gate_rule: str = option("signal", "all to the signal, or half to the gate", choices=GATES)
    bias_rule: str = option("absorb", "conserve is Ding et al.'s rule", choices=BIASES)
    epsilon: float | None = option(None, "added to denominators (default: by the rules)", least=1e-30)

    steps: int = option(32, "the points of the integral", least=1, most=1000)

    @classmethod
    def of(cls, *, contrast: bool = False, **keywords: Any) -> "RelevanceSettings":
        """None stands for a keyword that was not given. One that the method would ignore is refused."""
        given = {name: value for name, value in keywords.items() if value is not None}
        implied: dict[str, Any] = {"method": "lrp"} if given.keys() & OF_LRP else {}
        settings = cls(**implied | given)
        for name in [*given, "contrast"] if contrast else given:
            if name not in (*OF_EVERY_METHOD, *method_named(settings.method).keywords):
                raise _of_no_use(name, settings.method)
        return settings

    @property
    def rules(self) -> dict[str, Any]:
        """How layer-wise relevance is handed back: the keywords of a `Graph`, which a result also records."""
        # A gate's share is divided by its opening, which is often near zero: a small epsilon gives only noise.
        usual = LARGE_EPSILON if (self.gate_rule, self.bias_rule) == ("half", "absorb") else SMALL_EPSILON
        return {"gates": self.gate_rule, "biases": self.bias_rule, "epsilon": self.epsilon or usual}


def flag_of(keyword: str) -> str:
    return "--neuron-site" if keyword == "site" else f"--{keyword.replace('_', '-')}"


def _of_no_use(keyword: str, method: str) -> InputError:
    able = " or ".join(other for other in METHODS if keyword in method_named(other).keywords)
    return InputError(f"the method {method} has no use for {flag_of(keyword)}: leave it out, or use --method {able}")
