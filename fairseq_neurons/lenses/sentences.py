"""What the lenses show of one sentence."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One layer's guesses at one token of the translation."""

    tokens: list[str]  # the best first
    probabilities: list[float]
    probability: float  # of the token that does come next
    rank: int  # of that token, from 0

    def __post_init__(self) -> None:
        if not self.tokens or len(self.tokens) != len(self.probabilities):
            raise ValueError("a step needs guesses, each with its probability")


@dataclass(frozen=True)
class LayerGuesses:
    site: str
    steps: list[Step]

    @property
    def best_guesses(self) -> list[str]:
        return [step.tokens[0] for step in self.steps]

    @property
    def best_probabilities(self) -> list[float]:
        return [step.probabilities[0] for step in self.steps]


@dataclass(frozen=True)
class LayerTranslation:
    site: str
    translation: str


@dataclass(frozen=True)
class LensSentence:
    line: int  # of the text, from 0
    source: str
    translation: str  # the target, or else the model's own
    tokens: list[str]  # its pieces and end-of-sentence: one for each step
    logit_lens: list[LayerGuesses]
    decoder_lens: list[LayerTranslation]
    references: list[str] = field(default_factory=list)  # what chrF compares with, if not with `translation`

    def __post_init__(self) -> None:
        if any(len(layer.steps) != len(self.tokens) for layer in self.logit_lens):
            raise ValueError("a layer needs one step for each token")
