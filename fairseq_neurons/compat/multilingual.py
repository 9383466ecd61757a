"""`translate` on a hub model passes an argument that fairseq's multilingual task does not take."""

import functools
from typing import Any


def cure_multilingual_task() -> None:
    # Not at the top: importing fairseq imports this module.
    from fairseq.tasks.translation_multi_simple_epoch import TranslationMultiSimpleEpochTask

    build = TranslationMultiSimpleEpochTask.build_generator

    @functools.wraps(build)
    def build_generator(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("prefix_allowed_tokens_fn") is None:
            kwargs.pop("prefix_allowed_tokens_fn", None)
        return build(*args, **kwargs)

    TranslationMultiSimpleEpochTask.build_generator = build_generator
