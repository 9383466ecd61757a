"""The words of the sentence that each controller's rule picks."""

import functools
import json

from fairseq_neurons.control.picking import picked_words
from fairseq_neurons.explorer.edits import editing
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.requests import SentenceRequest

_REMEMBERED = 1024


def picks(explored: ExploredModel, request: SentenceRequest) -> dict[str, list[int]]:
    """By the controller's name; one without a rule is left out. One that is in force reads after the earlier edits."""
    edits = request.edits
    earlier = {json.loads(line).get("controller"): edits[:place] for place, line in enumerate(edits)}
    found = {name: _picked(explored, name, request.text, earlier.get(name, ())) for name in explored.controllers}
    return {name: words for name, words in found.items() if words is not None}


@functools.lru_cache(_REMEMBERED)
def _picked(explored: ExploredModel, name: str, text: str, edits: tuple[str, ...]) -> list[int] | None:
    controller = explored.controller(name).controller
    if controller.rule is None:
        return None
    with editing(explored, edits):
        return picked_words(explored.model, controller, text)
