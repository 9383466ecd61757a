"""Running a model's decoder through its own task: searching for a translation, or following a given one."""

import copy
import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from fairseq.data import data_utils
from fairseq.hub_utils import GeneratorHubInterface
from omegaconf import OmegaConf
from torch import nn

from fairseq_neurons.text.batches import Batch, as_sentence, reading
from fairseq_neurons.text.tokens import token_ids
from fairseq_neurons.text.words import Sentence

_TRANSLATIONS_REMEMBERED = 100_000


class Decoding:
    """`generation` overrides the model's own generation settings, by fairseq's names: beam=1, lenpen=0.6."""

    def __init__(self, model: GeneratorHubInterface, **generation: Any) -> None:
        self.model = model
        settings = copy.deepcopy(model.cfg.generation)
        for name, value in generation.items():
            if name not in settings.keys():  # noqa: SIM118  (`in` is false for a setting whose value is None)
                raise TypeError(f"fairseq has no generation setting '{name}'")
            settings[name] = value
        self.settings: Any = OmegaConf.to_container(settings, resolve=True, enum_to_str=True)
        self._generator = model.task.build_generator(model.models, settings)
        self._as_text = functools.lru_cache(maxsize=_TRANSLATIONS_REMEMBERED)(self._detokenise)

    def search(self, batch: Batch) -> list[Sentence]:
        """Each row's best translation. Its `line` is what fairseq-interactive prints after D-."""
        with reading(batch.rows), _at_beam(self.model, self._generator.beam_size):
            hypotheses = self.model.task.inference_step(self._generator, self.model.models, batch.sample)
        dictionary, unprinted = self.model.tgt_dict, {*self._generator.symbols_to_strip_from_output}
        unprinted.add(dictionary.bos())
        translations = []
        for source, (best, *_) in zip(batch.sentences, hypotheses, strict=True):
            pieces = tuple(dictionary[token] for token in best["tokens"].tolist() if token not in unprinted)
            where = f"the translation of {source.where}"
            translations.append(as_sentence(self.model, self._as_text(pieces), where, pieces))
        return translations

    def follow(self, batch: Batch, targets: Sequence[Sentence]) -> int:
        """Feed the decoder one target for each row. Returns the position at which it reads their first pieces."""
        start, dictionary = self.start(batch), self.model.tgt_dict
        rows = [torch.tensor(start + token_ids(target.pieces, dictionary)) for target in targets]
        tokens = data_utils.collate_tokens(rows, dictionary.pad()).to(self.model.device)
        (member,) = self.model.models
        with reading(batch.rows), _at_beam(self.model, 1):
            member.decoder.forward(tokens, encoder_out=member.encoder.forward_torchscript(batch.sample["net_input"]))
        return len(start)

    def start(self, batch: Batch) -> list[int]:
        """What the task has the decoder read before a translation: end-of-sentence, a language tag, or both."""
        recorder = _StartRecorder(self._generator.eos)
        return self.model.task.inference_step(recorder, self.model.models, batch.sample)

    def _detokenise(self, pieces: tuple[str, ...]) -> str:
        joined = data_utils.post_process(" ".join(pieces), self.model.cfg.common_eval.post_process)
        return self.model.detokenize(self.model.remove_bpe(joined))


class _StartRecorder:
    """Stands in for a generator, and returns the tokens with which the task asks it to start."""

    def __init__(self, eos: int) -> None:
        self._eos = eos

    def generate(self, *args: Any, prefix_tokens: Any = None, bos_token: int | None = None, **kwargs: Any) -> list[int]:
        prefix = [] if prefix_tokens is None else prefix_tokens[0].tolist()
        return [self._eos if bos_token is None else bos_token, *prefix]


@contextmanager
def _at_beam(model: nn.Module, beam: int) -> Iterator[None]:
    """fconv and BART take shortcuts for the beam size that they were last prepared for, and err at any other."""
    shortcuts: list[Any] = [module for module in model.modules() if (getattr(module, "beam_size", None) or 1) > 1]
    before = [module.beam_size for module in shortcuts]
    try:
        for module in shortcuts:
            module.beam_size = beam
        yield
    finally:
        for module, size in zip(shortcuts, before, strict=True):
            module.beam_size = size
