"""Running the real commands, and a toy language that a tiny model learns in seconds."""

import fcntl
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fork_server import stand_ins

ROOT = Path(__file__).parents[2]
USER_DIR = ROOT / "user_dir"
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
}
TINY_CHARCNN = "--arch lstm_charcnn_small --encoder-hidden-size 24 --char-filters 32 --decoder-out-embed-dim 16"
TINY_LSTM = (
    "--arch lstm --encoder-embed-dim 12 --decoder-embed-dim 12 --decoder-out-embed-dim 12 --encoder-bidirectional"
)
TRAINING = "--optimizer adam --lr 0.02 --max-tokens 300 --num-workers 0 --cpu --log-format simple"

WORDS = {"red": "rojo", "cat": "gato", "dog": "perro", "sees": "ve", "big": "grande", "the": "el", "bird": "ave"}
SENTENCES = [
    "The children played in the garden all afternoon, and then they slept.",
    "Hello, Ana.",
    "My sister doesn't like cold soup.",
    "Run!",
    "We bought three (very old) books yesterday.",
    "Where did the doctor leave her keys?",
]
READ_AT_START_UP = ("PYTHON", "LANG", "LC_", "OMP_", "MKL_", "FAIRSEQ_NEURONS_NO_HOOK")


def run(*command, stdin="", check=True, env=None, cwd=None, fresh=False):
    """`python`, `torchrun` and `fairseq-*` are forked from fork_server.py, inside a shell script too.

    They are new processes if `fresh`, or if `env` has a variable that is read at start-up. So is `sys.executable`.
    """
    env = env or {}
    environment = {**ENVIRONMENT, **env}
    if not (fresh or command[0] == sys.executable or any(name.startswith(READ_AT_START_UP) for name in env)):
        environment["PATH"] = f"{stand_ins()}{os.pathsep}{environment['PATH']}"
    command = [str(part) for part in command]
    result = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=environment, cwd=cwd, timeout=900
    )
    assert not check or result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
    return result


def made_once(folder, fill):
    """The first of xdist's workers to ask calls `fill(folder)`, and the others wait for it."""
    done = folder.with_name(f"{folder.name}.done")
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)  # what a failed attempt left
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


def train(data, folder, flags):
    return run("fairseq-train", data, "--user-dir", USER_DIR, "--save-dir", folder, *f"{TRAINING} {flags}".split())


def printed(result, kind):
    """The last field of fairseq's S-, H- or D- lines, in the order of the input."""
    found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)$", result.stdout, re.MULTILINE)
    return [text for _, text in sorted(found, key=lambda pair: int(pair[0]))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def toy_pairs(count, seed):
    draw = random.Random(seed)
    sentences = [draw.choices(list(WORDS), k=draw.randint(1, 7)) for _ in range(count)]
    return [" ".join(words) for words in sentences], [" ".join(map(WORDS.get, words)) for words in sentences]


def refusal(main, arguments, capsys):
    """The one line with which a command of ours turns `arguments` down."""
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert stop.value.code not in (0, None)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if not line.startswith("warning: "))
    return line


def assert_one_line(result, message):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert re.fullmatch(rf"fairseq-\w+: error: .*{message}.*", result.stderr.splitlines()[-1])


def assert_same_array(found, expected):
    """numpy 1.23 has no `strict`."""
    np.testing.assert_array_equal(found, expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)


def counting(monkeypatch, owner, name, stop_after=None):
    calls, original = [], getattr(owner, name)

    def counted(*args, **kwargs):
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        calls.append(args)
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, counted)
    return calls
