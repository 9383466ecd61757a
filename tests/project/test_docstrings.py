"""The reference is generated from the docstrings of the public names, so each must be whole."""

import dataclasses
import inspect
import re

import pytest

import fairseq_neurons


def described(thing):
    """The names under `Args:` and `Attributes:`, with a base class's."""
    text = "\n\n".join(inspect.cleandoc(owner.__doc__ or "") for owner in getattr(thing, "__mro__", [thing]))
    lists = re.findall(r"^(?:Args|Attributes):\n((?: +.*\n?)+)", text, re.MULTILINE)
    return set(re.findall(r"^ {4}\**(\w+): \S", "\n".join(lists), re.MULTILINE))


def arguments(thing):
    if inspect.isclass(thing) and not inspect.isfunction(thing.__init__):
        return set()
    return set(inspect.signature(thing).parameters)


@pytest.mark.parametrize("name", [name for name in fairseq_neurons.__all__ if not (name.isupper() or "__" in name)])
def test_a_public_name_has_a_docstring_with_each_of_its_arguments(name):
    thing = getattr(fairseq_neurons, name)
    made_up = dataclasses.is_dataclass(thing) and thing.__doc__.startswith(f"{name}(")
    assert thing.__doc__ and not made_up
    assert arguments(thing) - described(thing) == set()
    if not inspect.isclass(thing):
        assert described(thing) - arguments(thing) == set()
