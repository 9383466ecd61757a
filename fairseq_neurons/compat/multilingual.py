"""Two of fairseq's multilingual tasks fail as they are shipped."""

import functools
from typing import Any


def cure_multilingual_task() -> None:
    """`translate` on a hub model passes an argument that `translation_multi_simple_epoch` does not take."""
    # Not at the top: importing fairseq imports this module.
    from fairseq.tasks.translation_multi_simple_epoch import TranslationMultiSimpleEpochTask

    build = TranslationMultiSimpleEpochTask.build_generator

    @functools.wraps(build)
    def build_generator(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("prefix_allowed_tokens_fn") is None:
            kwargs.pop("prefix_allowed_tokens_fn", None)
        return build(*args, **kwargs)

    TranslationMultiSimpleEpochTask.build_generator = build_generator


def cure_mbart_task() -> None:
    """`translation_from_pretrained_bart` reads `self.args`, which its base class has renamed to `self.cfg`."""
    from fairseq.tasks.translation_from_pretrained_bart import TranslationFromPretrainedBARTTask

    initialise = TranslationFromPretrainedBARTTask.__init__

    @functools.wraps(initialise)
    def initialise_with_args(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        vars(self).setdefault("args", self.cfg)

    TranslationFromPretrainedBARTTask.__init__ = initialise_with_args
