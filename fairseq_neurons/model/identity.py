"""Facts about a loaded model: which one it is, and what sites it has."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.wrapping import is_patched
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint, lines_fingerprint
from fairseq_neurons.runtime.team import team


def only_member(models: Sequence[BaseFairseqModel]) -> BaseFairseqModel:
    if len(models) != 1:
        raise InputError(f"an ensemble of {len(models)} models has no one set of neurons: give a single checkpoint")
    return models[0]


def list_sites(model: GeneratorHubInterface) -> dict[str, int]:
    """The number of neurons at each site, from input to output."""
    return {name: site.width for name, site in architecture_of(only_member(model.models)).sites().items()}


def model_fingerprint(model: BaseFairseqModel) -> str:
    """Of the weights rounded to float16, so that it survives a new file name, --fp16, and dropping the optimiser.

    Stored files hold this value: it must stay the same in every release.
    """
    weights = architecture_of(model).identifying_weights()
    return fingerprint(weights[name].detach().cpu().half().numpy().tobytes() for name in sorted(weights))


def computation_key(model: GeneratorHubInterface) -> list[Any]:
    """Equal for two runs only if the same batch gives the same result in both. Edits have no key, so it is then new."""
    member, dataset = only_member(model.models), model.cfg.dataset
    edited = any(map(is_patched, member.modules())) and team().map(lambda _: uuid.uuid4().hex, [None])
    words = lines_fingerprint([*model.src_dict.symbols[:2000], *model.tgt_dict.symbols])  # the first may grow
    flags = [preprocessing(model), languages(model), model.cfg.common_eval.post_process, dataset.max_tokens]
    return [model_fingerprint(member), str(next(member.parameters()).dtype), edited, words, flags, dataset.batch_size]


def checkpoint_name(model: GeneratorHubInterface) -> str | None:
    path = model.cfg.common_eval.path
    return Path(path).name if path else None


def preprocessing(model: GeneratorHubInterface) -> dict[str, str | None]:
    return {kind: getattr(model.cfg[kind], "_name", None) for kind in ("tokenizer", "bpe")}


def languages(model: GeneratorHubInterface) -> tuple[Any, Any]:
    """Source and target; None where the task does not say."""
    settings = getattr(model.task, "args", None) or model.task.cfg
    return getattr(settings, "source_lang", None), getattr(settings, "target_lang", None)
