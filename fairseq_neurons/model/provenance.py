"""All about a loaded model that decides a result: for the result's origin, for resuming, and for overwriting."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from fairseq.data import Dictionary
from fairseq.hub_utils import GeneratorHubInterface
from omegaconf import OmegaConf

from fairseq_neurons.model.architectures import features_of
from fairseq_neurons.model.features.site import ENDING
from fairseq_neurons.model.identity import checkpoint_name, languages, model_fingerprint, only_member, preprocessing
from fairseq_neurons.model.inputs.batches import empty_batch
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.inputs.vocabulary import codes_of
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import active_edits, state_of, working
from fairseq_neurons.runtime.calls import facts_of, settings_within
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import lines_fingerprint
from fairseq_neurons.runtime.jobs import Parts, resumable
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text

_CODES: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # their fingerprints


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
        settings={**reading_settings(model), **(settings or {})},
        edits=edit_descriptions(model),
    )


def edit_descriptions(model: GeneratorHubInterface) -> list[str]:
    """Of the edits that are active in this thread."""
    return [description for block in active_edits(model) for description in block.descriptions]


def reading_settings(model: GeneratorHubInterface) -> dict[str, Any]:
    """How a text reaches the model. Besides `tokenizer` and `bpe`, only what applies to this one."""
    source, target = languages(model)
    tokenizer = _values(model.cfg.tokenizer)
    precision = str(next(model.parameters()).dtype).removeprefix("torch.")
    found = {
        "tokenizer_flags": sorted(name for name, value in tokenizer.items() if value is True and "moses" in name),
        "codes": _codes_fingerprint(model),
        "languages": source and target and f"{source}-{target}",
        "tags": _tags(model),
        "precision": precision != "float32" and precision,
    }
    applying = {name: value for name, value in found.items() if value}
    features = {site + ENDING: each.fingerprint for site, each in features_of(model.models[0]).items()}
    return preprocessing(model) | applying | features | text_settings(model).recorded()


def computation_key(model: GeneratorHubInterface) -> dict[str, Any]:
    """Equal for two runs only if the same lines give the same result in both, but for the rounding of other batches."""
    return {
        "model": [model_fingerprint(member) for member in model.models],
        "model_overrides": str(model.cfg.common_eval.model_overrides),
        "dictionaries": lines_fingerprint([*_fixed_symbols(model.src_dict), *_fixed_symbols(model.tgt_dict)]),
        "preprocessing_or_languages": reading_settings(model),
        "edits": _edits_key(model),
        "post_process": model.cfg.common_eval.post_process,
        "skip_invalid_size_inputs_valid_test": bool(model.cfg.dataset.skip_invalid_size_inputs_valid_test),
        **_values(model.cfg.generation),
    }


@contextmanager
def resumable_on(
    model: GeneratorHubInterface, folder: Path | None, job: object, *, lasting: bool = False
) -> Iterator[Parts]:
    """`resumable` for work that a model does. The key holds the model and its active edits besides `job`."""
    key = None
    if folder is not None:
        key = [computation_key(model), model.cfg.dataset.max_tokens, model.cfg.dataset.batch_size, job]
    with resumable(folder, key, lasting=lasting, marks=[block.applied for block in active_edits(model)]) as parts:
        yield parts


@settings_within.register(GeneratorHubInterface)
@contextmanager
def _settings_of_a_call(model: GeneratorHubInterface) -> Iterator[dict[str, Any]]:
    with working(model):  # or the weights would be read once for this, and again for the origin
        yield computation_key(model)


def _edits_key(model: GeneratorHubInterface) -> list[str]:
    """It is new every time if the user's own code changes the model's states: there is no telling what that does."""
    modules = (module for member in model.models for module in member.modules())
    hooked = any(module._forward_hooks or module._forward_pre_hooks for module in modules)
    if hooked or not all(block.repeatable for block in active_edits(model)):
        return team().gather(uuid.uuid4().hex)
    return edit_descriptions(model)


def _tags(model: GeneratorHubInterface) -> str | None:
    """What the task puts round a sentence, and before a translation, besides end-of-sentence."""
    known = state_of(model.models[0]).current.job
    known = {} if known is None else known
    name = f"tags of {id(model.task)}"  # each direction has a task of its own
    if name not in known:
        batch = empty_batch(model)
        (source,) = batch.sample["net_input"]["src_tokens"].tolist()
        start = []
        with suppress(InputError):  # a search that we refuse, which work on the encoder does not need
            start = Decoding(model).start(batch)
        sides = [_spelled(source, model.src_dict), _spelled(start, model.tgt_dict)]
        known[name] = " → ".join(sides).strip() if any(sides) else None
    return known[name]


def _spelled(tokens: list[int], dictionary: Dictionary) -> str:
    return " ".join(dictionary[token] for token in tokens if token not in (dictionary.eos(), dictionary.pad()))


def _fixed_symbols(dictionary: Dictionary) -> list[str]:
    """A dictionary that grows gives its new words a count of 0."""
    if type(dictionary) is Dictionary:
        return dictionary.symbols
    return [symbol for symbol, count in zip(dictionary.symbols, dictionary.count, strict=False) if count]


def _codes_fingerprint(model: GeneratorHubInterface) -> str | None:
    sides = [codes_of(model, target=target) for target in (False, True)]
    return " ".join(dict.fromkeys(_fingerprint_of(codes, model) for codes in sides if codes is not None)) or None


def _fingerprint_of(codes: Any, model: GeneratorHubInterface) -> str:
    if hasattr(codes, "fingerprint"):
        return codes.fingerprint
    if codes not in _CODES:
        _CODES[codes] = lines_fingerprint([ascii(_contents(codes, model))])
    return _CODES[codes]


def _contents(codes: Any, model: GeneratorHubInterface) -> object:
    """As they were loaded. Of a library that does not show them, the files that its settings name."""
    inner: Any = getattr(codes, "bpe", None)
    if hasattr(inner, "bpe_codes"):  # subword-nmt
        return [inner.bpe_codes, inner.separator]
    if hasattr(inner, "bpe_ranks"):  # GPT-2
        return [inner.bpe_ranks, inner.encoder]
    if hasattr(codes, "sp"):
        return codes.sp.serialized_model_proto()
    settings = _values(model.cfg.bpe)
    return facts_of({name: value for name, value in settings.items() if "bpe" in name or name == "_name"})


def _values(settings: Any) -> dict[str, Any]:
    if OmegaConf.is_config(settings):
        return OmegaConf.to_container(settings, resolve=True, enum_to_str=True) or {}  # type: ignore[return-value]
    return dict(getattr(settings, "__dict__", {}))
