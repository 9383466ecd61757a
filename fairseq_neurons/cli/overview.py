"""Find, explain, erase and steer the neurons of a translation model."""

import argparse
import importlib
import sys
import textwrap
from collections.abc import Sequence
from importlib.metadata import EntryPoint, entry_points

from fairseq_neurons.cli.command import Parser
from fairseq_neurons.runtime.version import __version__

PROGRAM = "fairseq-neurons"
_COLUMNS = 100
_WHERE_TO_START = f"""\
Each has its own --help, and `{PROGRAM} rank` is the same as `{PROGRAM}-rank`. To start:
  {PROGRAM}-explore google-t5/t5-small -s en -t fr"""


def main(argv: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if argv is None else list(argv)
    commands = _installed()
    if arguments and arguments[0] in commands:
        commands[arguments[0]].load()(arguments[1:])
        return
    listing = "" if arguments == ["--version"] else _listing(commands)  # which imports every command
    parser = Parser(
        PROGRAM,
        f"{__doc__}\n\n{listing}",
        usage="%(prog)s [--version] [COMMAND ...]",
        epilog=_WHERE_TO_START,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    _, unknown = parser.parse_known_args(arguments)
    if unknown:
        parser.error(f"there is no command '{unknown[0]}': give one of {', '.join(commands)}")
    parser.print_help()


def _installed() -> dict[str, EntryPoint]:
    scripts = sorted(entry_points(group="console_scripts"), key=lambda script: script.name)
    prefix = f"{PROGRAM}-"
    return {script.name.removeprefix(prefix): script for script in scripts if script.name.startswith(prefix)}


def _listing(commands: dict[str, EntryPoint]) -> str:
    width = max(len(script.name) for script in commands.values())
    entries = []
    for script in commands.values():
        summary = (importlib.import_module(script.module).__doc__ or "").partition("\n\n")[0]
        name = f"  {script.name:{width}}  "
        entries.append(textwrap.fill(summary, _COLUMNS, initial_indent=name, subsequent_indent=" " * len(name)))
    return "\n".join(entries)
