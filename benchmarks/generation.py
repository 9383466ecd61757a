"""Generation under an edit, and an erasure sweep, beside fairseq-generate, on the bundled model."""

import json
import re
import sys
from functools import partial
from pathlib import Path

from measuring import BUNDLED, Cost, command, in_turns, ratio, row, sample, write_data, write_lines

from fairseq_neurons import BUNDLE

SEARCH = [*BUNDLED, "--batch-size", 64, "--max-len-b", 60]
EDITING = ["--task", "neuron_translation"]


def generate(data: list[object], *flags: object) -> Cost:
    return command("fairseq-generate", *data, *SEARCH, *flags)


def sweep(folder: Path, data: list[object], beam: int) -> None:
    source, reference = (write_lines(folder / language, sample(language)[:1000]) for language in ("en", "es"))
    flags = ["--ranking", folder / "model1.maxcorr.json", folder / "model1.variance.json", "--random-rankings", 0]
    flags += ["--amounts", "1%,5%,10%,15%,20%", "--source", source, "--reference", reference, "--beam", beam]
    ours = command("fairseq-neurons-erase", BUNDLE, *SEARCH, *flags, "--output", folder, "--overwrite").seconds
    runs, same = 0.0, list[bool]()
    for point in json.loads((folder / "erasure.json").read_bytes())["points"]:
        edit = ["--erase-ranking", folder / f"{point['ranking']}.json", f"--erase-{point['end']}", point["count"]]
        run, saved = (
            generate(data, *EDITING, *edit, "--beam", beam),
            (folder / point["translations"]).read_text("utf-8"),
        )
        runs, lines = runs + run.seconds, saved.splitlines()
        same += [lines[int(line)] == text for line, text in re.findall(r"^D-(\d+)\t.*\t(.*)$", run.output, re.M)]
    row(
        f"a 20-point erasure sweep and its scores, 1,000 sentences, beam {beam}",
        "20 runs of `fairseq-generate`, same batch size",
        f"{runs / ours:.2f} × faster ({ours:.3g} s, {runs:.3g} s); {sum(same):,} of {len(same):,} translations equal",
        "≥ 2.5 ×; all equal",
        runs / ours >= 2.5 and all(same),
    )


def main(folder: Path) -> None:
    data = write_data(folder)
    stock, edited = in_turns(partial(generate, data), partial(generate, data, *EDITING, "--erase-neurons", 3), rounds=4)
    ratio("generation with an edit, 1,000 sentences", "stock `fairseq-generate`", edited.seconds, stock.seconds, 1.03)
    stores = [folder / f"model{n}.store" for n in (1, 2)]
    for store in stores:
        text = ["--input", BUNDLE / "sample.en", "--output", store]
        command("fairseq-neurons-extract", BUNDLE, *BUNDLED, "--path", BUNDLE / f"{store.stem}.pt", *text)
    command("fairseq-neurons-rank", *stores, "--output", folder)
    for beam in (1, 5):
        sweep(folder, data, beam)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
