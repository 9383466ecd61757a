"""fairseq's generation settings: those that our commands honour, and those that they refuse."""

import copy
import logging
from collections.abc import Mapping
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from omegaconf import OmegaConf

from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)

MAX_BEAM = 1000  # the widest that studies of search have used

# They would be ignored, or make a resumed run differ from a whole one.
_UNSUPPORTED = ("score_reference", "replace_unk", "constraints", "lm_path", "lm_weight", "prefix_size")
_RANDOM = ("sampling", "retain_dropout", "retain_dropout_modules")
_ONLY_PRINTED = ("nbest", "print_alignment", "print_step", "sacrebleu", "decoding_format", "retain_iter_history")


def generation_settings(model: GeneratorHubInterface, overrides: Mapping[str, Any]) -> Any:
    """The model's own, with `overrides` by fairseq's names, such as beam=1."""
    parent = {id(model.cfg): model.cfg}  # which omegaconf 2.0 would copy too, for as long as a translation takes
    settings = copy.deepcopy(model.cfg.generation, parent)
    for name, value in overrides.items():
        if name not in settings.keys():  # noqa: SIM118  (`in` is false for a setting whose value is None)
            raise TypeError(f"fairseq has no generation setting '{name}'")
        if name in _ONLY_PRINTED:
            logger.warning(f"{name} has no effect here: leave it out")
        settings[name] = value
    values: Any = OmegaConf.to_container(settings, resolve=True, enum_to_str=True)
    for name in _UNSUPPORTED + _RANDOM:
        if values.get(name):
            raise InputError(f"--{name.replace('_', '-')} works in fairseq-generate but not here: leave it out")
    check_search(values)
    return settings


def check_search(settings: Mapping[str, Any]) -> None:
    """What fairseq finds out by a failed assertion, some of it only while it searches."""
    beam = settings["beam"]
    groups = settings["diverse_beam_groups"]
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"--beam {beam}: give 1 or more, up to {MAX_BEAM:,}")
    if not settings["temperature"] > 0:
        raise InputError(f"--temperature {settings['temperature']}: give more than 0; for greedy search, use --beam 1")
    if groups > 0 and beam % groups:
        raise InputError(f"--diverse-beam-groups {groups} does not divide --beam {beam}: give a multiple as the beam")
    if not settings["sampling"] and max(settings["sampling_topk"], settings["sampling_topp"]) >= 0:
        raise InputError("--sampling-topk and --sampling-topp go with --sampling: leave them out")
    if (groups > 0) + bool(settings["match_source_len"]) + (settings["diversity_rate"] > 0) > 1:
        raise InputError("--diverse-beam-groups, --diversity-rate and --match-source-len are three searches: give one")
    if not depends_on_batch(settings) and settings["min_len"] > settings["max_len_b"]:
        raise InputError(f"--min-len {settings['min_len']} is past --max-len-b {settings['max_len_b']}: lower it")


def depends_on_batch(settings: Mapping[str, Any]) -> bool:
    """fairseq takes the limit on a translation's length from the longest source of its batch."""
    return bool(settings["max_len_a"] or settings["match_source_len"])
