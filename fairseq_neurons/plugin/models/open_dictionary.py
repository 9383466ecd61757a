"""Keeps unseen source words from turning into <unk> before a character model can spell them."""

import functools
import itertools
import logging
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import IndexedRawTextDataset, MMapIndexedDataset
from fairseq.tasks import FairseqTask
from fairseq.tokenizer import tokenize_line
from torch import Tensor, nn

logger = logging.getLogger(__name__)

_GROWING = threading.Lock()


class OpenDictionary(Dictionary):
    """Gives an unseen word a new id. Every way that text enters fairseq goes through `encode_line`."""

    def encode_line(
        self, line: str, line_tokenizer: Callable[[str], list[str]] = tokenize_line, *args: Any, **kwargs: Any
    ) -> Tensor:
        words = line_tokenizer(line)
        for word in itertools.filterfalse(self.indices.__contains__, words):
            with _GROWING:
                self.add_symbol(word, n=0)
        if not args and kwargs == {"add_if_not_exist": False}:  # fairseq's loop takes a third of a small encoder's time
            return torch.from_numpy(np.array([*map(self.indices.__getitem__, words), self.eos_index], np.int32))
        return super().encode_line(line, line_tokenizer, *args, **kwargs)


def open_source_vocabulary(task: FairseqTask) -> None:
    """Make `task` keep unseen source words, and report those that its binarised data has already lost.

    The model calls this while it is built, so that it holds under the stock task too. The objects are changed in
    place because fairseq's commands took their references to them earlier.
    """
    dictionary = task.source_dictionary
    if isinstance(dictionary, OpenDictionary):
        return
    if type(dictionary) is not Dictionary or dictionary is task.target_dictionary:
        logger.warning("this task's source dictionary cannot grow, so unseen source words will be read as <unk>")
        return
    dictionary.__class__ = OpenDictionary
    task.load_dataset = functools.partial(_load_and_report, task)
    task.build_generator = functools.partial(_build_generator_for_any_ensemble, task)


def _build_generator_for_any_ensemble(task: FairseqTask, models: Any, *args: Any, **kwargs: Any) -> Any:
    """A member with ordinary word embeddings has no row for a new id, so it goes on reading <unk> there."""
    for model in models:
        embedding = getattr(getattr(model, "encoder", None), "embed_tokens", None)
        if isinstance(embedding, nn.Embedding) and not embedding._forward_pre_hooks:
            embedding.register_forward_pre_hook(functools.partial(_new_ids_as, task.source_dictionary.unk()))
    return type(task).build_generator(task, models, *args, **kwargs)


def _new_ids_as(unknown: int, embedding: Any, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].masked_fill(inputs[0] >= embedding.num_embeddings, unknown)


def _load_and_report(task: FairseqTask, split: str, *args: Any, **kwargs: Any) -> Any:
    loaded = type(task).load_dataset(task, split, *args, **kwargs)
    source = getattr(task.datasets.get(split), "src", None)
    if source is not None and not isinstance(source, IndexedRawTextDataset):
        lost = _count(source, task.source_dictionary.unk())
        if lost:
            words = int(np.sum(source.sizes)) - len(source)
            logger.warning(
                f"{lost:,} of the {words:,} source words in the '{split}' data became <unk> when it was binarised, "
                "so the model cannot spell them; to keep them, give --dataset-impl raw to fairseq-preprocess and to "
                "this command, or translate the text with fairseq-interactive"
            )
    return loaded


def _count(dataset: Any, token: int) -> int:
    if not isinstance(dataset, MMapIndexedDataset):
        return sum(int(dataset[line].eq(token).sum()) for line in range(len(dataset)))
    # Reading a large training set sentence by sentence would take minutes.
    tokens = np.frombuffer(dataset._bin_buffer, dtype=dataset._index.dtype)
    step = 1 << 24
    return sum(int(np.count_nonzero(tokens[start : start + step] == token)) for start in range(0, len(tokens), step))
