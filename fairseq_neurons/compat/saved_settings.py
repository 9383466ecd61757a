"""Up to 0.10, fairseq saved its flags as they were. It now passes them through hydra, which rejects some."""

import bisect
import dataclasses
import functools
import logging
import typing
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fairseq_neurons.runtime.errors import InputError

_CHOOSING_THE_OTHERS = ("task", "arch", "criterion", "optimizer", "lr_scheduler", "tokenizer", "bpe")


def cure_saved_settings() -> None:
    from fairseq import checkpoint_utils  # not at the top: importing fairseq imports this module

    upgrade = checkpoint_utils._upgrade_state_dict

    @functools.wraps(upgrade)
    def upgrade_or_name_the_setting(state: dict[str, Any]) -> dict[str, Any]:
        saved = state.get("args")
        if not isinstance(saved, Namespace):
            return upgrade(state)
        _put_single_numbers_in_lists(saved)
        with _without_fairseqs_list_of_all_settings():
            try:
                return upgrade(state)
            except Exception:
                if name := _rejected_setting(vars(saved)):
                    raise RejectedSetting(name, getattr(saved, name)) from None
                raise

    checkpoint_utils._upgrade_state_dict = upgrade_or_name_the_setting


class RejectedSetting(InputError):
    def __init__(self, name: str, value: object) -> None:
        super().__init__(
            f"fairseq no longer accepts the checkpoint's setting {name} = {value!r:.60}: "
            f"""replace it with --model-overrides "{{'{name}': VALUE}}\""""
        )


def _put_single_numbers_in_lists(saved: Namespace) -> None:
    """`lr` and `update_freq` have become schedules."""
    from fairseq.dataclass.configs import OptimizationConfig

    for field in dataclasses.fields(OptimizationConfig):
        value = getattr(saved, field.name, None)
        if typing.get_origin(field.type) is list and isinstance(value, int | float):
            setattr(saved, field.name, [value])


def _rejected_setting(settings: dict[str, Any]) -> str | None:
    """Found by halving, since the errors do not say which it is. A setting that is left out takes its default."""
    names = sorted(settings, key=lambda name: name not in _CHOOSING_THE_OTHERS)

    def is_rejected(count: int) -> bool:
        return not _converts({name: settings[name] for name in names[:count]})

    if not is_rejected(len(names)):
        return None
    return names[bisect.bisect_left(range(1, len(names)), True, key=is_rejected)]


def _converts(settings: dict[str, Any]) -> bool:
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf

    try:
        convert_namespace_to_omegaconf(Namespace(**settings))
    except Exception:
        return False
    return True


@contextmanager
def _without_fairseqs_list_of_all_settings() -> Iterator[None]:
    """Which it logs at every failure."""
    logger = logging.getLogger("fairseq.dataclass.utils")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
