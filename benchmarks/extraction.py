"""From text to a store, beside the bare encoder on batches that are already made."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from measuring import in_turns, ratio, sample, seconds, train, write_data

from fairseq_neurons import BUNDLE, extract, load_model
from fairseq_neurons.model.inputs.parallel import ParallelText

T5_SENTENCES = 400


def compare(name: str, model: Any, text: list[str], store: Path, at_most: float | None) -> None:
    encoder = model.models[0].encoder
    with patch.object(encoder, "forward_torchscript", wraps=encoder.forward_torchscript) as calls:
        extract(model, text, store)
    same = [call.args[0] for call in calls.call_args_list]
    stock = [batch.sample["net_input"] for batch in ParallelText(model, text).batches()]

    @torch.no_grad()
    def encode(batches: list[dict[str, torch.Tensor]]) -> None:
        for batch in batches:
            encoder.forward_torchscript(batch)

    jobs = partial(extract, model, text, store), partial(encode, same), partial(encode, stock)
    ours, on_same, on_stock = in_turns(*(partial(seconds, job) for job in jobs), rounds=2)
    ratio(f"extraction, {name}", "the bare encoder on the same batches", ours, on_same, at_most)
    ratio("the same", "the bare encoder on fairseq's batches of the whole text", ours, on_stock, None)


def as_long_as_the_uns(lines: list[str]) -> list[str]:
    return [" ".join(lines[start : start + 3]) for start in range(len(lines))]


def of_t5(folder: Path) -> None:
    model = load_model("google-t5/t5-small", source_lang="en", target_lang="fr", cpu=True)
    text = as_long_as_the_uns(sample("en"))[:T5_SENTENCES]
    compare(f"t5-small, {len(text)} sentences", model, text, folder / "t5.store", 1.2)


def of_lstms(folder: Path) -> None:
    train(write_data(folder), folder, "--arch lstm_charcnn")
    text = as_long_as_the_uns((folder / "test.en-es.en").read_text("utf-8").splitlines()) * 2
    for name, checkpoint in {"paper-size": folder / "checkpoint_last.pt", "bundled": BUNDLE / "model1.pt"}.items():
        compare(f"{name} LSTM", load_model(BUNDLE, checkpoint, cpu=True), text, folder / f"{name}.store", None)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    of_t5(Path(sys.argv[1]))
    of_lstms(Path(sys.argv[1]))
