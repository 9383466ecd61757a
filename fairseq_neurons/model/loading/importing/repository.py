"""The files of a Hugging Face model in a folder. They are read as data, and nothing in them is run."""

import json
import pickle
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from fairseq_neurons.runtime.errors import InputError

CONFIG = "config.json"
WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # the first is preferred; either may be in shards
_AGAIN = "download or save the model again"


@dataclass(frozen=True)
class Repository:
    name: str  # for messages
    folder: Path

    def has(self, file: str) -> bool:
        return (self.folder / file).is_file()

    def read(self, file: str) -> bytes:
        if not self.has(file):
            raise InputError(f"{self.name} has no {file}: save its tokenizer beside the model, with save_pretrained")
        return (self.folder / file).read_bytes()

    def json(self, file: str) -> dict[str, Any]:
        content = self.read(file)
        try:
            return dict(json.loads(content))
        except (TypeError, ValueError):
            raise self.damaged(file) from None

    def optional_json(self, file: str) -> dict[str, Any]:
        return self.json(file) if self.has(file) else {}

    def damaged(self, file: str) -> InputError:
        return InputError(f"{self.folder / file} is damaged, or a pointer of Git LFS: {_AGAIN}")

    @cached_property
    def config(self) -> dict[str, Any]:
        """With the settings for generation, which newer models keep in a file of their own."""
        generation = self.optional_json("generation_config.json")
        return self.json(CONFIG) | {name: value for name, value in generation.items() if value is not None}

    @cached_property
    def tokenizer_config(self) -> dict[str, Any]:
        return self.optional_json("special_tokens_map.json") | self.optional_json("tokenizer_config.json")

    def weight_files(self) -> list[str]:
        for name in WEIGHTS:
            if self.has(name):
                return [name]
            if self.has(f"{name}.index.json"):
                return sorted({Path(shard).name for shard in self.json(f"{name}.index.json")["weight_map"].values()})
        return []

    def weights(self) -> dict[str, Tensor]:
        """In the precision of their files, which stay mapped where the format allows it."""
        files = self.weight_files()
        if not files:
            raise InputError(f"{self.name} has neither {' nor '.join(WEIGHTS)}: choose a model with weights for torch")
        return {name: value for file in files for name, value in self._weights_in(file).items()}

    def _weights_in(self, file: str) -> dict[str, Tensor]:
        path = self.folder / file
        if not path.is_file():
            raise InputError(f"{path}: this shard is missing; {_AGAIN}")
        try:
            if path.suffix == ".safetensors":
                return load_file(path)
            return torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        except pickle.UnpicklingError:
            raise InputError(
                f"{path} is damaged, or holds more than weights and could run code: save the model as safetensors"
            ) from None
        except (SafetensorError, RuntimeError, EOFError):
            raise self.damaged(file) from None
