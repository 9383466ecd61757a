"""The options of extraction."""

from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.runtime.options import Settings, option
from fairseq_neurons.text.words import Pool

Precision = Literal["float32", "float16"]


@dataclass(frozen=True)
class ExtractionSettings(Settings):
    pool: Pool = option("last", "which of a word's pieces stand for it")
    dtype: Precision = option("float32", "of the stored numbers")
