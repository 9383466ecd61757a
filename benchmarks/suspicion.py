"""Scoring translations without tracing them, beside `fairseq-generate --score-reference`.

Both are whole commands. Ours starts from plain text, and fairseq's from text that is already in pieces.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from measuring import USER_DIR, command, in_turns, ratio, sample, write_lines

from fairseq_neurons import TRANSFORMER, load_model
from fairseq_neurons.model.inputs.batches import as_sentence


def in_twos(lines: list[str], count: int) -> list[str]:
    """Two sentences a line, so that no line comes twice and a cache gains nothing."""
    return [f"{lines[n % len(lines)]} {lines[(n + 1 + n // len(lines)) % len(lines)]}" for n in range(count)]


def compare(title: str, folder: Path, path: Path, count: int, **flags: Any) -> None:
    """The translations are Spanish whatever the model's language, which costs it as much as any other text."""
    data = path.parent
    model = load_model(data, path, cpu=True, **flags)
    languages = [flags["source_lang"], flags["target_lang"]]
    folder.mkdir()
    plain = list[Path]()
    for language, lines in zip(languages, (sample("en"), sample("es")), strict=True):
        lines = in_twos(lines, count)
        pieces = [" ".join(as_sentence(model, line, line, target=bool(plain)).pieces) for line in lines]
        write_lines(folder / f"test.{'-'.join(languages)}.{language}", pieces)
        (folder / f"dict.{language}.txt").write_bytes((data / f"dict.{language}.txt").read_bytes())
        plain.append(write_lines(folder / language, lines))

    stock = ["fairseq-generate", folder, "--path", path, "--score-reference", "--dataset-impl", "raw", "--cpu"]
    stock += ["-s", languages[0], "-t", languages[1], "--num-workers", 0, "--max-tokens", 2000, "--user-dir", USER_DIR]
    stock += ["--task", "neuron_translation"]
    ours = ["fairseq-neurons-relevance", data, "--path", path, "--input", plain[0], "--target", plain[1], "--cpu"]
    ours += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    ours += ["--skip-text-checks", "--output", folder / "out", "--overwrite"]
    runs = (stock, [*ours, "--no-source-share"], [*ours, "--scores-only"])
    theirs, quickest, with_share = in_turns(*(partial(command, *run) for run in runs), rounds=1)
    job = f"suspicion, flags and log-probability of {count:,} translations, {title}"
    ratio(job, "`fairseq-generate --score-reference`", quickest.seconds, theirs.seconds, 1.3)
    ratio("the same with the source's share", "the same", with_share.seconds, theirs.seconds, None)


def main(folder: Path) -> None:
    subwords = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    bundled = TRANSFORMER / "model1.pt"
    compare("bundled Transformer", folder / "bundled", bundled, 4000, source_lang="en", target_lang="es", **subwords)
    t5 = Path(load_model("google-t5/t5-small", source_lang="en", target_lang="fr").cfg.common_eval.path)
    compare("t5-small", folder / "t5", t5, 200, source_lang="en", target_lang="fr")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
