"""Running a model's decoder through its own task: searching for a translation, or following a given one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import torch
from fairseq.data import data_utils
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from fairseq.models.bart import BARTHubInterface
from fairseq.sequence_generator import SequenceGenerator
from omegaconf import OmegaConf
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.architectures.decoders import at_beam, can_follow
from fairseq_neurons.model.architectures.transformer_shortcuts import sharing_the_source
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch, as_sentence, make_batches, starts_with_bos, written
from fairseq_neurons.model.inputs.tokens import data_source_tags, first_piece, token_ids
from fairseq_neurons.model.running.forced_pass import Followed, run_decoder
from fairseq_neurons.model.running.search_settings import depends_on_batch, generation_settings
from fairseq_neurons.model.state import reading, state_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence

_TRANSLATIONS_REMEMBERED = 100_000
_USUAL_BEAM = 5
_MOST_HYPOTHESES = 4000  # in one search; each has a score for every word at every step


class Decoding:
    """`generation` overrides the model's own generation settings, by fairseq's names: beam=1, lenpen=0.6."""

    def __init__(self, model: GeneratorHubInterface, **generation: Any) -> None:
        self.model = model
        settings = generation_settings(model, generation)
        self.settings: Any = OmegaConf.to_container(settings, resolve=True, enum_to_str=True)
        self._generator = model.task.build_generator(model.models, settings)
        self._data_sources = data_source_tags(model.tgt_dict)
        self._as_text = lru_cache(maxsize=_TRANSLATIONS_REMEMBERED)(lambda pieces: written(model, pieces, "").line)

    def batches(self, numbered: Iterable[tuple[int, Sentence]]) -> list[Batch]:
        """Batches for `search`. A narrow beam gets more sentences, since a batch's last steps are slow for few rows."""
        times = max(_USUAL_BEAM // self.settings["beam"], 1)
        groups = defaultdict(list)
        for line, sentence in numbered:
            groups[len(sentence.pieces) if depends_on_batch(self.settings) else None].append((line, sentence))
        return [batch for group in groups.values() for batch in make_batches(self.model, group, times=times)]

    def search(self, batch: Batch) -> list[Sentence]:
        """Each row's best translation. Its `line` is what fairseq-interactive prints after D-."""
        return [best for best, *_ in self.candidates(batch, 1)]

    def candidates(self, batch: Batch, count: int) -> list[list[Sentence]]:
        """Up to `count` translations of each row, best first."""
        hypotheses = self._hypotheses(batch)
        dictionary = self.model.tgt_dict
        tags = getattr(self._generator, "symbols_to_strip_from_output", ())
        unprinted = {dictionary.bos(), dictionary.eos(), *tags, *self._data_sources}

        def translation(source: Sentence, tokens: Tensor) -> Sentence:
            pieces = tuple(dictionary[token] for token in tokens.tolist() if token not in unprinted)
            return as_sentence(
                self.model, self._as_text(pieces), f"the translation of {source.where}", pieces, target=True
            )

        rows = zip(batch.sentences, hypotheses, strict=True)
        return [[translation(source, each["tokens"]) for each in found[:count]] for source, found in rows]

    def _hypotheses(self, batch: Batch) -> list[Any]:
        """For each row, what fairseq finds for that sentence alone."""
        groups = self._searched_together(batch)
        if len(groups) > 1:
            return self._hypotheses_by_group(batch, groups)
        models = self.model.models
        generator = self._generator
        forced = {}
        if isinstance(self.model, BARTHubInterface):  # as its own `generate` does
            source = batch.sample["net_input"]["src_tokens"]
            forced["prefix_tokens"] = source.new_full((len(source), 1), self.model.tgt_dict.bos())
        with self._running(batch, generator.beam_size), ExitStack() as shortcuts:
            for member in models if isinstance(generator, SequenceGenerator) else ():
                shortcuts.enter_context(sharing_the_source(member, generator.beam_size))
            return self.model.task.inference_step(generator, models, batch.sample, **forced)

    def _searched_together(self, batch: Batch) -> list[list[int]]:
        """The rows, in groups that one search can take."""
        by_length = defaultdict(list)
        for row, sentence in enumerate(batch.sentences):
            by_length[len(sentence.pieces) if depends_on_batch(self.settings) else None].append(row)
        size = max(_MOST_HYPOTHESES // self.settings["beam"], 1)
        return [rows[first : first + size] for rows in by_length.values() for first in range(0, len(rows), size)]

    def _hypotheses_by_group(self, batch: Batch, groups: list[list[int]]) -> list[Any]:
        found: dict[int, Any] = {}
        for rows in groups:
            for part in make_batches(self.model, [(row, batch.sentences[row]) for row in rows]):
                lines = [batch.lines[row] for row in part.lines]
                found.update(zip(part.lines, self._hypotheses(replace(part, lines=lines)), strict=True))
        return [found[row] for row in range(len(batch.lines))]

    def follow(self, batch: Batch, targets: Sequence[Sentence], *, member: int | None = None) -> Followed:
        """Feed the decoder one target for each row. An ensemble needs the number of a `member`."""
        chosen = _member_of(self.model, member)
        if not can_follow(chosen):
            raise InputError(
                "a non-autoregressive decoder cannot follow a given translation: study this model's encoder"
            )
        start = self.start(batch)
        dictionary = self.model.tgt_dict
        pieces = [token_ids(target.pieces, dictionary) for target in targets]
        with self._running(batch, beam=1):
            encoded = run_encoder(self.model, batch, member=member)
            decoded = run_decoder(chosen.decoder, self._padded([start + row for row in pieces]), encoded)
        return Followed(chosen, decoded, len(start), self._padded([[*row, dictionary.eos()] for row in pieces]))

    @contextmanager
    def _running(self, batch: Batch, beam: int) -> Iterator[None]:
        models = self.model.models
        with state_of(models[0]).lock, reading(models, batch.rows), at_beam(self.model, beam):
            yield

    def _padded(self, rows: list[list[int]]) -> Tensor:
        tokens = data_utils.collate_tokens(list(map(torch.tensor, rows)), self.model.tgt_dict.pad())
        return tokens.to(self.model.device)

    def start(self, batch: Batch) -> list[int]:
        """What the decoder reads before a translation: end-of-sentence, a language tag or both, and BART's <s>."""
        recorder = _StartRecorder(self._generator.eos)
        start = self.model.task.inference_step(recorder, self.model.models, batch.sample)
        return [*start, self.model.tgt_dict.bos()] if starts_with_bos(self.model) else start


class _StartRecorder:
    """Stands in for a generator, and returns the tokens with which the task asks it to start."""

    def __init__(self, eos: int) -> None:
        self._eos = eos

    def generate(self, *args: Any, prefix_tokens: Any = None, bos_token: int | None = None, **kwargs: Any) -> list[int]:
        prefix = [] if prefix_tokens is None else prefix_tokens[0].tolist()
        return [self._eos if bos_token is None else bos_token, *prefix]


def run_encoder(model: GeneratorHubInterface, batch: Batch, *, member: int | None = None) -> Any:
    """The encoder alone, with its output as the decoder takes it."""
    chosen = _member_of(model, member)
    with reading([chosen], batch.rows):
        return chosen.encoder.forward_torchscript(batch.sample["net_input"])


def _member_of(model: GeneratorHubInterface, number: int | None) -> BaseFairseqModel:
    return only_member(model.models) if number is None else model.models[number]


def source_starts(member: BaseFairseqModel, batch: Batch) -> list[int]:
    """For each row, the position of the encoder's state for its first piece."""
    tokens = batch.sample["net_input"]["src_tokens"]
    dictionary = member.encoder.dictionary
    paddings = architecture_of(member).source_padding(tokens).int().argmin(dim=1).tolist()
    pad = dictionary.pad()
    starts = []
    for row, sentence, padding in zip(tokens.tolist(), batch.sentences, paddings, strict=True):
        unpadded = [token for token in row if token != pad]
        starts.append(padding + first_piece(unpadded, sentence, dictionary))
    return starts
