"""From the page's stack of edits to the package's own."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from fairseq_neurons.explorer.requests import SetStep, SteerStep, Step
from fairseq_neurons.explorer.subjects import Subject
from fairseq_neurons.interventions.edits import Edit, Erase, EraseHeads, SetNeurons, Steer
from fairseq_neurons.interventions.intervention import intervene


def editing(subject: Subject, steps: Sequence[Step]) -> AbstractContextManager[object]:
    check_steps(subject, steps)
    edits = [_as_edit(subject, step, f"Edit {number}") for number, step in enumerate(steps, 1)]
    return intervene(subject.model, edits) if edits else nullcontext()


def check_steps(subject: Subject, steps: Sequence[Step]) -> None:
    for step in steps:
        if isinstance(step, SteerStep):
            subject.controller(step.controller)
        else:
            subject.check_unit(step.site, step.op == "erase_heads", step.unit)


def _as_edit(subject: Subject, step: Step, label: str) -> Edit:
    if isinstance(step, SteerStep):
        return Steer(subject.controller(step.controller).controller, strength=step.value, words=step.words, label=label)
    if isinstance(step, SetStep):
        return SetNeurons({step.unit: step.value}, site=step.site, words=step.words, label=label)
    kind = EraseHeads if step.op == "erase_heads" else Erase
    return kind([step.unit], site=step.site, words=step.words, label=label)
