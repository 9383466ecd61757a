"""Facts about a loaded model: which one it is, and what sites it has."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.state import state_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint

_FIXED = "fixed fingerprint"


def only_member(models: Sequence[BaseFairseqModel]) -> BaseFairseqModel:
    if len(models) != 1:
        raise InputError(f"an ensemble of {len(models)} models has no one set of neurons: give a single checkpoint")
    return models[0]


def list_sites(model: GeneratorHubInterface) -> dict[str, int]:
    """Give the number of neurons at each site, from input to output.

    Args:
        model: What `load_model` returned.
    """
    return {name: site.width for name, site in architecture_of(only_member(model.models)).sites().items()}


def model_fingerprint(model: BaseFairseqModel) -> str:
    """Of the weights rounded to float16, so that it survives a new file name, --fp16, and dropping the optimiser.

    Stored files hold this value: it must stay the same in every release. A model that has been rounded to bfloat16
    by `KeepsFingerprint` keeps the one that it had before.
    """
    state = state_of(model)
    if _FIXED in state.remembered:
        return state.remembered[_FIXED]
    known = {} if state.current.job is None else state.current.job  # between jobs, the user may change the weights
    if "fingerprint" not in known:
        present = _fingerprint_of_weights(model)
        known["fingerprint"] = state.remembered.get(f"before {present}", present)
    return known["fingerprint"]


def fix_fingerprint(model: BaseFairseqModel) -> None:
    """For the owner of a model whose weights will never change. They are then not read again for every job."""
    state_of(model).remembered[_FIXED] = model_fingerprint(model)


def _fingerprint_of_weights(model: BaseFairseqModel) -> str:
    weights = architecture_of(model).identifying_weights()
    return fingerprint(weights[name].detach().cpu().half().numpy().tobytes() for name in sorted(weights))


class KeepsFingerprint(nn.Module):
    """A base for our hub interfaces. bfloat16 has fewer bits than float16, so the fingerprint is taken beforehand."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """`.bfloat16()` and `.to()` go through this."""
        before = {}
        if fn(torch.empty(0)).dtype == torch.bfloat16:
            with suppress(InputError):  # an unknown architecture has no fingerprint
                before = {member: model_fingerprint(member) for member in self.get_submodule("models").children()}
        converted = super()._apply(fn, recurse)
        for member, known in before.items():
            state_of(member).remembered[f"before {_fingerprint_of_weights(member)}"] = known
        return converted


def checkpoint_name(model: GeneratorHubInterface) -> str | None:
    path = model.cfg.common_eval.path
    return Path(path).name if path else None


def preprocessing(model: GeneratorHubInterface) -> dict[str, str | None]:
    return {kind: getattr(model.cfg[kind], "_name", None) for kind in ("tokenizer", "bpe")}


def languages(model: GeneratorHubInterface) -> tuple[Any, Any]:
    """Source and target; None where the task does not say."""
    settings = getattr(model.task, "args", None) or model.task.cfg
    return getattr(settings, "source_lang", None), getattr(settings, "target_lang", None)
