"""The page's stack of edits. Each is a line of an edits file, in which a controller goes by its name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edit_lines import LineReader
from fairseq_neurons.interventions.edits import ByNeuron, Edit, Steer
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.runtime.errors import InputError

_LARGEST = 1e9  # of a value or a strength; much more, and a layer's norm overflows


def read_edits(explored: ExploredModel, lines: Sequence[str]) -> list[Edit]:
    reader = LineReader(partial(_known, explored))
    edits = [reader.read(line, f"Edit {number}") for number, line in enumerate(lines, 1)]
    for edit in edits:
        if any(abs(size) > _LARGEST for size in _sizes(edit)):
            raise edit.error(f"the value is too large: keep it within ±{_LARGEST:,.0f}")
    return edits


@contextmanager
def editing(explored: ExploredModel, lines: Sequence[str]) -> Iterator[list[int]]:
    """An edit that is never applied is no error here. Afterwards, the list holds the places of such edits."""
    idle: list[int] = []
    if not lines:
        yield idle
        return
    edits = read_edits(explored, lines)
    try:
        with intervene(explored.model, edits) as intervention:
            yield idle
            idle += sorted({edits.index(each.edit) for editor in intervention.editors for each in editor.unapplied})
    except InputError:
        if not idle:
            raise


def _known(explored: ExploredModel, holding: type, name: str) -> Controller:
    """No request leads to the disk."""
    if holding is not Controller:
        raise InputError("the explorer reads no file for an edit: remove that edit")
    return explored.controller(name).controller


def _sizes(edit: Edit) -> list[float]:
    if isinstance(edit, Steer):
        return [edit.strength or 0]
    return list(edit.values.values()) if isinstance(edit, ByNeuron) else []
