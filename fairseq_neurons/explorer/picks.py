"""The words of the sentence that each controller's rule picks."""

import functools

from fairseq_neurons.control.picking import picked_words
from fairseq_neurons.explorer.edits import editing, read_edits
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.requests import SentenceRequest
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import site_of

_REMEMBERED = 1024


def picks(explored: ExploredModel, request: SentenceRequest) -> dict[str, list[int]]:
    """By the controller's name; one without a rule is left out."""
    found = {}
    for name, file in explored.controllers.items():
        if file.controller.rule is not None:
            found[name] = _picked(explored, name, request.text, _seen_by(explored, name, request.edits))
    return found


def _seen_by(explored: ExploredModel, name: str, lines: tuple[str, ...]) -> tuple[str, ...]:
    """The edits that act before a controller's rule reads. One that is not in force is shown on the untouched model."""
    controller = explored.controller(name).controller
    edits = read_edits(explored, lines)
    own = [place for place, edit in enumerate(edits) if isinstance(edit, Steer) and edit.controller is controller]
    if not own:
        return ()
    depth = {site: number for number, site in enumerate(explored.sites)}
    turns = [(depth.get(site_of(edit), 0), place) for place, edit in enumerate(edits)]
    return tuple(line for line, turn in zip(lines, turns, strict=True) if turn < turns[own[0]])


@functools.lru_cache(_REMEMBERED)
def _picked(explored: ExploredModel, name: str, text: str, edits: tuple[str, ...]) -> list[int]:
    with editing(explored, edits):
        return picked_words(explored.model, explored.controller(name).controller, text)
