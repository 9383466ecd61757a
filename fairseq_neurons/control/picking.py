"""Which words a controller picks."""

from collections.abc import Sequence

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.fitting.rules import scores_of
from fairseq_neurons.control.fitting.states import word_states
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import canonical
from fairseq_neurons.text.words import Sentence


def picked_words(model: GeneratorHubInterface, controller: Controller | AnyPath, sentence: str) -> list[int]:
    """The source words at which a controller acts if none are named. With none, it leaves the sentence alone.

    Args:
        model: The model that the controller was made for. Any active edits apply.
        controller: A `Controller`, or its file. One that has no rule picks every word.
        sentence: One source sentence.

    Returns:
        The words' places in `sentence.split()`, from 0.
    """
    edit = Steer(controller)  # type: ignore[arg-type]
    with working(model):
        Operations.for_model(model).of(edit)
        source = as_sentence(model, canonical(sentence), f"the sentence {sentence[:40]!r}")
        return picked_in(model, edit.controller, [source])[0] if sentence.strip() else []


def picked_in(model: GeneratorHubInterface, controller: Controller, sentences: Sequence[Sentence]) -> list[list[int]]:
    rule = controller.rule
    if rule is None:
        return [list(range(len(sentence.spans))) for sentence in sentences]
    site = rule.site or next(iter(controller.edits))
    return [np.flatnonzero(scores_of(rule, own) > 0).tolist() for own in word_states(model, [site], sentences)[site]]


def in_words(sentence: str, picked: Sequence[int]) -> str:
    """Such as "lives (2), works (5)"."""
    words = sentence.split()
    return ", ".join(f"{words[place]} ({place})" for place in picked)
