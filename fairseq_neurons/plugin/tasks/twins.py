"""Every task gets a twin, `neuron_<task>`, which takes the same flags and ours."""

import dataclasses
from argparse import ArgumentParser
from typing import Any

from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.tasks import TASK_DATACLASS_REGISTRY, TASK_REGISTRY, FairseqTask, register_task

from fairseq_neurons.compat.user_dirs import after_each_user_dir
from fairseq_neurons.model.loading.kinds import PREFIX, not_a_translator, translates_text
from fairseq_neurons.plugin.tasks.edit_flags import EditFlags
from fairseq_neurons.plugin.tasks.editing import Editing


def register_twins_from_now_on() -> None:
    """A user dir may register its tasks after importing us. fairseq asks for it once more before it parses flags."""
    after_each_user_dir(_register_twins)
    _register_twins()


def _register_twins() -> None:
    for name, stock in list(TASK_REGISTRY.items()):
        if name.startswith(PREFIX) or PREFIX + name in TASK_REGISTRY or issubclass(stock, Editing):
            continue
        if not translates_text(stock):
            register_task(PREFIX + name)(_refusing_twin(name, stock))
        elif name in TASK_DATACLASS_REGISTRY:
            settings = dataclasses.dataclass(_subclass(TASK_DATACLASS_REGISTRY[name], EditFlags))
            register_task(PREFIX + name, dataclass=settings)(_subclass(stock, Editing))
        else:
            register_task(PREFIX + name)(_twin_with_argparse_flags(stock))


def _subclass(stock: type, ours: type, **members: Any) -> Any:
    """It is also put in this module, where pickle will look for it."""
    name = f"Neuron{stock.__name__}"
    globals()[name] = type(name, (ours, stock), {"__module__": __name__, **members})
    return globals()[name]


def _twin_with_argparse_flags(stock: type[FairseqTask]) -> type[FairseqTask]:
    def add_args(parser: ArgumentParser) -> None:
        stock.add_args(parser)
        gen_parser_from_dataclass(parser, EditFlags())

    return _subclass(stock, Editing, add_args=staticmethod(add_args))


def _refusing_twin(name: str, stock: type[FairseqTask]) -> type[FairseqTask]:
    def add_args(parser: ArgumentParser) -> None:
        raise not_a_translator(f"the task {name}")

    return type(f"Neuron{stock.__name__}", (FairseqTask,), {"add_args": staticmethod(add_args)})
