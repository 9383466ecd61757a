"""How each bundled model is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.demo import BUNDLE, TRANSFORMER
from fairseq_neurons.model.loading import load_from_arguments

WIDE = BUNDLE.with_name("en-es-wide")
UNKNOWN_PENALTY = 100
_WORDS = ("--unkpen", str(UNKNOWN_PENALTY))  # the LSTMs write whole words, and this keeps <unk> out of them
_SUBWORDS = ("--bpe", "subword_nmt", "--bpe-codes", str(TRANSFORMER / "bpecodes"))


@dataclass(frozen=True)
class Bundled:
    title: str
    checkpoint: Path
    flags: Sequence[str]

    def arguments(self, more: Sequence[str]) -> list[str]:
        """DATA and fairseq's flags."""
        return [str(self.checkpoint.parent), "--tokenizer", "moses", *self.flags, *more]

    def load(self, more: Sequence[str]) -> GeneratorHubInterface:
        return load_from_arguments([*self.arguments(more), f"--path={self.checkpoint}"])


MODELS = {
    "lstm1": Bundled("LSTM 1", BUNDLE / "model1.pt", _WORDS),
    "lstm2": Bundled("LSTM 2", BUNDLE / "model2.pt", _WORDS),
    "lstm3": Bundled("LSTM 3", BUNDLE / "model3.pt", _WORDS),
    "transformer": Bundled("Transformer", TRANSFORMER / "model1.pt", _SUBWORDS),
}
# These know too few Spanish words for a visitor's own sentences, so the explorer leaves them out.
WIDE_MODELS = {
    "wide1": Bundled("Wide LSTM 1", WIDE / "model1.pt", _WORDS),
    "wide2": Bundled("Wide LSTM 2", WIDE / "model2.pt", _WORDS),
}
