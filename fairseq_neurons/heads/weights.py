"""The attention weights of one sentence."""

from dataclasses import dataclass

from fairseq_neurons.runtime.results import Floats


def looks_across(site: str) -> bool:
    """From the translation to the source."""
    return site.endswith("cross_heads")


@dataclass(frozen=True, eq=False)
class SentenceAttention:
    line: int  # of the text, from 0
    source_tokens: list[str]  # with end-of-sentence and any tags or prefix
    target_tokens: list[str]  # that the decoder has read; having read one, it predicts the next
    weights: dict[str, Floats]  # by site: heads × tokens that look × tokens looked at

    def __post_init__(self) -> None:
        for site, weights in self.weights.items():
            if weights.shape[1:] != tuple(map(len, self.tokens_at(site))):
                raise ValueError(f"the weights of {site} do not fit the tokens")

    @property
    def size(self) -> int:
        return sum(weights.size for weights in self.weights.values())

    def tokens_at(self, site: str) -> tuple[list[str], list[str]]:
        """Those that look, and those that are looked at."""
        looking = self.target_tokens if site.startswith("decoder") else self.source_tokens
        return looking, self.source_tokens if looks_across(site) else looking
