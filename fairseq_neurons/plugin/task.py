"""fairseq's translation tasks, with edits to the model's states during generation."""

import sys
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from fairseq.data import Dictionary
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.models import BaseFairseqModel
from fairseq.tasks import FairseqTask, register_task
from fairseq.tasks.translation import TranslationTask
from fairseq.tasks.translation_multi_simple_epoch import TranslationMultiSimpleEpochTask

from fairseq_neurons.interventions.hook import Intervention, intervene
from fairseq_neurons.model.state import Row, reading, state_of
from fairseq_neurons.model.tokens import word_spans
from fairseq_neurons.model.wrapping import around
from fairseq_neurons.plugin.coverage import Coverage
from fairseq_neurons.plugin.edit_flags import EditFlags, NeuronTranslationConfig, edits_from_flags
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence


class _Editing(FairseqTask):
    """Goes in front of a stock task. Without edits it only passes calls on."""

    def _take_edits(self, flags: EditFlags) -> None:
        self._edits = edits_from_flags(flags)
        self._coverage = Coverage(self._edits)
        self._patches = ExitStack()  # never closed: the edits last as long as the command
        self._intervention: Intervention | None = None
        # fairseq-interactive hands `inference_step` tokens alone, so the lines travel beside them.
        self._lines_read = 0
        self._buffered: list[Row] = []
        self._batched: deque[list[Row]] = deque()
        if any(edit.lines for edit in self._edits) and "fairseq_cli.interactive" in sys.modules:
            self._watch_for_the_end_of_input()

    def _watch_for_the_end_of_input(self) -> None:
        watching = ExitStack()

        def read_to_the_end(read: Callable[..., Iterator[list[str]]], *args: Any) -> Iterator[list[str]]:
            watching.close()
            yield from read(*args)
            self._coverage.check_length(self._lines_read, "the input")

        watching.enter_context(around(sys.modules["fairseq_cli.interactive"], "buffered_read", read_to_the_end))

    def build_criterion(self, *args: Any, **kwargs: Any) -> Any:
        if self._edits:
            raise InputError(
                "the flags that edit neurons are for generation, and a checkpoint would keep them: train without them"
            )
        return super().build_criterion(*args, **kwargs)

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        if self._edits:
            data = self.datasets[split]
            self._coverage.check_data(
                split, len(data), lambda line: _count_words(_source_of(data[line]), self.source_dictionary)
            )

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Callable[[str], str]) -> Any:
        if self._edits:
            numbered = enumerate(lines, self._lines_read)
            self._buffered = [Row(n, Sentence(f"input line {n + 1}", line, encode_fn)) for n, line in numbered]
            self._lines_read += len(lines)
            for row, line in zip(self._buffered, lines, strict=True):
                self._coverage.check_input(row.line, len(line.split()))
        return super().get_interactive_tokens_and_lengths(lines, encode_fn)

    def build_dataset_for_inference(self, *args: Any, **kwargs: Any) -> Any:
        dataset = super().build_dataset_for_inference(*args, **kwargs)
        if self._buffered:
            rows, collate = self._buffered, dataset.collater
            self._buffered = []

            def collate_and_note(samples: list[Any], **options: Any) -> dict[str, Any]:
                batch = collate(samples, **options)
                if batch:
                    self._batched.append([rows[row] for row in batch["id"].tolist()])
                return batch

            dataset.collater = collate_and_note
        return dataset

    def build_generator(self, models: Sequence[BaseFairseqModel], *args: Any, **kwargs: Any) -> Any:
        if self._edits and self._intervention is None:
            self._intervention = self._patches.enter_context(intervene(models, self._edits))
        return super().build_generator(models, *args, **kwargs)

    def inference_step(self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if not self._edits:
            return super().inference_step(generator, models, sample, *args, **kwargs)
        rows = self._batched.popleft() if self._batched else state_of(models[0]).current.rows
        if rows is None and "id" in sample:
            rows = [Row(line, None) for line in sample["id"].tolist()]
        before = self._intervention.batches if self._intervention else 0
        with reading(models, rows):
            hypotheses = super().inference_step(generator, models, sample, *args, **kwargs)
        if self._intervention is None or self._intervention.batches == before:
            raise InputError("the edits were not applied: generate with the model given to task.build_generator")
        for row, found in zip(rows or (), hypotheses, strict=False):
            self._coverage.check_translation(
                row.line, partial(_count_words, found[0]["tokens"], self.target_dictionary)
            )
        return hypotheses


def _source_of(item: Any) -> Any:
    return (item[1] if isinstance(item, tuple) else item)["source"]  # multilingual data adds the number of its pair


def _count_words(tokens: Any, dictionary: Dictionary) -> int:
    return len(word_spans(tokens.tolist(), dictionary))


@register_task("neuron_translation", dataclass=NeuronTranslationConfig)
class NeuronTranslationTask(_Editing, TranslationTask):
    def __init__(self, cfg: NeuronTranslationConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self._take_edits(cfg)


@register_task("neuron_translation_multi_simple_epoch")
class NeuronMultilingualTask(_Editing, TranslationMultiSimpleEpochTask):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        TranslationMultiSimpleEpochTask.add_args(parser)
        gen_parser_from_dataclass(parser, EditFlags())

    def __init__(self, args: Namespace, *more: Any) -> None:
        super().__init__(args, *more)
        self._take_edits(EditFlags.from_namespace(args))
