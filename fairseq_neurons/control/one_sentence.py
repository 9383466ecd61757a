"""One sentence under one controller, at a range of strengths."""

import logging
from collections.abc import Sequence

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.fitting import picked_by, word_states
from fairseq_neurons.interventions.controller import Controller, NeuronSetting
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.hook import intervene
from fairseq_neurons.model.batches import tokenise
from fairseq_neurons.model.state import working
from fairseq_neurons.model.translation import Translator
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.text.reading import Text

logger = logging.getLogger(__name__)

_MULTIPLES = (0.25, 0.5, 0.75, 1, 1.5, 2, 4)  # of a controller's own strength


def steer_sentence(
    model: GeneratorHubInterface,
    controller: Controller,
    text: Text,
    words: Sequence[int] | None,
    strengths: Sequence[float] | None,
) -> Table:
    """Without `words`, the controller picks them."""
    with working(model):
        translator = Translator(model, text)
        rows = [["strength", "translation"], ["untouched", *translator.translate()]]
        for strength in strengths or [multiple * controller.strength for multiple in _MULTIPLES]:
            with intervene(model, Steer(controller, words=words, strength=strength)):
                rows.append([_title(controller, strength), *translator.translate()])
        if words is None:
            _say_which_words(model, controller, text)
    return Table(repr(controller), rows, labels=2)


def _title(controller: Controller, strength: float) -> str:
    if isinstance(controller.edit, NeuronSetting):
        return f"{strength:g} (α={controller.edit.values(strength)[0]:.3g})"
    return f"{strength:g}"


def _say_which_words(model: GeneratorHubInterface, controller: Controller, text: Text) -> None:
    if controller.rule is None:  # it edits them all
        return
    ((_, sentence),) = tokenise(model, text)
    (states,) = word_states(model, controller.origin.site or "encoder", [sentence])
    words = sentence.line.split()
    picked = [f"{words[place]} ({place})" for place in np.flatnonzero(picked_by(controller.rule, states))]
    if picked:
        logger.info(f"the controller picks {', '.join(picked)}")
    else:
        logger.warning(
            f"the controller picks no word of this sentence as {controller.from_value}, so nothing is edited: "
            "name the words with --at-words"
        )
