"""Which of fairseq's tasks and models turn text into text."""

from typing import Any

from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY, FairseqEncoderModel, FairseqLanguageModel
from fairseq.tasks import TASK_REGISTRY, FairseqTask
from fairseq.tasks.denoising import DenoisingTask
from fairseq.tasks.multilingual_translation import MultilingualTranslationTask
from fairseq.tasks.translation import TranslationTask
from fairseq.tasks.translation_multi_simple_epoch import TranslationMultiSimpleEpochTask

from fairseq_neurons.model.inputs.tokens import DATA_SOURCE_TAGS
from fairseq_neurons.model.loading.checkpoint import architecture_name
from fairseq_neurons.runtime.errors import InputError

PREFIX = "neuron_"  # of the twin of a task that takes edits

_TEXT_TO_TEXT = (TranslationTask, MultilingualTranslationTask, TranslationMultiSimpleEpochTask, DenoisingTask)


def translates_text(task: type[FairseqTask]) -> bool:
    """A task of the user's own is taken to, unless it builds on one of fairseq's that does not."""
    if issubclass(task, _TEXT_TO_TEXT):
        return True
    registered = set(TASK_REGISTRY.values())
    return not any(base in registered and base.__module__.startswith("fairseq.") for base in task.__mro__)


def task_name(saved_task: Any) -> str:
    name = getattr(saved_task, "_name", None) or getattr(saved_task, "task", None) or "translation"
    return name.removeprefix(PREFIX)


def not_a_translator(what: str) -> InputError:
    return InputError(f"{what} does not translate text: give a translation model")


def check_translates(saved_task: Any, saved_model: Any, path: str) -> None:
    task = task_name(saved_task)
    if task in TASK_REGISTRY and not translates_text(TASK_REGISTRY[task]):
        raise not_a_translator(f"{path}: its task, {task},")
    architecture = architecture_name(saved_model)
    kind = ARCH_MODEL_REGISTRY.get(architecture) or MODEL_REGISTRY.get(architecture)
    if kind and kind.__module__.startswith("fairseq.") and issubclass(kind, FairseqLanguageModel | FairseqEncoderModel):
        raise not_a_translator(f"{path}: its architecture, {architecture},")


def add_data_source_tags(task: FairseqTask, *saved: Any) -> None:
    """NLLB's branch of fairseq puts these after the language tags, and no released fairseq knows of them."""
    if any(getattr(settings, "add_data_source_prefix_tags", False) for settings in saved):
        for dictionary in (task.source_dictionary, task.target_dictionary):
            for tag in DATA_SOURCE_TAGS:
                if tag not in dictionary:
                    dictionary.add_symbol(tag)
