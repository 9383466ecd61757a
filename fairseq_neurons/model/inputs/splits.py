"""A binarised split as text. Published test sets come so, and the model then reads exactly their tokens."""

import os
from pathlib import Path
from typing import Any

from fairseq.data import data_utils, indexed_dataset
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.pieces import joined
from fairseq_neurons.model.inputs.vocabulary import BYTES, vocabulary_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import CONTINUES, WORD_START, Binarised

_JOINING = {CONTINUES: "subword_nmt", WORD_START: "sentencepiece"}  # values of --remove-bpe


def read_split(model: GeneratorHubInterface, split: str, *, target: bool = False) -> Text:
    """The source side of a split in the model's data folder, or with `target` the other.

    The pieces are joined into words, and detokenised if the model has a tokenizer. A model that was loaded without
    --bpe joins the pieces of its translations from now on, as with --remove-bpe.
    """
    settings = getattr(model.task, "args", None) or model.task.cfg
    stem = _stem(model, settings, split, target)
    dictionary = model.tgt_dict if target else model.src_dict
    data = data_utils.load_indexed_dataset(str(stem), dictionary, model.cfg.dataset.dataset_impl)
    _join_from_now_on(model)
    lines = []
    for index in range(len(data)):
        tokens = [token for token in data[index].tolist() if token != dictionary.eos()]
        if max(tokens, default=0) >= len(dictionary):
            raise InputError(f"{stem}, line {index + 1} has a token that the model lacks: binarise with its dictionary")
        pieces = [dictionary[token] for token in tokens]
        lines.append(Binarised(" ".join(joined(model, pieces, target=target).split()), pieces))
    if not any(lines):
        raise InputError(f"{stem} is empty: choose another --gen-subset")
    return Text(str(stem), tuple(lines))


def _stem(model: GeneratorHubInterface, settings: Any, split: str, target: bool) -> Path:
    folder = Path(settings.data.split(os.pathsep)[0])
    source_language, target_language = languages(model)
    if source_language is None:  # a denoising model's text is its own target
        names = [split]
    else:
        pairs = [f"{source_language}-{target_language}", f"{target_language}-{source_language}"]
        names = [f"{split}.{pair}.{target_language if target else source_language}" for pair in pairs]
    for name in names:
        stem = folder / name
        if indexed_dataset.dataset_exists(str(stem), model.cfg.dataset.dataset_impl):
            return stem
    raise InputError(f"{folder / names[0]}.bin: no such file; check --gen-subset, or binarise with fairseq-preprocess")


def _join_from_now_on(model: GeneratorHubInterface) -> None:
    output = model.cfg.common_eval
    if model.bpe is None and not output.post_process:
        mark = vocabulary_of(model, target=True).mark
        if mark == BYTES:
            raise InputError("this model's pieces are numbers, so its words cannot be found: add --bpe gpt2")
        output.post_process = _JOINING.get(mark or "")
