"""`intervene`: edit a model's states for the length of a `with` block."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from torch import nn

from fairseq_neurons.interventions.editor import Editor
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.model.running.tracing import tracing_words
from fairseq_neurons.runtime.errors import InputError


@contextmanager
def intervene(
    model: GeneratorHubInterface | BaseFairseqModel | Sequence[BaseFairseqModel],
    edits: Edit | Iterable[Edit],
    *,
    languages: str | None = None,
) -> Iterator["Intervention"]:
    """Apply edits to everything that the model computes inside the block, in this thread. Blocks can be nested.

    Args:
        model: What `load_model` returned. Or a bare fairseq model or a list of them, which see only tokens: a word is
            then a token with its subword pieces joined, and there are no lines.
        edits: One, or several. Those at one site apply in order.
        languages: Such as "en-fr", for a bare model, which does not know its own.

    Raises:
        InputError: On leaving, if an edit was never applied: the model did not run, or no sentence had its line or its
            words.
    """
    hub = isinstance(model, GeneratorHubInterface)
    members = model.models if hub else model if isinstance(model, Sequence | nn.ModuleList) else [model]  # type: ignore[union-attr]
    known = partial(reading_settings, model) if hub else partial(dict, languages=languages)
    intervention = Intervention(list(members), list(edits) if isinstance(edits, Iterable) else [edits], known)
    with ExitStack() as undo:
        for editor in intervention.editors:
            undo.enter_context(editor.attached())
        if hub:
            undo.enter_context(tracing_words(model))
        yield intervention
    intervention.check_applied()


class Intervention:
    def __init__(
        self, members: list[BaseFairseqModel], edits: list[Edit], known: Callable[[], dict[str, Any]] = dict
    ) -> None:
        by_member: dict[int, list[Edit]] = defaultdict(list)
        for edit in edits:
            by_member[_member_of(edit, len(members))].append(edit)
        self.editors = [
            Editor(Operations(members[number], known), own) for number, own in (by_member or {0: []}).items()
        ]

    @property
    def batches(self) -> int:
        """How many have passed through every edited member."""
        return min(editor.batches for editor in self.editors)

    def check_applied(self) -> None:
        for editor in self.editors:
            for operation in editor.unapplied:
                edit = operation.edit
                places = {"words": edit.words, "pieces": edit.pieces, "lines": edit.lines}
                if not editor.batches or all(found is None for found in places.values()):
                    part = "decoder" if editor.batches else "model"
                    raise edit.error(f"the edit was never applied: run the {part} inside the `with intervene` block")
                at = " of ".join(f"{name} {list(found[:9])}" for name, found in places.items() if found is not None)
                text = "translation" if in_decoder(operation.site) else "sentence"
                raise edit.error(f"the edit at {at} was never applied: no {text} has them (they count from 0)")


def _member_of(edit: Edit, members: int) -> int:
    if not isinstance(edit, Edit):
        raise InputError(f"an edit is an Erase, a SetNeurons or the like, not {type(edit).__name__}")
    if edit.member is None and members > 1:
        raise edit.error(
            f"an ensemble of {members} models has no one set of neurons: "
            f'name the edit\'s member, from 0 to {members - 1} (--neuron-member, or "member" in an edit)'
        )
    if (edit.member or 0) >= members:
        raise edit.error(f"there is no member {edit.member} among {members} loaded: members count from 0")
    return edit.member or 0
