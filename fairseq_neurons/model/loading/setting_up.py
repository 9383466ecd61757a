"""A checkpoint's task and flags for one direction. They stand apart from its weights, which all directions share."""

import copy
from argparse import Namespace
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.tasks import FairseqTask

from fairseq_neurons.model.loading.arguments import settle_subword_codes
from fairseq_neurons.model.loading.kinds import add_data_source_tags
from fairseq_neurons.model.loading.naming import settle_direction
from fairseq_neurons.model.loading.task import data_folder, set_up, settle_languages


class Setup(NamedTuple):
    args: Namespace
    cfg: Any  # the same, as fairseq's nested settings
    task: FairseqTask


@dataclass(frozen=True)
class LoadedWith:
    """All that a model was loaded from, but for its weights."""

    arguments: tuple[str, ...]  # as the user gave them
    args: Namespace  # parsed, before the languages were settled
    saved: dict[str, Any]  # the checkpoint's "cfg" and "task_state"

    def set_up(self, direction: tuple[str, str] | None = None) -> Setup:
        """`direction` stands in for -s and -t."""
        args = copy.deepcopy(self.args)
        if direction is not None:
            args.source_lang, args.target_lang = direction
        trained = self.saved["cfg"]
        settle_direction(args, self.saved)
        settle_languages(args, trained.task)
        settle_subword_codes(args, data_folder(args))
        cfg = convert_namespace_to_omegaconf(args)
        task = set_up(cfg.task, args)
        add_data_source_tags(task, trained.task, trained.model)
        return Setup(args, cfg, task)
