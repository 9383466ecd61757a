"""Every bad input against every command that takes a source and a target. A new command joins COMMANDS by one line."""

import functools
import importlib
import re
from dataclasses import dataclass, field

import numpy as np
import pytest
from fairseq.models.transformer import TransformerEncoderBase
from support import refusal, write_lines

from fairseq_neurons import Ranking
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model import loading
from fairseq_neurons.runtime.origin import Origin

READ, SCORED = "read by the decoder", "compared with translations"
SWEEP = "--ranking {ranking} --amounts 1 --random-rankings 0"
# The command's arguments, and what it does with the target. A table holds the same lines in its columns.
COMMANDS = {
    "erase": (f"erase --source {{source}} --reference {{target}} {SWEEP}", SCORED),
    "erase, loss": (f"erase --source {{source}} --reference {{target}} --metric loss {SWEEP}", READ),
    "erase, contrastive": (f"erase --contrastive {{contrastive}} {SWEEP}", READ),
    "evaluate": ("evaluate --source {source} --reference {target}", SCORED),
    "control": ("control --property tense --input {source} --reference {target}", SCORED),
    "extract": ("extract --neuron-site decoder --input {source} --target {target}", READ),
    "features": ("features --input {source} --target {target}", READ),
    "heads": ("heads --source {source} --reference {target}", READ),
    "lens": ("lens --input {source} --target {target}", READ),
    "patch": ("patch --pairs {pairs}", READ),
    "relevance": ("relevance --input {source} --target {target}", READ),
    "relevance, scores": ("relevance --input {source} --target {target} --scores-only", READ),
}
LINES = 40


@dataclass
class Case:
    """`source` and `target` make the files from the good ones. `flags` replace the model's own."""

    message: str
    source: object = lambda good: good.source
    target: object = lambda good: good.target
    flags: dict = field(default_factory=dict)
    only: str | None = None


def losing(line):
    return lambda good: [*good.target[:line], *good.target[line + 1 :], "Y una frase más."]


def with_a_blank(line):
    return lambda good: [*good.target[:line], "", *good.target[line:-1]]


CASES = {
    "short codes": Case("give the --bpe-codes that split", flags={"--bpe-codes": "{short_codes}"}),
    "no codes": Case("--bpe subword_nmt", flags={"--bpe": None, "--bpe-codes": None}),
    "no tokenizer": Case("add --tokenizer moses", flags={"--tokenizer": None}),
    "no tokenizer, few lines": Case(
        "add --tokenizer moses", lambda good: good.source[:3], lambda good: good.target[:3], {"--tokenizer": None}
    ),
    "tokenised source": Case("tokenised already", source=lambda good: good.tokenised(good.source)),
    "source in pieces": Case("subword pieces", source=lambda good: good.in_pieces(good.source)),
    "target in pieces": Case("subword pieces", target=lambda good: good.in_pieces(good.target)),
    "tokenised reference": Case("is tokenised", target=lambda good: good.tokenised(good.target), only=SCORED),
    "reference with <unk>": Case(
        "line 1 has lost a word", target=lambda good: [f"<unk> {line}" for line in good.target], only=SCORED
    ),
    "swapped": Case("seems to be in Spanish", lambda good: good.target, lambda good: good.source),
    "swapped, few lines": Case("seems to be in Spanish", lambda good: good.target[:3], lambda good: good.source[:3]),
    "the source twice": Case("seems to be in English", target=lambda good: good.source),
    "shifted from the start": Case("line [12] on, each translation stands one line above", target=losing(0)),
    "shifted halfway": Case("line 2[012] on, each translation stands one line above", target=losing(20)),
    "shifted by a blank": Case(r"line 2[012]\b", target=with_a_blank(20)),
    "another order": Case("nothing to do with", target=lambda good: good.target[::-1]),
}


class Good:
    def __init__(self, transformer, sample):
        self.source, self.target = (side[:LINES] for side in sample)
        self.tokenised = lambda lines: list(map(transformer.tokenize, lines))
        self.in_pieces = lambda lines: list(map(transformer.apply_bpe, self.tokenised(lines)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    merges = (TRANSFORMER / "bpecodes").read_text("utf-8").splitlines()
    origin = Origin(site="encoder")
    Ranking(name="first", method="variance", scores=np.ones(1), neurons=np.zeros(1, int), origin=origin).save(folder)
    return {"short_codes": write_lines(folder / "short.codes", merges[:1500]), "ranking": folder / "first.json"}


@pytest.fixture(scope="module")
def idle_models():
    """Each set of flags loads its model for the first command, and the others share it. It must never run."""
    once = functools.cache(loading.load_from_arguments)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load_from_arguments", lambda arguments: once(tuple(arguments)))
        patch.setattr(TransformerEncoderBase, "forward_scriptable", lambda *_: pytest.fail("the model has run"))
        yield


def table(path, *columns):
    return write_lines(path, map("\t".join, zip(*columns, strict=True)))


def doubled(lines):
    """Each with its first word twice, to stand beside it in a table."""
    return [line and f"{line.split()[0]} {line}" for line in lines]


@pytest.mark.parametrize(
    ("command", "case"),
    [(command, case) for command in COMMANDS for case in CASES if CASES[case].only in (None, COMMANDS[command][1])],
)
def test_it_is_refused_in_one_line(command, case, transformer, sample, files, idle_models, tmp_path, capsys):
    bad = CASES[case]
    good = Good(transformer, sample)
    source, target = bad.source(good), bad.target(good)
    paths = files | {
        "source": write_lines(tmp_path / "text.en", source),
        "target": write_lines(tmp_path / "text.es", target),
        "contrastive": table(tmp_path / "contrastive.tsv", source, target, doubled(target)),
        "pairs": table(tmp_path / "pairs.tsv", source, doubled(source), target, doubled(target)),
    }
    flags = {"--tokenizer": "moses", "--bpe": "subword_nmt", "--bpe-codes": TRANSFORMER / "bpecodes"} | bad.flags
    name, *arguments = COMMANDS[command][0].split()
    arguments += [f"{flag}={value}" for flag, value in flags.items() if value]
    arguments = [argument.format(**paths) for argument in arguments]
    output = tmp_path / "out"
    model = [TRANSFORMER, "--path", TRANSFORMER / "model1.pt", "--cpu"]
    main = importlib.import_module(f"fairseq_neurons.cli.{name}").main
    assert re.search(bad.message, refusal(main, [*model, *arguments, "--output", output], capsys))
    assert not output.is_file() and not list(output.glob("[!.]*"))
