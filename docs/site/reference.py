"""A hook of MkDocs: the pages on commands and on Python are completed from the code, where they say "generated"."""

import argparse
import dataclasses
import importlib
import pkgutil
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from unittest import mock

from mkdocs.structure.pages import Page

import fairseq_neurons.cli
from fairseq_neurons.cli.command import ModelParser, Parser

MARK = "<!-- generated -->"
# By folder, in the order of the page. A folder that is not listed comes last, under its own name.
TOPICS = {
    "model": "Models and sites",
    "activations": "States, stores and rankings",
    "interventions": "Edits",
    "scoring": "Scores",
    "ranking": "Shared neurons",
    "probing": "Probing",
    "development": "Over training",
    "erasure": "Erasure",
    "concepts": "Concept erasure",
    "heads": "Attention heads",
    "patching": "Patching",
    "lenses": "Lenses",
    "features": "Sparse features",
    "control": "Steering",
    "relevance": "Attribution",
    "report": "Reports",
    "runtime": "Results, errors and processes",
    "demo": "The bundled models",
}


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    written, marked, _ = markdown.partition(MARK)
    if not marked:
        return markdown
    generate = {"reference/commands.md": commands, "reference/python.md": public_names}[page.file.src_uri]
    return "\n\n".join([written, *generate()])


def public_names() -> Iterator[str]:
    stub = Path(fairseq_neurons.__file__).with_suffix(".pyi").read_text("utf-8")
    names = re.findall(r"^from \.(\w+)\S* import (\w+)", stub, re.MULTILINE)
    order = list(dict.fromkeys([*TOPICS, *(folder for folder, _ in names)]))
    names.sort(key=lambda each: (order.index(each[0]), each[1][0].isupper(), each[1]))
    for folder, group in groupby(names, key=lambda each: each[0]):
        yield f"## {TOPICS.get(folder, folder.capitalize())}"
        for _, name in group:
            made_by_users = "Args:" in (getattr(fairseq_neurons, name).__doc__ or "")
            yield f"::: fairseq_neurons.{name}\n    options:\n      merge_init_into_class: {made_by_users}"


def commands() -> Iterator[str]:
    yield "## fairseq-generate and fairseq-interactive"
    yield "With our user dir and a `neuron_` task, they take these flags for [edits](../edits.md)."
    yield _table(_edit_flags())
    for parser in sorted(_parsers(), key=lambda parser: parser.prog):
        yield f"## {parser.prog}"
        yield from _paragraphs(parser.description)
        yield f"```{{ .sh .wrapped }}\n{_usage(parser)}\n```"
        yield _table(_flags(parser))
        if not isinstance(parser, ModelParser):  # whose epilog is the top of the page
            yield from _paragraphs(parser.epilog)


class _Built(Exception):
    """Carries a command's parser out of its `main`, which was about to print the help."""


def _parsers() -> Iterator[Parser]:
    def interrupt(parser: Parser, *_: object) -> None:
        raise _Built(parser)

    for found in pkgutil.iter_modules(fairseq_neurons.cli.__path__, "fairseq_neurons.cli."):
        if main := getattr(importlib.import_module(found.name), "main", None):
            try:
                with mock.patch.object(Parser, "print_help", interrupt):
                    main(["--help"])
            except _Built as built:
                yield built.args[0]


def _usage(parser: Parser) -> str:
    """Its own, or else what is required: the table lists the rest."""
    if parser.usage:
        return parser.usage % {"prog": parser.prog}
    required = sorted((action for action in parser._actions if action.required), key=lambda each: each.option_strings)
    return " ".join([parser.prog, *(_spellings(action)[0] for action in required), "[options]"])


def _spellings(action: argparse.Action) -> list[str]:
    value = "NAME" if action.choices else argparse.HelpFormatter("")._format_args(action, action.dest.upper())
    return [f"{name} {'' if action.nargs == 0 else value}".strip() for name in action.option_strings or [""]]


def _flags(parser: Parser) -> Iterator[tuple[str, str]]:
    formatter = argparse.HelpFormatter(parser.prog)
    for action in parser._actions:
        if action.dest != "help" and action.help != argparse.SUPPRESS:
            meaning = _escaped(formatter._expand_help(action)) if action.help else ""
            if action.choices:
                meaning += "<br>One of " + ", ".join(f"`{choice}`" for choice in action.choices)
            yield ", ".join(f"`{spelling}`" for spelling in _spellings(action)), meaning


def _edit_flags() -> Iterator[tuple[str, str]]:
    from fairseq_neurons.plugin.tasks.edit_flags import EditFlags

    for flag in dataclasses.fields(EditFlags):
        if "help" in flag.metadata:
            yield f"`--{flag.name.replace('_', '-')}`", _escaped(flag.metadata["help"])


def _table(rows: Iterator[tuple[str, str]]) -> str:
    lines = [f"| {flag} | {meaning} |" for flag, meaning in rows]
    return "\n".join(["| argument | meaning |", "|---|---|", *lines]) if lines else ""


def _paragraphs(text: str | None) -> Iterator[str]:
    """One that is laid out by indenting keeps its lines."""
    for paragraph in (text or "").split("\n\n"):
        yield f"```text\n{paragraph}\n```" if "\n " in paragraph else _escaped(paragraph)


def _escaped(text: str) -> str:
    """Help is plain text. Its flags become code."""
    plain = re.sub(r"[\\*_\[\]|`]", r"\\\g<0>", text).replace("<", "&lt;")
    return re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", plain)
