"""Following sentences through fairseq's own `translate`, so that edits can find their words and lines."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.inputs.spelling import note_codes
from fairseq_neurons.model.state import Row, reading
from fairseq_neurons.model.wrapping import around

_SENTENCE = "_neuron_sentence"
_ROWS = "_neuron_rows"


@contextmanager
def tracing_words(model: GeneratorHubInterface) -> Iterator[None]:
    """Carry each sentence through `model.translate`, from `encode` to the batch that it lands in."""

    note_codes(model.bpe, model.src_dict, model.tgt_dict)

    def split(text: str) -> str:
        return model.apply_bpe(model.tokenize(text))

    def encode(stock: Callable[..., Tensor], sentence: str, *more: str, **options: Any) -> Tensor:
        tokens = stock(sentence, *more, **options)
        if not more:  # BART also takes pairs of sentences
            traced = as_sentence(model, sentence, f"the sentence {sentence[:40]!r}")
            setattr(tokens, _SENTENCE, replace(traced, encode=split))
        return tokens

    def build_batches(stock: Callable[..., Any], tokens: list[Tensor], *args: Any) -> Iterator[dict[str, Any]]:
        known = getattr(tokens, _ROWS, None)  # BART hands the source of each batch back, to be batched again
        known = known or [Row(line, getattr(row, _SENTENCE, None)) for line, row in enumerate(tokens)]
        for batch in stock(tokens, *args):
            rows = [known[line] for line in batch["id"].tolist()]
            setattr(batch["net_input"]["src_tokens"], _ROWS, rows)
            yield batch | {_ROWS: lambda rows=rows: rows}  # fairseq rebuilds the tuples of a sample, but no function

    def step(stock: Callable[..., Any], generator: Any, models: Any, sample: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as context:
            if _ROWS in sample:
                context.enter_context(reading(models, sample[_ROWS]()))
            return stock(generator, models, sample, *args, **kwargs)

    with (
        around(model, "encode", encode),
        around(model, "_build_batches", build_batches),
        around(model.task, "inference_step", step),
    ):
        yield
