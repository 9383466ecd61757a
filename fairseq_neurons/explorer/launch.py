"""How a model was loaded. A command that is copied from the page has to load it alike."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.loading.arguments import without_features
from fairseq_neurons.model.loading.importing.writing import CHECKPOINT

_SHORT_FLAGS = {"-s": "--source-lang", "-t": "--target-lang"}
# fairseq-interactive is given its line in lower case, checks no text, and splits no target.
_ONLY_OURS = ("--lowercase", "--skip-text-checks", "--target-bpe-codes", "--target-sentencepiece-model")
Flags = dict[str, str | None]  # by long name; None for one that takes no value


@dataclass(frozen=True)
class Launch:
    given: list[str]  # a name or a folder alone, or DATA and the checkpoint
    flags: Flags  # the user's, and the languages
    task: str
    task_flags: Flags  # which `load_model` takes from the checkpoint, and fairseq-interactive has to be told
    checkpoint: Path  # for fairseq-interactive
    needs_import: bool  # before that checkpoint is there
    features: Sequence[str] = ()  # the values of --features

    @classmethod
    def of(cls, model: GeneratorHubInterface, path: str | None, arguments: Sequence[str]) -> "Launch":
        """`arguments` are DATA, or without `path` the model's name, and fairseq's flags."""
        settings = getattr(model.task, "args", None) or model.task.cfg
        first = model.given_name if path is None else settings.data
        others, features = without_features(arguments)
        others.remove(first)
        flags = _parsed(others)
        if hasattr(settings, "source_lang"):
            flags = dict.fromkeys(_SHORT_FLAGS.values()) | flags
            flags |= zip(_SHORT_FLAGS.values(), languages(model), strict=True)  # as the dictionaries spell them
        task = model.cfg.task._name.removeprefix("neuron_")
        task_flags = {} if task == "translation" else _task_flags(type(model.task), settings)
        if path is not None:
            return cls([first, path], flags, task, task_flags, Path(path), False, features)
        loaded = Path(model.cfg.common_eval.path)
        needs_import = loaded.parent != Path(first).expanduser()
        checkpoint = Path(f"{loaded.stem}-fairseq", CHECKPOINT) if needs_import else loaded
        return cls([first], flags, task, task_flags, checkpoint, needs_import, features)

    @property
    def data(self) -> str:
        """For fairseq-interactive."""
        return self.given[0] if len(self.given) == 2 else str(self.checkpoint.parent)

    @property
    def stock_flags(self) -> Flags:
        own = {flag: value for flag, value in self.flags.items() if flag not in _ONLY_OURS}
        return {"--path": str(self.checkpoint), **self.task_flags, **own, "--task": f"neuron_{self.task}"}


def _parsed(arguments: Sequence[str]) -> Flags:
    flags: Flags = {}
    name = ""
    for item in arguments:
        if item.startswith("--") or item in _SHORT_FLAGS:
            name, equals, value = _SHORT_FLAGS.get(item, item).partition("=")
            flags[name] = value if equals else None
        else:
            flags[name] = item
    return flags


def _task_flags(task: Any, settings: Any) -> Flags:
    """Those that are not at their defaults. A dictionary among the settings is one that the task derived itself."""
    parser = ArgumentParser(add_help=False)
    task.add_args(parser)
    flags: Flags = {}
    for action in parser._actions:
        value = getattr(settings, action.dest, None)
        if not action.option_strings or value is None or isinstance(value, dict) or str(value) == str(action.default):
            continue
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        if text != action.default:
            flags[action.option_strings[-1]] = None if action.nargs == 0 else text
    return flags
