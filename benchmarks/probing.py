"""Scoring every neuron for a property: beside reading the activations twice, and on ten times the words."""

import sys
from pathlib import Path

from measuring import in_turns, python, ratio, row
from ranking import WORDS, write_activations

TIMED = """
import sys, time, numpy as np
from fairseq_neurons import Store, load_labels, probe
store = Store(sys.argv[1])
labels = load_labels(store, sys.argv[2])
start = time.process_time()
{}
print(time.process_time() - start)
"""
PROBE = TIMED.format("probe(store, labels)")
READ = TIMED.format("for _ in range(2): np.load(store.path).mean(0)")


def write_inputs(folder: Path, words: int) -> list[Path]:
    sentence = " ".join("yes" if word % 5 == 0 else "no" for word in range(20))
    (folder / "labels").write_text(f"{sentence}\n" * (words // 20), "utf-8")
    return [*write_activations(folder, 1, words), folder / "labels"]


def main(folder: Path) -> None:
    files = write_inputs(folder, WORDS)
    ours, reading = in_turns(lambda: float(python(PROBE, *files).output), lambda: float(python(READ, *files).output))
    ratio("probing 500 neurons on 100,000 words", "loading and averaging them twice", ours, reading, 1.5)
    small = python(PROBE, *files).megabytes
    large = python(PROBE, *write_inputs(folder, 10 * WORDS)).megabytes
    row("the same with ten times the words (2 GB)", "itself", f"{large:.0f} MB against {small:.0f}", "", None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
