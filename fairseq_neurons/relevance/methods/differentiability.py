"""A user's function may hide its effect from gradients. A method that follows those would then miss it in silence."""

from collections.abc import Callable, Sequence

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.interventions.editor import edits_again
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.architectures.graph import linear_part
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.recording import recorded
from fairseq_neurons.model.state import active_edits
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.runtime.errors import InputError

_NUDGE = 0.02  # of the states' size; bfloat16 would round a smaller one away


def check_differentiable(
    decoding: Decoding, pair: ExplainedPair, concerns: Callable[[str], bool] = lambda site: True
) -> None:
    """Refuses an edit whose result moves with this pair's states, although its gradient is zero at all of them."""
    model = decoding.model
    (member,) = model.models
    functions = [block for block in active_edits(model) if not block.repeatable]
    for site in filter(concerns, dict.fromkeys(site for block in functions for site in block.sites)):
        with torch.no_grad(), recorded({site: architecture_of(member).sites()[site]}) as seen:
            decoding.follow(make_batches(model, [(pair.line, pair.source)])[0], [pair.target])
        if _hides_from_gradients(member, site, seen[site]):
            raise InputError(
                f"the edit at {site} passes no gradient, so this method cannot follow it: write the function with "
                "torch's operations and without detach(), or use the method occlusion"
            )


@torch.enable_grad()
def _hides_from_gradients(member: BaseFairseqModel, site: str, states: Tensor) -> bool:
    nudge = _NUDGE * states.abs().mean() * torch.arange(states.size(2)).sin().to(states).expand_as(states)
    with torch.no_grad():
        moved = _through(edits_again(member)[site], states + nudge)
    try:
        edited = _through(edits_again(member)[site], states.requires_grad_())
        predicted = linear_part(edited, states)(nudge)
    except RuntimeError:  # such as .numpy() raises, on a tensor that has a gradient
        return True
    touched = (edited != states).any(dim=2) | (moved != states + nudge).any(dim=2)
    return bool((moved != edited)[touched].any() and not predicted[touched].any())


def _through(edits: Sequence[Callable[[Tensor], Tensor]], states: Tensor) -> Tensor:
    for edit in edits:
        states = edit(states)
    return states
