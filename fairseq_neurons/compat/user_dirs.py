"""fairseq has no way to act once a user dir has registered all its tasks."""

import functools
from collections.abc import Callable
from typing import Any

from fairseq import utils


def after_each_user_dir(action: Callable[[], None]) -> None:
    """For the rest of this process. fairseq asks for the user dir once more before it parses a task's flags."""
    import_user_module = utils.import_user_module

    @functools.wraps(import_user_module)
    def import_and_act(*args: Any, **kwargs: Any) -> None:
        import_user_module(*args, **kwargs)
        action()

    utils.import_user_module = import_and_act
