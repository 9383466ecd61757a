"""An extension of griffe: the reference shows each default's value, and leaves it to the docstrings to say the types.

In the source, a default is often the name of a setting, and a type an alias that a user never meets.
"""

import inspect

import griffe

import fairseq_neurons


class Signatures(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        for name in fairseq_neurons.__all__:
            found = pkg[name]
            if found.is_function or (found.is_class and "__init__" in found.all_members):
                _show_values(found.parameters, inspect.signature(getattr(fairseq_neurons, name)))
            if found.is_class:
                for attribute in found.attributes.values():
                    attribute.annotation = None


def _show_values(parameters: griffe.Parameters, signature: inspect.Signature) -> None:
    for parameter in parameters:
        parameter.annotation = None
        real = signature.parameters.get(parameter.name)
        if real is not None and real.default is not real.empty:
            parameter.default = repr(real.default)
