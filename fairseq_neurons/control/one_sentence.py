"""One sentence under one controller, at a range of strengths."""

import logging
from collections.abc import Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.picking import in_words, picked_in
from fairseq_neurons.interventions.controller import Controller, NeuronSetting
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.model.state import working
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
    Operations.for_model(model).of(Steer(controller))
    with working(model):
        translator = Translator(model, text)
        rows = [["strength", "translation"], ["untouched", *translator.translate()]]
        if words is not None or _picks_any(model, controller, text):
            for strength in strengths or [multiple * controller.strength for multiple in _MULTIPLES]:
                with intervene(model, Steer(controller, words=words, strength=strength)):
                    rows.append([_title(controller, strength), *translator.translate()])
    return Table(repr(controller), rows, labels=2)


def _title(controller: Controller, strength: float) -> str:
    if isinstance(controller.edit, NeuronSetting):
        return f"{strength:g} (α={controller.edit.values(strength)[0]:.3g})"
    return f"{strength:g}"


def _picks_any(model: GeneratorHubInterface, controller: Controller, text: Text) -> bool:
    """And says which."""
    (sentence,) = ParallelText(model, text).sources.values()
    (places,) = picked_in(model, controller, [sentence])
    if places:
        logger.info(f"the controller picks {in_words(sentence.line, places)}")
    else:
        logger.warning(
            f"the controller picks no word of this sentence as {controller.from_value}, so nothing is edited: "
            "name the words with --at-words"
        )
    return bool(places)
