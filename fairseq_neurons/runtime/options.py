"""An option is declared once, as a field of a frozen dataclass: its flag, help, default, limits and saved setting.

@dataclass(frozen=True)
class LensSettings(Settings):
    top: int = option(5, "guesses to keep for each step", least=1, most=20)

def lens(model, text, *, top: int = LensSettings.top): ...
"""

import argparse
import dataclasses
import functools
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal

from fairseq_neurons.runtime.errors import InputError

_METAVARS = {int: "N", float: "X"}


@dataclass(frozen=True)
class _Option:
    help: str
    flag: str | None
    metavar: str | None
    choices: Sequence[Any] | None
    least: float | None
    most: float | None
    # From its field.
    name: str = ""
    default: Any = None
    kind: type = str  # of its value, or of each of them
    many: bool = False

    @property
    def spelled(self) -> str:
        return self.flag or f"--{'no-' if self.default is True else ''}{self.name.replace('_', '-')}"


def option(
    default: Any,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    choices: Iterable[Any] | None = None,
    least: float | None = None,
    most: float | None = None,
) -> Any:
    """The field's type is bool, int, float, str, a Literal, or a Sequence of those; any may also be None.

    A Sequence is written with commas, in Python too, and its flag may be repeated. `flag` is by default the field's
    name, with "no-" in front if the default is True. The help gets the choices and the default, unless that is None.
    """
    declared = _Option(help, flag, metavar, None if choices is None else list(choices), least, most)
    return dataclasses.field(default=default, metadata={"option": declared})


@dataclass(frozen=True)
class Settings:
    """Checks its options, and turns lists into tuples without repeats. A subclass may have plain fields besides."""

    def __post_init__(self) -> None:
        for each in _options(type(self)):
            value = getattr(self, each.name)
            if value is not None or each.default is not None:
                object.__setattr__(self, each.name, _checked(each, value))

    def saved(self) -> dict[str, Any]:
        """Its options, for a result's `settings` and for the key of a job."""
        values = {each.name: getattr(self, each.name) for each in _options(type(self))}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def add_options(parser: argparse._ActionsContainer, settings: type[Settings], *names: str) -> None:
    """Gives a parser, or a group of one, the flags of all the options or of those named."""
    for each in _options(settings):
        if not names or each.name in names:
            parser.add_argument(each.spelled, dest=each.name, default=None, help=_help(each), **_parsing(each))


def given_options(args: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """Those on the command line, as keywords. They are checked here, before any model is loaded."""
    given = [each for each in _options(settings) if getattr(args, each.name, None) is not None]
    return {each.name: _checked(each, getattr(args, each.name)) for each in given}


def _read_options(settings: type) -> list[_Option]:
    hints = typing.get_type_hints(settings)
    fields = [field for field in dataclasses.fields(settings) if "option" in field.metadata]
    return [_completed(field, hints[field.name]) for field in fields]


_options: Callable[[type], list[_Option]] = functools.cache(_read_options)


def _completed(field: dataclasses.Field[Any], kind: Any) -> _Option:
    declared = field.metadata["option"]
    if typing.get_origin(kind) in (typing.Union, UnionType):
        kind = next(each for each in typing.get_args(kind) if each is not NoneType)
    many = typing.get_origin(kind) in (Sequence, tuple, list)
    if many:
        kind = typing.get_args(kind)[0]
    choices = declared.choices
    if typing.get_origin(kind) is Literal:
        choices = typing.get_args(kind)
        kind = type(choices[0])
    return dataclasses.replace(declared, name=field.name, default=field.default, kind=kind, many=many, choices=choices)


def _help(each: _Option) -> str:
    words = each.help
    if each.many and each.choices:
        words = f"{words}: {', '.join(map(str, each.choices))}".removeprefix(": ")
    if each.default not in (None, (), "") and each.kind is not bool:
        default = ",".join(map(str, each.default)) if each.many else each.default
        words = f"{words} (default: {default})" if words else f"default: {default}"
    return words.replace("%", "%%")


def _parsing(each: _Option) -> dict[str, Any]:
    if each.kind is bool:
        return {"action": "store_false" if each.default else "store_true"}
    metavar = each.metavar or _METAVARS.get(each.kind, "NAME")
    if each.many:
        return {"action": "extend", "type": _with_commas(each.kind), "metavar": each.metavar or f"{metavar},..."}
    if each.choices:
        return {"type": each.kind, "choices": each.choices, "metavar": each.metavar}
    return {"type": each.kind, "metavar": metavar}


def _with_commas(kind: type) -> Callable[[str], list[Any]]:
    def comma_separated(text: str) -> list[Any]:  # argparse's refusal has this name in it
        return [kind(item) for item in text.split(",")]

    return comma_separated


def _checked(each: _Option, value: Any) -> Any:
    if not each.many:
        return _one(each, value)
    return tuple(dict.fromkeys(_one(each, item) for item in _items(value)))


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        yield from value.split(",")
    else:
        yield from value if isinstance(value, Iterable) else [value]


def _one(each: _Option, value: Any) -> Any:
    if each.kind is bool:
        return bool(value)
    value = _number(each, value) if each.kind in (int, float) else str(value).strip()
    if each.choices is None:
        return value
    for choice in each.choices:
        if str(choice).lower() == str(value).lower():
            return choice
    raise InputError(f"{each.spelled} cannot be '{value}': choose from {', '.join(map(str, each.choices))}")


def _number(each: _Option, value: Any) -> Any:
    noun = "a whole number" if each.kind is int else "a number"
    limits = [f"{word} {limit:,}" for word, limit in (("from", each.least), ("up to", each.most)) if limit is not None]
    refusal = InputError(f"{each.spelled} cannot be {value}: give {' '.join([noun, *limits])}")
    if not isinstance(value, str | (Integral if each.kind is int else Real)):
        raise refusal
    try:
        number = each.kind(value)
    except ValueError:
        raise refusal from None
    too_low = each.least is not None and number < each.least
    too_high = each.most is not None and number > each.most
    if too_low or too_high or not abs(number) < float("inf"):
        raise refusal
    return number
