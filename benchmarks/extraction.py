"""From tokenised text to a store, beside the bare encoder on batches that are already made."""

import logging
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from measuring import in_turns, ratio, seconds, train, write_data

from fairseq_neurons import BUNDLE, extract, load_model
from fairseq_neurons.model.inputs.batches import make_batches, tokenise
from fairseq_neurons.text.reading import as_text


def compare(name: str, folder: Path, checkpoint: Path, at_most: float) -> None:
    model = load_model(BUNDLE, checkpoint, cpu=True)
    lines = (folder / "test.en-es.en").read_text("utf-8").splitlines()
    text = [" ".join(lines[start : start + 3]) for start in range(len(lines))] * 2  # as long as the UN's sentences
    encoder = model.models[0].encoder
    store = folder / "a.store"
    with patch.object(encoder, "forward_torchscript", wraps=encoder.forward_torchscript) as calls:
        extract(model, text, store)
    same = [call.args[0] for call in calls.call_args_list]
    stock = [batch.sample["net_input"] for batch in make_batches(model, tokenise(model, as_text(text)))]

    @torch.no_grad()
    def encode(batches: list[dict[str, torch.Tensor]]) -> None:
        for batch in batches:
            encoder.forward_torchscript(batch)

    jobs = partial(extract, model, text, store), partial(encode, same), partial(encode, stock)
    ours, on_same, on_stock = in_turns(*(partial(seconds, job) for job in jobs))
    ratio(f"extraction, {name}", "the bare encoder on the same batches", ours, on_same, at_most)
    ratio("the same", "the bare encoder on fairseq's batches of the whole text", ours, on_stock, None)


def main(folder: Path) -> None:
    train(write_data(folder), folder, "--arch lstm_charcnn")
    compare("paper-size model", folder, folder / "checkpoint_last.pt", 1.25)
    compare("bundled model", folder, BUNDLE / "model1.pt", 1.25)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
