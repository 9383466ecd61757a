"""From text to fairseq's batches, without losing track of which line each row is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models.bart import BARTHubInterface
from fairseq.tasks.translation_from_pretrained_bart import TranslationFromPretrainedBARTTask
from torch import Tensor

from fairseq_neurons.model.inputs.pieces import joined, splitter
from fairseq_neurons.model.inputs.spelling import note_codes, spell_with
from fairseq_neurons.model.inputs.vocabulary import codes_of
from fairseq_neurons.model.state import Row
from fairseq_neurons.text.reading import canonical
from fairseq_neurons.text.words import Binarised, Sentence, joined_spans

DEFAULT_MAX_TOKENS = 2000
_COMMON = 8  # sentences of one length


@dataclass(frozen=True)
class Batch:
    lines: list[int]  # of the text, from 0, for each row
    sentences: list[Sentence]
    sample: dict[str, Any]  # fairseq's, on the model's device

    @property
    def rows(self) -> list[Row]:
        return list(map(Row, self.lines, self.sentences))


def as_sentence(
    model: GeneratorHubInterface, line: str, where: str, pieces: Sequence[str] | None = None, *, target: bool = False
) -> Sentence:
    """`target` is for what the decoder reads."""
    return _sentence_maker(model, target=target)(line, where, pieces)


def written(model: GeneratorHubInterface, pieces: Sequence[str], where: str) -> Sentence:
    """A translation from the pieces that the model wrote. Its `line` is plain text."""
    return as_sentence(model, joined(model, pieces, target=True), where, pieces, target=True)


def _sentence_maker(
    model: GeneratorHubInterface, *, target: bool
) -> Callable[[str, str, Sequence[str] | None], Sentence]:
    split = splitter(model, target=target)
    spell = spell_with(codes_of(model, target=target))

    def made(line: str, where: str, pieces: Sequence[str] | None) -> Sentence:
        if pieces is None and isinstance(line, Binarised):
            pieces = line.pieces
        return Sentence(where, line, split, pieces, spell)

    return made


def starts_with_bos(model: GeneratorHubInterface) -> bool:
    """Whether the model expects <s> before a sentence, and its task leaves adding it to the caller."""
    prepends = isinstance(model.task, TranslationFromPretrainedBARTTask) and getattr(
        model.task.args, "prepend_bos", False
    )
    return prepends or isinstance(model, BARTHubInterface)


def list_words(model: GeneratorHubInterface, sentence: str) -> list[tuple[str, list[str]]]:
    """Give each word of a sentence with the pieces that the model reads for it. A word's place is its number.

    Args:
        model: What `load_model` returned.
        sentence: In the source language.
    """
    return words_with_tokens(model, as_sentence(model, canonical(sentence), f"the sentence {sentence[:40]!r}"))


def words_with_tokens(
    model: GeneratorHubInterface, sentence: Sentence, *, binarised: bool = False
) -> list[tuple[str, list[str]]]:
    known = [model.src_dict[token] for token in model.binarize(" ".join(sentence.pieces)).tolist()]
    tokens = sentence.spell(known[:-1])  # without end-of-sentence
    if binarised:
        spans = joined_spans(tokens)
        words = ["".join(sentence.surfaces[span.start : span.stop]) for span in spans]
    else:
        spans = sentence.spans
        words = sentence.line.split()
    return [(word, tokens[span.start : span.stop]) for word, span in zip(words, spans, strict=True)]


def token_limit(model: GeneratorHubInterface, *, target: bool = False) -> int:
    """The most pieces that a line may have."""
    limits = model.max_positions
    if isinstance(limits, dict):  # by language pair, and one is loaded
        (limits,) = limits.values()
    return int(min(limits[target], 1 << 30)) - empty_batch(model).sample["net_input"]["src_tokens"].numel()


def empty_batch(model: GeneratorHubInterface) -> Batch:
    """Only what the task adds to a sentence: end-of-sentence, and any language tag."""
    return make_batches(model, [(0, as_sentence(model, "", "", pieces=()))])[0]


def even_batches(model: GeneratorHubInterface, numbered: Iterable[tuple[int, Sentence]]) -> list[Batch]:
    """On the CPU each common length is batched alone, since torch's LSTM is twice as fast without padding."""
    items = list(numbered)
    groups = defaultdict(list)
    counts = Counter(len(sentence.pieces) for _, sentence in items)
    for line, sentence in items:
        alone = model.device.type == "cpu" and counts[len(sentence.pieces)] >= _COMMON
        groups[len(sentence.pieces) if alone else None].append((line, sentence))
    limits = _limits(model)
    return [batch for group in groups.values() for batch in _batches(model, group, *limits)]


def make_batches(
    model: GeneratorHubInterface, numbered: Iterable[tuple[int, Sentence]], size: int | None = None, *, times: int = 1
) -> list[Batch]:
    """Batches of similar length, as the model's task makes them.

    `size` overrides --batch-size. Where the user has set no limit, a batch holds `times` the usual number of tokens.
    """
    return _batches(model, list(numbered), *_limits(model, size, times))


def _limits(model: GeneratorHubInterface, size: int | None = None, times: int = 1) -> tuple[int | None, int | None]:
    """On the sentences and the tokens of a batch. fairseq's settings are slow to read."""
    settings = model.cfg.dataset
    max_sentences = size or settings.batch_size
    return max_sentences, settings.max_tokens or (None if max_sentences else times * DEFAULT_MAX_TOKENS)


def _batches(
    model: GeneratorHubInterface, items: list[tuple[int, Sentence]], max_sentences: int | None, max_tokens: int | None
) -> list[Batch]:
    if not items:
        return []
    note_codes(model.bpe, model.src_dict, model.tgt_dict)
    tokens = [_tokens_of(model, sentence) for _, sentence in items]
    lengths = np.array([len(row) for row in tokens])
    if max_tokens:
        max_tokens = max(max_tokens, int(lengths.max()))
    dataset = model.task.build_dataset_for_inference(tokens, lengths)
    with data_utils.numpy_seed(1):  # it shuffles sentences of equal length, and every run must batch them alike
        order = dataset.ordered_indices()
    batches = []
    for rows in dataset.batch_by_size(order, max_tokens=max_tokens, max_sentences=max_sentences):
        sample = dataset.collater([dataset[row] for row in rows])
        lines, sentences = zip(*(items[row] for row in sample["id"].tolist()), strict=True)
        on_device = utils.apply_to_sample(lambda tensor: tensor.to(model.device), sample)
        batches.append(Batch(list(lines), list(sentences), on_device))
    return batches


def _tokens_of(model: GeneratorHubInterface, sentence: Sentence) -> Tensor:
    dictionary = model.src_dict
    tokens = model.binarize(" ".join(sentence.pieces))
    if dictionary.pad_word in sentence.pieces:  # as a word, it is no padding
        tokens = tokens.masked_fill(tokens == dictionary.pad(), dictionary.unk())
    return torch.cat([tokens.new_tensor([dictionary.bos()]), tokens]) if starts_with_bos(model) else tokens
