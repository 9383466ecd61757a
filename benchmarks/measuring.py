"""What the benchmarks share. A figure is CPU time on one thread, beside another from the same run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons import BUNDLE

USER_DIR = Path(__file__).parents[1] / "user_dir"
BUNDLED = ["--path", BUNDLE / "model1.pt", "-s", "en", "-t", "es", "--tokenizer", "moses", "--cpu"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident; a child inherits its parent's peak, so measure it from a small one
    output: str


def command(*arguments: object) -> Cost:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        child = subprocess.Popen(list(map(str, arguments)), stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        if status:
            sys.exit(f"{arguments[0]} failed:\n{output.read()[-2000:]}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return Cost(usage.ru_utime + usage.ru_stime, megabytes, output.read())


def python(code: str, *arguments: object) -> Cost:
    return command(sys.executable, "-c", code, *arguments)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def in_turns(*jobs: Callable[[], Any], rounds: int = 3) -> list[Any]:
    """The least of each job's results. They take turns, so that a slow spell of the machine hits all alike."""
    return [min(results) for results in zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)]


def row(job: str, beside: str, measured: str, target: str, met: bool | None) -> None:
    verdict = ": **not met**" if met is not None and not met else ""
    print(f"| {job} | {beside} | {measured} | {target}{verdict} |", flush=True)


def ratio(job: str, beside: str, ours: float, theirs: float, at_most: float | None) -> None:
    measured = f"{ours / theirs:.2f} × ({ours:.3g} s, {theirs:.3g} s)"
    target = f"≤ {at_most} ×" if at_most else ""
    row(job, beside, measured, target, None if at_most is None else ours / theirs <= at_most)


def sample(language: str) -> list[str]:
    return (BUNDLE / f"sample.{language}").read_text("utf-8").splitlines()


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def write_data(folder: Path, sentences: int = 1000) -> list[object]:
    """The sample sentences, tokenised, as every split of a data folder. Returns the flags that read it."""
    from sacremoses import MosesTokenizer

    for language in ("en", "es"):
        moses = MosesTokenizer(language)
        lines = [moses.tokenize(line, aggressive_dash_splits=True, return_str=True) for line in sample(language)]
        (folder / f"dict.{language}.txt").write_bytes((BUNDLE / f"dict.{language}.txt").read_bytes())
        for split in ("train", "valid", "test"):
            write_lines(folder / f"{split}.en-es.{language}", lines[:sentences])
    return [folder, "--dataset-impl", "raw", "--num-workers", 0, "--user-dir", USER_DIR]


def train(data: list[object], output: Path, flags: str, updates: int = 1) -> Cost:
    settings = "-s en -t es --cpu --optimizer sgd --lr 0.1 --clip-norm 5 --batch-size 64 --disable-validation"
    settings += f" --log-format json --log-interval 1 --no-epoch-checkpoints --max-update {updates} {flags}"
    return command("fairseq-train", *data, "--save-dir", output, *settings.split())
