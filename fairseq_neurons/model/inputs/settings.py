"""What the user has said about the text beyond fairseq's own flags. It stays with the model, as --bpe does."""

from argparse import ArgumentParser
from dataclasses import asdict, dataclass

from fairseq.hub_utils import GeneratorHubInterface


@dataclass(frozen=True)
class TextSettings:
    lowercase: bool = False  # sources, targets and references are put in lower case
    skip_text_checks: bool = False  # go on with a text that does not seem to fit

    def recorded(self) -> dict[str, bool]:
        """For a result's origin: those that are set."""
        return {name: value for name, value in asdict(self).items() if value}


def add_text_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--lowercase", action="store_true")
    parser.add_argument("--skip-text-checks", action="store_true")


def text_settings(model: GeneratorHubInterface) -> TextSettings:
    """A model from fairseq's `from_pretrained` has none of its own."""
    return getattr(model, "text_settings", TextSettings())
