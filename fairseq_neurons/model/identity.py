"""Facts about a loaded model: which one it is, and what sites it has."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.state import active_edits, state_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint, lines_fingerprint
from fairseq_neurons.runtime.jobs import Parts, resumable
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text


def only_member(models: Sequence[BaseFairseqModel]) -> BaseFairseqModel:
    if len(models) != 1:
        raise InputError(f"an ensemble of {len(models)} models has no one set of neurons: give a single checkpoint")
    return models[0]


def list_sites(model: GeneratorHubInterface) -> dict[str, int]:
    """The number of neurons at each site, from input to output."""
    return {name: site.width for name, site in architecture_of(only_member(model.models)).sites().items()}


def model_fingerprint(model: BaseFairseqModel) -> str:
    """Of the weights rounded to float16, so that it survives a new file name, --fp16, and dropping the optimiser.

    Stored files hold this value: it must stay the same in every release. A model that has been rounded to bfloat16
    keeps the one that it had before.
    """
    state = state_of(model)
    known = {} if state.current.job is None else state.current.job  # between jobs, the user may change the weights
    if "fingerprint" not in known:
        present = _fingerprint_of_weights(model)
        known["fingerprint"] = state.remembered.get(f"before {present}", present)
    return known["fingerprint"]


def _fingerprint_of_weights(model: BaseFairseqModel) -> str:
    weights = architecture_of(model).identifying_weights()
    return fingerprint(weights[name].detach().cpu().half().numpy().tobytes() for name in sorted(weights))


def _convert_remembering(
    model: BaseFairseqModel, convert: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any
) -> Any:
    """Takes the place of `_apply`, through which `.bfloat16()` and `.to()` go. bfloat16 has fewer bits than float16."""
    before = None
    if not model.training and convert(torch.empty(0)).dtype == torch.bfloat16:
        with suppress(InputError):  # an unknown architecture has no fingerprint
            before = model_fingerprint(model)
    converted = nn.Module._apply(model, convert, *args, **kwargs)
    if before is not None:
        state_of(model).remembered[f"before {_fingerprint_of_weights(model)}"] = before
    return converted


BaseFairseqModel._apply = _convert_remembering


def edit_descriptions(model: GeneratorHubInterface) -> list[str]:
    """Of the edits that are active in this thread."""
    return [description for block in active_edits(model) for description in block.descriptions]


def origin_of(
    model: GeneratorHubInterface,
    text: Text | None = None,
    site: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Origin:
    """Of whatever the model computes now, under any active edits."""
    return Origin(
        model=model_fingerprint(only_member(model.models)),
        checkpoint=checkpoint_name(model),
        text=text.fingerprint if text else None,
        text_name=Path(text.name).name if text else None,
        site=site,
        settings={**preprocessing(model), **(settings or {})},
        edits=edit_descriptions(model),
    )


def computation_key(model: GeneratorHubInterface) -> list[Any]:
    """Equal for two runs only if the same batch gives the same result in both.

    It is new every time if the user's own code changes the model's states, since there is no telling what that does.
    """
    member = only_member(model.models)
    hooked = any(module._forward_hooks or module._forward_pre_hooks for module in member.modules())
    repeatable = not hooked and all(block.repeatable for block in active_edits(model))
    source_words = model.src_dict.symbols[:2000]  # it may grow
    return [
        model_fingerprint(member),
        str(next(member.parameters()).dtype),
        edit_descriptions(model),
        None if repeatable else team().map(lambda _: uuid.uuid4().hex, [None]),
        lines_fingerprint([*source_words, *model.tgt_dict.symbols]),
        preprocessing(model),
        languages(model),
        model.cfg.common_eval.post_process,
        model.cfg.dataset.max_tokens,
        model.cfg.dataset.batch_size,
    ]


@contextmanager
def resumable_on(
    model: GeneratorHubInterface, folder: Path | None, job: object, *, lasting: bool = False
) -> Iterator[Parts]:
    """`resumable` for work that a model does. The key holds the model and its active edits besides `job`."""
    with resumable(folder, [computation_key(model), job], lasting=lasting) as parts:
        yield parts
        if parts.resumed or team().size > 1:
            for block in active_edits(model):
                block.count_as_applied()


def checkpoint_name(model: GeneratorHubInterface) -> str | None:
    path = model.cfg.common_eval.path
    return Path(path).name if path else None


def preprocessing(model: GeneratorHubInterface) -> dict[str, str | None]:
    return {kind: getattr(model.cfg[kind], "_name", None) for kind in ("tokenizer", "bpe")}


def languages(model: GeneratorHubInterface) -> tuple[Any, Any]:
    """Source and target; None where the task does not say."""
    settings = getattr(model.task, "args", None) or model.task.cfg
    return getattr(settings, "source_lang", None), getattr(settings, "target_lang", None)
