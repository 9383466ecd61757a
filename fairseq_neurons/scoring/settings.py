"""The options of comparing edits."""

from dataclasses import dataclass

from fairseq_neurons.runtime.options import Settings, option

UNTOUCHED = "untouched"  # the name of the row without any edit


@dataclass(frozen=True)
class ComparisonSettings(Settings):
    baseline: str = option(UNTOUCHED, "the edit that changes are measured from, by its file's stem")
    bleu_tokenizer: str | None = option(None, "sacreBLEU's tokenizer (default: its choice for the target language)")
    seed: int = option(1, "the seed of the intervals", least=0)
