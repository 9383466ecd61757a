"""The methods of attribution. A new one is a subclass of `base.Method`, and a line in `METHODS`."""

import pkgutil
from contextlib import suppress
from typing import TYPE_CHECKING

from fairseq_neurons.runtime.errors import InputError

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface

    from fairseq_neurons.relevance.methods.base import Method

# By import path, so that --help can list them without importing torch.
METHODS = {
    "lrp": f"{__name__}.lrp:LayerwiseRelevance",
    "alti": f"{__name__}.alti:Alti",
    "attention": f"{__name__}.attention:AttentionAsCause",
    "gradient": f"{__name__}.gradients:GradientTimesInput",
    "integrated-gradients": f"{__name__}.gradients:IntegratedGradients",
    "occlusion": f"{__name__}.occlusion:Occlusion",
}
DEFAULT = "occlusion"


def method_named(name: str) -> type["Method"]:
    if name not in METHODS:
        raise InputError(f"there is no method '{name}': choose from {', '.join(METHODS)}")
    return pkgutil.resolve_name(METHODS[name])


def usable(model: "GeneratorHubInterface") -> list[str]:
    """The names of the methods that can follow this model."""
    names = []
    for name in METHODS:
        with suppress(InputError):
            method_named(name).check(model.models[0])
            names.append(name)
    return names
