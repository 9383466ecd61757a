"""What `neuron_<task>` adds to a stock task: edits to the model's states during generation."""

import sys
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary, RoundRobinZipDatasets
from fairseq.data.encoders.gpt2_bpe import GPT2BPE
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.models import BaseFairseqModel
from fairseq.models.bart import BARTModel
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from fairseq.tasks.translation_from_pretrained_bart import TranslationFromPretrainedBARTTask
from fairseq.tasks.translation_multi_simple_epoch import TranslationMultiSimpleEpochTask

from fairseq_neurons.interventions.intervention import Intervention, intervene
from fairseq_neurons.interventions.operations import site_of
from fairseq_neurons.model.features.attaching import attach_features
from fairseq_neurons.model.features.site import ENDING
from fairseq_neurons.model.inputs.spelling import has_numbered_pieces, note_codes, spell_with
from fairseq_neurons.model.inputs.tokens import word_spans
from fairseq_neurons.model.loading.checkpoint import read_checkpoint
from fairseq_neurons.model.loading.importing.record import JOINT_DICTIONARY
from fairseq_neurons.model.loading.kinds import add_data_source_tags, check_translates
from fairseq_neurons.model.state import Row, reading, state_of
from fairseq_neurons.model.wrapping import around
from fairseq_neurons.plugin.tasks.coverage import Coverage
from fairseq_neurons.plugin.tasks.edit_flags import EditFlags, NeuronTranslationConfig, edits_from_flags
from fairseq_neurons.plugin.tasks.fine_tuning import take_over
from fairseq_neurons.plugin.tasks.framing import Framing
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence


class Editing(Framing):
    """Goes in front of a stock task. Without edits it only passes calls on."""

    def __init__(self, settings: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(settings, *args, **kwargs)
        flags = EditFlags.from_namespace(settings) if isinstance(settings, Namespace) else settings
        self._edits = edits_from_flags(flags)
        self._features: str | None = flags.features
        self._coverage = Coverage(self._edits)
        self._patches = ExitStack()  # never closed: the edits last as long as the command
        self._intervention: Intervention | None = None
        self._is_bart = self._prepends_bos = self._forces_bos = False
        self._unchecked_splits: list[str] = []
        # fairseq-interactive hands `inference_step` tokens alone, so the lines travel beside them.
        self._lines_read = 0
        self._buffered: list[Row] = []
        self._batched: deque[list[Row]] = deque()
        if any(edit.lines for edit in self._edits) and "fairseq_cli.interactive" in sys.modules:
            self._watch_for_the_end_of_input()

    @classmethod
    def setup_task(cls, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().setup_task(*args, **kwargs)
        except Exception as error:
            if not isinstance(error, InputError) and "fairseq_cli" in sys.modules:
                _check_checkpoints_of_the_command()
            raise

    def build_model(self, saved: Any, from_checkpoint: bool = False) -> Any:
        check_translates(Namespace(task=getattr(saved, "task", None)), saved, "the model")
        add_data_source_tags(self, saved)
        if not from_checkpoint:
            take_over(self, saved)
        stock = super().build_model
        model = stock(saved, from_checkpoint) if "from_checkpoint" in signature(stock).parameters else stock(saved)
        self._is_bart = isinstance(model, BARTModel)
        self._prepends_bos = isinstance(self, TranslationFromPretrainedBARTTask) and (
            self.args.prepend_bos or getattr(saved, "prepend_bos", False)
        )
        return model

    def build_bpe(self, *args: Any, **kwargs: Any) -> Any:
        codes = super().build_bpe(*args, **kwargs)
        if self._edits:
            note_codes(codes, self.source_dictionary, self.target_dictionary)
        return codes

    @property
    def _pair(self) -> str | None:
        languages = [getattr(self._settings, f"{side}_lang", None) for side in ("source", "target")]
        return "-".join(map(str, languages)) if all(languages) else None

    def _watch_for_the_end_of_input(self) -> None:
        watching = ExitStack()

        def read_to_the_end(read: Callable[..., Iterator[list[str]]], *args: Any) -> Iterator[list[str]]:
            watching.close()
            yield from read(*args)
            self._coverage.check_length(self._lines_read, "the input")

        watching.enter_context(around(sys.modules["fairseq_cli.interactive"], "buffered_read", read_to_the_end))

    def build_criterion(self, *args: Any, **kwargs: Any) -> Any:
        if self._edits or self._features:
            raise InputError(
                "the flags that edit neurons are for generation, and a checkpoint would keep them: train without them"
            )
        return super().build_criterion(*args, **kwargs)

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        if self._edits:
            self._unchecked_splits.append(split)
            if not (self.imported or has_numbered_pieces(self.source_dictionary)):  # else it needs the codes first
                self._check_splits()

    def _check_splits(self) -> None:
        while self._unchecked_splits:
            split = self._unchecked_splits.pop()
            data = self.datasets[split]
            if isinstance(data, RoundRobinZipDatasets):  # it serves the rows of one pair, in an order of its own
                data = data.datasets[data.eval_key]
            self._coverage.check_data(split, len(data), partial(self._count_source_words, data))

    def _count_source_words(self, data: Any, line: int) -> int:
        item = data[line]
        if isinstance(item, tuple):  # multilingual data adds the number of its pair
            item = item[1]
        return _count_words(item["source"], self.source_dictionary)

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Callable[[str], str]) -> Any:
        if self._edits:
            self._buffered = []
            for number, line in enumerate(lines, self._lines_read):
                sentence = Sentence(f"input line {number + 1}", line, encode_fn, spell=spell_with(self._codes))
                self._buffered.append(Row(number, sentence))
                self._coverage.check_input(number, len(line.split()))
            self._lines_read += len(lines)
        tokens, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        self._forces_bos = self._is_bart and isinstance(self._codes, GPT2BPE)
        if not (self._forces_bos or self._prepends_bos):
            return tokens, lengths
        bos = torch.tensor([self.source_dictionary.bos()])  # fairseq leaves it to the caller, and this one forgets
        return [torch.cat([bos, row]) for row in tokens], [length + 1 for length in lengths]

    def build_dataset_for_inference(self, *args: Any, **kwargs: Any) -> Any:
        dataset = super().build_dataset_for_inference(*args, **kwargs)
        if self._buffered:
            rows = self._buffered
            collate = dataset.collater
            self._buffered = []

            def collate_and_note(samples: list[Any], **options: Any) -> dict[str, Any]:
                batch = collate(samples, **options)
                if batch:
                    self._batched.append([rows[row] for row in batch["id"].tolist()])
                return batch

            dataset.collater = collate_and_note
        return dataset

    def build_generator(self, models: Sequence[BaseFairseqModel], *args: Any, **kwargs: Any) -> Any:
        if self._features and self._intervention is None:
            for number in {edit.member or 0 for edit in self._edits if site_of(edit).endswith(ENDING)} or {0}:
                for member in models[number : number + 1]:  # `intervene` refuses a number that is too large
                    attach_features(member, [self._features], {"languages": self._pair})
        if self._edits and self._intervention is None:
            self._intervention = self._patches.enter_context(intervene(models, self._edits, languages=self._pair))
        return super().build_generator(models, *args, **kwargs)

    def inference_step(self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if self._forces_bos:  # as BART's own interface does
            source = sample["net_input"]["src_tokens"]
            kwargs["prefix_tokens"] = source.new_full((len(source), 1), self.target_dictionary.bos())
        if not self._edits:
            return super().inference_step(generator, models, sample, *args, **kwargs)
        self._check_splits()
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


# These two twins can be imported, to subclass them. twins.py makes all the others.
@register_task("neuron_translation", dataclass=NeuronTranslationConfig)
class NeuronTranslationTask(Editing, TranslationTask):
    @classmethod
    def load_dictionary(cls, filename: str) -> Dictionary:
        """An imported model of many languages has one for all of them."""
        joint = Path(filename).with_name(JOINT_DICTIONARY)
        return super().load_dictionary(str(joint) if joint.is_file() and not Path(filename).is_file() else filename)


@register_task("neuron_translation_multi_simple_epoch")
class NeuronMultilingualTask(Editing, TranslationMultiSimpleEpochTask):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        TranslationMultiSimpleEpochTask.add_args(parser)
        gen_parser_from_dataclass(parser, EditFlags())


def _count_words(tokens: Any, dictionary: Dictionary) -> int:
    return len(word_spans(tokens.tolist(), dictionary))


def _check_checkpoints_of_the_command() -> None:
    """A stock command sets up its task first, so it would blame the data folder for a model of speech."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--path")
    paths = parser.parse_known_args()[0].path
    for path in utils.split_paths(paths) if paths else ():
        saved = read_checkpoint(path)["cfg"]
        check_translates(saved.task, saved.model, path)
