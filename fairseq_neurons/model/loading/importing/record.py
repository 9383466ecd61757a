"""What an imported checkpoint remembers besides its weights: its pieces, its tags and its languages.

It is kept in the state of the task, which fairseq saves with every checkpoint, so it outlives fine-tuning.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fairseq_neurons.model.inputs.imported_codes import ImportedCodes, SavedCodes
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code

FORMAT = 1
IMPORTED = "imported"  # the record's key in the task's state
SOURCE_PREFIX = "source_prefix"  # and that of the --source-prefix that a model was trained with
JOINT_DICTIONARY = "dict.txt"
NEVER = -1e4  # the logit of a symbol that only fairseq has. Label smoothing needs it finite, also in float16.

_LANGUAGES_LISTED = 12


class Tagging(BaseModel):
    """The symbols around a sentence. In each, {source} and {target} stand for the model's names of the languages."""

    model_config = ConfigDict(frozen=True)

    before_source: list[str] = []
    after_source: list[str] = []  # after its end-of-sentence
    decoder_start: str = "</s>"
    before_target: list[str] = []


class Imported(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    name: str  # on the hub, or of the folder
    settings: dict[str, Any]  # fairseq's, of the architecture
    codes: SavedCodes
    target_codes: SavedCodes | None = None
    sources: list[str] = []  # the languages; none if the model does not say
    targets: list[str] = []
    prompts: dict[str, str] = {}  # text that goes before a source, by "SOURCE-TARGET" or by "TARGET"
    tagging: Tagging = Tagging()
    tags: list[str] = []  # all its symbols that are no text

    @classmethod
    def of(cls, task_state: Mapping[str, Any] | None) -> "Imported | None":
        if not task_state or IMPORTED not in task_state:
            return None
        try:
            return cls.model_validate(task_state[IMPORTED])
        except ValidationError:
            raise InputError(
                "this checkpoint was imported by a later release, or is damaged: upgrade fairseq-neurons, "
                "or import it again"
            ) from None

    def build_codes(self) -> ImportedCodes:
        codes = self.codes.build(self.tags)
        if self.target_codes is not None:
            codes.target = self.target_codes.build(self.tags)
        return codes

    def check_reads_raw_text(self, tokenizer: str | None = None, bpe: str | None = None) -> None:
        for flag, given in {"--tokenizer": tokenizer, "--bpe": bpe}.items():
            if given:
                raise InputError(f"{self.name} reads raw text, and remembers its own pieces: leave out {flag}")

    def direction(self, source: str | None, target: str | None, *, own_prefix: bool) -> tuple[str, str]:
        """The model's own names for -s and -t. With a prefix of the user's own, a prompted model takes any language."""
        free = own_prefix and bool(self.prompts)
        return (
            self._language(source, [] if free else self.sources, "source"),
            self._language(target, [] if free else self.targets, "target"),
        )

    def prompt(self, source: str, target: str) -> str:
        prompt = self.prompts.get(f"{source}-{target}", self.prompts.get(target))
        if prompt is None and self.prompts:
            raise InputError(f"{self.name} translates {_listed(list(self.prompts))}: choose one with -s and -t")
        return prompt or ""

    def _language(self, given: str | None, known: Sequence[str], side: str) -> str:
        if not known:
            return given or side
        fitting = list(known) if given is None else _named(given, known)
        if len(fitting) == 1:
            return fitting[0]
        flag = f"-{side[0]}"
        if given is None:
            raise InputError(f"{self.name} has several {side} languages: give {flag} with one of {_listed(known)}")
        if fitting:
            raise InputError(f"{self.name} has several kinds of '{given}': give {flag} with one of {_listed(fitting)}")
        alike = sorted(known, key=lambda name: name[:1].casefold() != given[:1].casefold())
        own = ", or give a prompt of your own with --source-prefix" if self.prompts else ""
        raise InputError(f"{self.name} has no {side} language '{given}': choose {flag} from {_listed(alike)}{own}")


def check_task_is_twin(task: Any) -> None:
    """A stock task would run an imported model without its pieces, its prompt or the start of its decoder."""
    if hasattr(task, "state_dict") and IMPORTED in task.state_dict() and not hasattr(task, IMPORTED):
        raise InputError("this model was imported, and only our task knows its pieces: add --task neuron_translation")


def _named(given: str, known: Sequence[str]) -> list[str]:
    """By the model's own spelling, or else by any code for the language: de for deu_Latn."""
    exact = [name for name in known if name.casefold() == given.casefold()]
    code = language_code(given)
    return exact or [name for name in known if code and language_code(name) == code and _same_script(given, name)]


def _same_script(given: str, name: str) -> bool:
    scripts = [{part for part in each.lower().replace("-", "_").split("_") if len(part) == 4} for each in (given, name)]
    return not all(scripts) or scripts[0] == scripts[1]


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _LANGUAGES_LISTED
    return ", ".join(names[:_LANGUAGES_LISTED]) + (f" and {more} more" if more > 0 else "")
