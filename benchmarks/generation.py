"""Generation under an edit, and an erasure sweep, beside what a user would write, on the bundled model."""

import json
import os
import re
import sys
from functools import partial
from pathlib import Path

from measuring import BUNDLED, Cost, command, in_turns, python, ratio, row, sample, write_data, write_lines

from fairseq_neurons import BUNDLE

SENTENCES = 500
SEARCH = [*BUNDLED, "--batch-size", 64, "--max-len-b", 60]
EDITING = ["--task", "neuron_translation"]
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}  # as our sweep does for itself
LOOP = """
import json, sys, sacrebleu
from pathlib import Path
from fairseq_neurons import BUNDLE, Erase, intervene, load_model, load_ranking
folder = Path(sys.argv[1])
model = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True, batch_size=64, max_len_b=60)
source, reference = ((folder / language).read_text("utf-8").splitlines() for language in ("en", "es"))
encoded = [model.encode(line) for line in source]
ranking = load_ranking(folder / "model1.maxcorr.json")
saved = json.loads((folder / "erasure.json").read_bytes())
for point in [saved["untouched"], *saved["points"]]:
    edits = [Erase(getattr(ranking, point["end"])(point["count"]))] if point["count"] else []
    with intervene(model, edits):
        found = model.generate(encoded, beam=int(sys.argv[2]))
    translations = [model.decode(hypotheses[0]["tokens"]) for hypotheses in found]
    sacrebleu.corpus_bleu(translations, [reference]), sacrebleu.corpus_chrf(translations, [reference])
"""


def generate(data: list[object], *flags: object) -> Cost:
    return command("fairseq-generate", *data, *SEARCH, *flags)


def sweep(folder: Path, data: list[object], beam: int) -> None:
    source, reference = (write_lines(folder / language, sample(language)[:SENTENCES]) for language in ("en", "es"))
    ranking = folder / "model1.maxcorr.json"
    flags = ["--ranking", ranking, "--random-rankings", 0, "--amounts", "5%,10%,20%"]
    flags += ["--source", source, "--reference", reference, "--beam", beam]
    ours = command("fairseq-neurons-erase", BUNDLE, *SEARCH, *flags, "--output", folder, "--overwrite").seconds
    saved = json.loads((folder / "erasure.json").read_bytes())
    points = [saved["untouched"], *saved["points"]]
    runs = 0.0
    same = list[bool]()
    for point in points:
        edit = [*EDITING, "--erase-ranking", ranking, f"--erase-{point['end']}", point["count"]]
        run = generate(data, *(edit if point["count"] else []), "--beam", beam)
        runs += run.seconds
        lines = (folder / point["translations"]).read_text("utf-8").splitlines()
        same += [lines[int(line)] == text for line, text in re.findall(r"^D-(\d+)\t.*\t(.*)$", run.output, re.M)]
    row(
        f"a sweep of {len(points)} points with intervals and a figure, {SENTENCES} sentences, beam {beam}",
        "a run of `fairseq-generate` for each point",
        f"{runs / ours:.2f} × faster ({ours:.3g} s, {runs:.3g} s); {sum(same):,} of {len(same):,} translations equal",
        "all equal",
        all(same),
    )
    loop = python(LOOP, folder, beam).seconds
    measured = f"{loop / ours:.2f} × faster ({ours:.3g} s, {loop:.3g} s)"
    row("the same", "a loop in one process, with `intervene` and sacreBLEU", measured, "", None)


def main(folder: Path) -> None:
    os.environ.update(KEEP_FREED_MEMORY)
    data = write_data(folder, SENTENCES)
    stock, edited = in_turns(partial(generate, data), partial(generate, data, *EDITING, "--erase-neurons", 3))
    job = f"generation with an edit, {SENTENCES} sentences"
    ratio(job, "stock `fairseq-generate`", edited.seconds, stock.seconds, 1.03)
    stores = [folder / f"model{n}.store" for n in (1, 2)]
    for store in stores:
        text = ["--input", BUNDLE / "sample.en", "--output", store]
        command("fairseq-neurons-extract", BUNDLE, *BUNDLED, "--path", BUNDLE / f"{store.stem}.pt", *text)
    command("fairseq-neurons-rank", *stores, "--output", folder)
    for beam in (1, 5):
        sweep(folder, data, beam)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
