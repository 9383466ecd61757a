"""From tokenised text to a store, beside the bare encoder on batches that are already made."""

import logging
import sys
from pathlib import Path

import torch
from measuring import in_turns, ratio, seconds, train, write_data

from fairseq_neurons import BUNDLE, extract, load_model
from fairseq_neurons.text.batches import make_batches, tokenise
from fairseq_neurons.text.reading import as_text


def compare(name: str, folder: Path, checkpoint: Path, at_most: float) -> None:
    model = load_model(BUNDLE, checkpoint, cpu=True)
    lines = (folder / "test.en-es.en").read_text("utf-8").splitlines()
    text = [" ".join(lines[start : start + 3]) for start in range(len(lines))] * 2  # as long as the UN's sentences
    batches = make_batches(model, tokenise(model, as_text(text)))

    @torch.no_grad()
    def encode() -> None:
        for batch in batches:
            model.models[0].encoder.forward_torchscript(batch.sample["net_input"])

    ours, bare = in_turns(lambda: seconds(lambda: extract(model, text, folder / "a.store")), lambda: seconds(encode))
    ratio(f"extraction, {name}", "the bare encoder on the same batches", ours, bare, at_most)


def main(folder: Path) -> None:
    train(write_data(folder), folder, "--arch lstm_charcnn")
    compare("paper-size model", folder, folder / "checkpoint_last.pt", 1.25)
    compare("bundled model", folder, BUNDLE / "model1.pt", 1.25)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
