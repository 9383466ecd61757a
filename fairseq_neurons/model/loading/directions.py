"""One multilingual model in several directions. Each has a task of its own, and all share the weights."""

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages, only_member
from fairseq_neurons.model.inputs.frames import share_frames
from fairseq_neurons.model.inputs.spelling import note_codes
from fairseq_neurons.model.loading.hub import make_hub
from fairseq_neurons.model.loading.importing.record import Imported
from fairseq_neurons.model.loading.kinds import PREFIX
from fairseq_neurons.model.loading.setting_up import LoadedWith
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.model.state import state_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code

# fairseq's tasks in which all directions have the same weights.
_MULTILINGUAL = ("translation_multi_simple_epoch", "translation_from_pretrained_bart")


def in_direction(
    model: GeneratorHubInterface, source_lang: str | None = None, target_lang: str | None = None
) -> GeneratorHubInterface:
    """A multilingual model in another direction, without loading its weights again.

    The two share their weights, so an `intervene` block on one acts in both. Each may be used in a thread of its own.

    Args:
        model: What `load_model` returned, or another direction of it.
        source_lang: As for `load_model`. By default the model's present one.
        target_lang: Likewise.

    Returns:
        A model with the flags of `model`, which serves wherever a model does. `model` itself is unchanged.

    Raises:
        InputError: If the model does not have this direction.
    """
    present = languages(model)
    wanted = source_lang or present[0], target_lang or present[1]
    if wanted == present:
        return model
    loaded_with = getattr(model, "loaded_with", None)
    if loaded_with is None:
        raise InputError("a model from from_pretrained has only one direction: load it with load_model")
    if not _is_multilingual(loaded_with):
        if all(map(_same_language, wanted, present)):
            return model
        raise _one_direction(model, wanted, "its weights serve no other direction")
    other = _redirected(model, loaded_with, wanted)
    if languages(other)[1] != present[1] and _tags(other) == _tags(model):
        raise _one_direction(model, wanted, "no tag or prompt would tell it which language to write")
    return other


def kept_direction(
    model: GeneratorHubInterface, source_lang: str | None, target_lang: str | None
) -> GeneratorHubInterface:
    """For one call of `translate`. It is set up only once, and follows what the user has changed in `model` since."""
    kept = state_of(model).remembered
    name = f"direction {source_lang} {target_lang}"
    other = kept.get(name) or in_direction(model, source_lang, target_lang)
    if other is not model:
        kept[name] = other
        _follow_settings(other, model)
    return other


def _is_multilingual(loaded_with: LoadedWith) -> bool:
    imported = Imported.of(loaded_with.saved.get("task_state"))
    return imported is not None or loaded_with.args.task.removeprefix(PREFIX) in _MULTILINGUAL


def _same_language(first: str, second: str) -> bool:
    return first == second or (language_code(first) is not None and language_code(first) == language_code(second))


def _redirected(
    model: GeneratorHubInterface, loaded_with: LoadedWith, direction: tuple[str, str]
) -> GeneratorHubInterface:
    member = only_member(model.models)
    setup = loaded_with.set_up(direction)
    setup.task.load_state_dict(loaded_with.saved.get("task_state") or {})
    other = make_hub(loaded_with, setup, member).eval()
    if (other.src_dict.symbols, other.tgt_dict.symbols) != (model.src_dict.symbols, model.tgt_dict.symbols):
        raise _one_direction(model, direction, "that direction has other dictionaries")
    other.given_name = model.given_name
    _follow_settings(other, model)
    # The encoder and the decoder keep the dictionaries of the direction that was loaded first.
    for part, dictionary in ((member.encoder, other.src_dict), (member.decoder, other.tgt_dict)):
        share_frames(dictionary, part.dictionary)
        note_codes(model.bpe, part.dictionary)
    return other


def _follow_settings(other: GeneratorHubInterface, model: GeneratorHubInterface) -> None:
    other._buffers = model._buffers  # by which a hub tells its device, also after a later `.cuda()`
    other.text_settings = model.text_settings
    other.cfg.generation = model.cfg.generation
    other.cfg.dataset = model.cfg.dataset


def _tags(model: GeneratorHubInterface) -> str | None:
    return reading_settings(model).get("tags")


def _one_direction(model: GeneratorHubInterface, wanted: tuple[str, str], reason: str) -> InputError:
    source, target = languages(model)
    return InputError(
        f"this model was loaded for {source}-{target}, and {reason}: load a model for {wanted[0]}-{wanted[1]}"
    )
