"""What `neuron_<task>` puts around a sentence: an imported model's prompt and tags, and any --source-prefix."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, Dictionary, LanguagePairDataset
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_neurons.model.inputs.frames import Frame, note_frame
from fairseq_neurons.model.inputs.tokens import data_source_tags
from fairseq_neurons.model.loading.importing.record import IMPORTED, SOURCE_PREFIX, Imported
from fairseq_neurons.runtime.errors import InputError

_LIKE_A_TAG = re.compile(r"[_<>\[\]▁]")


class Framing(FairseqTask):
    """Goes in front of a stock task. For a model that needs no frame, it only passes calls on."""

    imported: Imported | None = None
    _tokenizer: Any = None
    _codes: Any = None

    def __init__(self, settings: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(settings, *args, **kwargs)
        self._settings = settings
        self._given_prefix = getattr(settings, SOURCE_PREFIX, None)
        self.load_state_dict({})

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """fairseq hands over what a checkpoint remembers just before it builds the model. The flag overrules it."""
        given = {} if self._given_prefix is None else {SOURCE_PREFIX: self._given_prefix}
        super().load_state_dict({**state_dict, **given})
        if IMPORTED in state_dict:
            self.imported = Imported.of(state_dict)
            self._frames  # noqa: B018  (refuses a language that the model lacks, before the weights are loaded)

    def build_tokenizer(self, settings: Any) -> Any:
        if self.imported:
            self.imported.check_reads_raw_text(tokenizer=getattr(settings, "_name", None))
        self._tokenizer = super().build_tokenizer(settings)
        return self._tokenizer

    def build_bpe(self, settings: Any) -> Any:
        if self.imported:
            self.imported.check_reads_raw_text(bpe=getattr(settings, "_name", None))
        self._codes = self._imported_codes or super().build_bpe(settings)
        self._frames  # noqa: B018  (refuses a prefix that the model cannot read, now that it can be split)
        return self._codes

    def build_dataset_for_inference(self, src_tokens: Sequence[Tensor], src_lengths: Any, *args: Any, **kw: Any) -> Any:
        if self.imported and self._codes is None:
            raise InputError(f"from_pretrained leaves out the pieces of {self.imported.name}: use load_model")
        source, _ = self._frames
        if source.before or source.after:
            src_tokens = [_framed(source, row) for row in src_tokens]
            src_lengths = np.array([len(row) for row in src_tokens])
        return super().build_dataset_for_inference(src_tokens, src_lengths, *args, **kw)

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        if not (self.imported or self._prefix):
            return
        data = self.datasets[split]
        if not isinstance(data, LanguagePairDataset):
            raise InputError("this task's binarised data cannot take a --source-prefix: binarise it with the text")
        source, target = self._frames
        data.src = _FramedRows(data.src, source)
        data.src_sizes = data.sizes = data.src.sizes
        if data.tgt is not None:
            data.tgt = _FramedRows(data.tgt, target)
            data.tgt_sizes = data.tgt.sizes
            data.sizes = np.stack([data.src_sizes, data.tgt_sizes], axis=1)
        if self.imported:
            data.eos = self._decoder_start  # which fairseq only uses to start the decoder's input

    def build_generator(self, *args: Any, **kwargs: Any) -> Any:
        generator = super().build_generator(*args, **kwargs)
        if hasattr(generator, "symbols_to_strip_from_output"):
            tags = self._frames[1].tags if self.imported else data_source_tags(self.target_dictionary)
            generator.symbols_to_strip_from_output |= tags
        return generator

    def inference_step(self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if not self.imported:
            return super().inference_step(generator, models, sample, *args, **kwargs)
        _, target = self._frames
        if kwargs.get("prefix_tokens") is None and target.before:
            source = sample["net_input"]["src_tokens"]
            kwargs["prefix_tokens"] = source.new_tensor([target.before] * len(source))
        with torch.no_grad():
            return generator.generate(models, sample, bos_token=self._decoder_start, **kwargs)

    @property
    def _prefix(self) -> str | None:
        return self.state_dict().get(SOURCE_PREFIX)

    @cached_property
    def _imported_codes(self) -> Any:
        return self.imported.build_codes() if self.imported else None

    @cached_property
    def _direction(self) -> tuple[str, str]:
        assert self.imported is not None
        source, target = self._settings.source_lang, self._settings.target_lang
        return self.imported.direction(source, target, own_prefix=self._prefix is not None)

    @cached_property
    def _frames(self) -> tuple[Frame, Frame]:
        """Of the source and the target. The dictionaries learn them here, before the model first runs."""
        if self.imported:
            source, target = self._imported_frames(self.imported)
        else:
            source, target = Frame(self._tokens_of(self._prefix)), Frame()
        note_frame(target, self.target_dictionary)
        note_frame(source, self.source_dictionary)  # last, for a task whose two dictionaries are one object
        return source, target

    @cached_property
    def _decoder_start(self) -> int:
        assert self.imported is not None
        (token,) = self._tags([self.imported.tagging.decoder_start], self.target_dictionary)
        return token

    def _imported_frames(self, imported: Imported) -> tuple[Frame, Frame]:
        source, target = self.source_dictionary, self.target_dictionary
        tagging = imported.tagging
        if self._prefix is None:
            prompt = tuple(map(source.index, self._imported_codes.encode(imported.prompt(*self._direction)).split()))
        else:
            prompt = self._tokens_of(self._prefix)
        before = (*self._tags(tagging.before_source, source), *prompt)
        return (
            Frame(before, self._tags(tagging.after_source, source), _known(imported.tags, source)),
            Frame(self._tags(tagging.before_target, target), (), _known(imported.tags, target)),
        )

    def _tags(self, templates: Sequence[str], dictionary: Dictionary) -> tuple[int, ...]:
        source, target = self._direction
        tags = [template.replace("{source}", source).replace("{target}", target) for template in templates]
        if not all(tag in dictionary for tag in tags):
            raise InputError(f"the dictionaries lack the tag {tags[0]}: binarise with those of the imported model")
        return tuple(map(dictionary.index, tags))

    def _tokens_of(self, prefix: str | None) -> tuple[int, ...]:
        """A tag is kept whole. Other words are split like the text, if the command has the codes."""
        dictionary = self.source_dictionary
        pieces = []
        for word in (prefix or "").split():
            pieces += [word] if word in dictionary and _LIKE_A_TAG.search(word) else self._split(word)
        unknown = [piece for piece in pieces if piece not in dictionary]
        if unknown:
            raise InputError(
                f"--source-prefix: the model does not know {unknown[0]!r}; give the prefix as in its training data, "
                "in symbols of its source dictionary"
            )
        return tuple(map(dictionary.index, pieces))

    def _split(self, word: str) -> list[str]:
        for step in (self._tokenizer, self._imported_codes or self._codes):
            word = word if step is None else step.encode(word)
        return word.split()


class _FramedRows(BaseWrapperDataset):
    def __init__(self, dataset: Any, frame: Frame) -> None:
        super().__init__(dataset)
        self._frame = frame

    def __getitem__(self, index: int) -> Tensor:
        return _framed(self._frame, self.dataset[index])

    @property
    def sizes(self) -> np.ndarray:
        """At most."""
        return np.asarray(self.dataset.sizes) + len(self._frame.before) + len(self._frame.after)


def _framed(frame: Frame, row: Tensor) -> Tensor:
    return row.new_tensor(frame.around(row.tolist()))


def _known(symbols: Sequence[str], dictionary: Dictionary) -> frozenset[int]:
    return frozenset(dictionary.index(symbol) for symbol in symbols if symbol in dictionary)
