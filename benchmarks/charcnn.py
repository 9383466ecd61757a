"""The character-CNN LSTM beside stock lstm of the same sizes, in words a second as fairseq logs them."""

import re
import statistics
import sys
from functools import partial
from pathlib import Path

from measuring import BUNDLED, command, in_turns, row, train, write_data

SIZES = {"lstm_charcnn": (1000, 500, 500), "lstm_charcnn_small": (256, 192, 128)}  # word vector, hidden, output
UPDATES = 12


def stock(vector: int, hidden: int, output: int) -> str:
    both = [f"--{x}-embed-dim {vector} --{x}-hidden-size {hidden} --{x}-layers 2" for x in ("encoder", "decoder")]
    return f"--arch lstm {' '.join(both)} --decoder-out-embed-dim {output}"


def main(folder: Path) -> None:
    def training(flags: str) -> float:
        log = train(data, folder / "unused", f"{flags} --no-save", UPDATES).output
        return 1 / statistics.median(map(float, re.findall(r'"wps": "([\d.]+)"', log)[2:]))

    def generating(*path: object) -> float:
        lengths = ["--min-len", 11, "--max-len-b", 11, "--batch-size", 64]  # so that both take the same steps
        log = command("fairseq-generate", *data, *BUNDLED, *path, *lengths).output
        return 1 / float(re.findall(r"([\d.]+) tokens/s", log)[0])

    def report(job: str, times: list[float], at_least: float) -> None:
        ours, theirs = (1 / each for each in times)
        measured = f"{ours / theirs:.2f} × its words a second ({ours:,.0f}, {theirs:,.0f})"
        target = f"≥ {at_least} ×"
        row(job, "stock `lstm` of the same sizes", measured, target, ours / theirs >= at_least)

    data = write_data(folder)
    for name, sizes in SIZES.items():
        report(f"training `{name}`", in_turns(*(partial(training, x) for x in (f"--arch {name}", stock(*sizes)))), 0.85)
    train(data, folder, stock(*SIZES["lstm_charcnn_small"]))
    times = in_turns(generating, partial(generating, "--path", folder / "checkpoint_last.pt"))
    report("generation with the bundled model", times, 0.95)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
