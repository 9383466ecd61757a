"""One field gives a flag, its help, its default, its limits and its saved setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from fairseq_neurons import InputError
from fairseq_neurons.cli.command import Parser
from fairseq_neurons.runtime.options import Settings, add_options, given_options, option


@dataclass(frozen=True)
class Example(Settings):
    top: int = option(5, "guesses to keep", least=1, most=20)
    share: float | None = option(None, "of 100%", flag="--held-out", metavar="SHARE")
    pool: Literal["last", "mean"] = option("last", "of a word's pieces")
    methods: Sequence[str] = option(("a",), "", flag="--method", choices="abc")
    betas: tuple[float, ...] = option((1, 2), "how far")
    check: bool = option(True, "do not check")
    plain: object = None


@pytest.fixture
def parser():
    parser = Parser("example", None)
    add_options(parser, Example)
    return parser


def test_flags_and_keywords_give_the_same_settings(parser):
    flags = ["--top", "3", "--held-out", ".5", "--method", "B, a", "--method", "b", "--betas", "4", "--no-check"]
    by_flags = Example(**given_options(parser.parse_args(flags), Example))
    assert by_flags == Example(top=np.int64(3), share=0.5, methods="b,a", betas=4, check=False)
    expected = {"top": 3, "share": 0.5, "pool": "last", "methods": ["b", "a"], "betas": [4.0], "check": False}
    assert by_flags.saved() == expected and type(by_flags.top) is int
    assert given_options(parser.parse_args([]), Example) == {} and Example.top == 5


def test_the_help_has_the_defaults_and_the_choices(parser):
    shown = " ".join(parser.format_help().split())
    for words in ("--top N guesses to keep (default: 5)", "SHARE of 100% --pool {last,mean}", "a, b, c (default: a)"):
        assert words in shown


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"top": 0}, "--top cannot be 0: give a whole number from 1 up to 20"),
        ({"top": 2.5}, "--top cannot be 2.5"),
        ({"top": None}, "--top cannot be None"),
        ({"share": float("nan")}, "--held-out cannot be nan: give a number"),
        ({"methods": "a,d"}, "--method cannot be 'd': choose from a, b, c"),
        ({"betas": "1;2"}, "--betas cannot be 1;2"),
    ],
)
def test_a_bad_value_is_refused_by_its_flags_name(given, message):
    with pytest.raises(InputError, match=message):
        Example(**given)
