"""How a model was loaded. A command that is copied from the page has to load it alike."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages

_SHORT_FLAGS = {"-s": "--source-lang", "-t": "--target-lang"}
Flags = dict[str, str | None]  # by long name; None for one that takes no value


@dataclass(frozen=True)
class Launch:
    data: str
    path: str
    flags: Flags  # the user's, and the languages
    task: str
    task_flags: Flags  # which `load_model` takes from the checkpoint, and fairseq-interactive has to be told

    @classmethod
    def of(cls, model: GeneratorHubInterface, path: str, arguments: Sequence[str]) -> "Launch":
        """`arguments` are DATA and fairseq's flags."""
        source, target = languages(model)
        settings = getattr(model.task, "args", None) or model.task.cfg
        given = list(arguments)
        given.remove(settings.data)
        flags: Flags = {"--source-lang": source, "--target-lang": target} if hasattr(settings, "source_lang") else {}
        task = model.cfg.task._name.removeprefix("neuron_")
        task_flags = {} if task == "translation" else _task_flags(type(model.task), settings)
        return cls(settings.data, path, flags | _parsed(given), task, task_flags)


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
