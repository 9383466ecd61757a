"""Generation under an edit, beside stock `fairseq-generate`, on the bundled LSTM."""

import sys
from functools import partial
from pathlib import Path

from measuring import BUNDLED, command, in_turns, ratio, write_data

SENTENCES = 500
SEARCH = [*BUNDLED, "--batch-size", 64, "--max-len-b", 60]
EDIT = ["--task", "neuron_translation", "--erase-neurons", 3]


def main(folder: Path) -> None:
    generate = partial(command, "fairseq-generate", *write_data(folder, SENTENCES), *SEARCH)
    stock, edited = in_turns(generate, partial(generate, *EDIT))
    job = f"generation with an edit, {SENTENCES} sentences"
    ratio(job, "stock `fairseq-generate`", edited.seconds, stock.seconds, 1.03)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
