"""Where a controller may act, if the user has not said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.interventions.steering import attention_site
from fairseq_neurons.model.architectures import Architecture, architecture_of, in_decoder, matching_sites
from fairseq_neurons.model.identity import only_member

_MOST_LAYERS = {"encoder": 4, "decoder": 5}  # evenly spaced
_LEFT_OUT = {"encoder": 1 / 4, "decoder": 1 / 6}  # of the first layers; the rule reads the encoder's next one


@dataclass(frozen=True)
class SitePlan:
    """Every list runs from input to output."""

    encoder: list[str]  # early enough for the encoder itself to spread a change to the words that must agree
    decoder: list[str]
    named: list[str]  # by the user; if there are any, no others are edited
    focused: bool  # whether an edit in the decoder can tell which of a sentence's words is meant

    @classmethod
    def of(cls, model: GeneratorHubInterface, named: Sequence[str] | None) -> "SitePlan":
        architecture = architecture_of(only_member(model.models))
        known = architecture.sites()
        wanted = matching_sites(known, named) if named else []
        stacks = [[site for site in _stack(architecture, side) if site in known] for side in ("encoder", "decoder")]
        focused = attention_site(known, "decoder") is not None
        return cls(stacks[0], stacks[1], [site for site in known if site in wanted], focused)

    def to_learn(self, *, by_word: bool) -> list[list[str]]:
        """The choices."""
        if self.named:
            return [self.named]
        decoder = list(dict.fromkeys([*self.decoder, "decoder"])) if self.decoder else []
        choices = [self.encoder, ["encoder"] if by_word and not self.focused else decoder, self.encoder + decoder]
        return [list(choice) for choice in dict.fromkeys(map(tuple, choices)) if choice]

    def simple(self, *, in_the_encoder: bool) -> list[str]:
        """The choices for an edit of one site that is not learned. The paper's edit takes the last."""
        if self.named:
            usable = [site for site in self.named if in_the_encoder or in_decoder(site)]
            return list(dict.fromkeys(usable[:1] + usable[-1:]))
        if in_the_encoder:
            return list(dict.fromkeys([self.encoder[0], "encoder"]))
        return self.decoder[len(self.decoder) // 2 - 1 :][:2]

    def to_read(self, edited: Sequence[str]) -> str:
        """For the rule, which must have picked its words before any is edited."""
        return self.encoder[0] if in_decoder(edited[0]) else edited[0]


def _stack(architecture: Architecture, side: str) -> list[str]:
    """A recurrent or convolutional stack is slow to edit inside, so only its output is."""
    layers = [site for site in architecture.layers(side) if not site.endswith("embeddings")]
    if not architecture.residual_stream or not layers:
        return [side]
    layers = layers[int(len(layers) * _LEFT_OUT[side]) :]
    places = np.linspace(0, len(layers) - 1, min(_MOST_LAYERS[side], len(layers))).round().astype(int)
    return [layers[place] for place in places]
