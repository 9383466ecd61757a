"""The denoising tasks cut their text with `np.compat.long`, which recent numpy lacks. It was `int`."""

from types import SimpleNamespace

import numpy as np


def cure_token_blocks() -> None:
    """Only that module's reference to numpy changes."""
    from fairseq.data import token_block_dataset  # not at the top: importing fairseq imports this module

    token_block_dataset.np = SimpleNamespace(**vars(np) | {"compat": SimpleNamespace(long=int)})
