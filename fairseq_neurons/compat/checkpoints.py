"""torch 2.6 and later load weights only. This lists the other plain data in a fairseq checkpoint as safe.

The check itself stays on, so a pickle that names anything else is still refused.
"""

import argparse
import collections
import typing

import numpy as np
import omegaconf
import torch


def _numpy_globals() -> list[typing.Any]:
    """What --eval-bleu leaves in the saved meters, under the module names of numpy 1 and of numpy 2."""
    builders = {"_reconstruct": np.empty(0).__reduce__()[0], "scalar": np.float64(0).__reduce__()[0]}
    allowed: list[typing.Any] = [np.ndarray, np.dtype]
    allowed += {type(np.dtype(code)) for code in "?" + np.typecodes["AllInteger"] + np.typecodes["Float"]}
    allowed += builders.values()
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
        allowed += [(builder, f"{module}.{name}") for name, builder in builders.items()]
    return allowed


def _meter_globals() -> list[typing.Any]:
    """fairseq 0.5 to 0.9 saved its trainer's meters whole, from a module that has since moved. They hold numbers."""
    from fairseq.logging import meters  # not at the top: importing fairseq imports this module

    kinds = [meters.AverageMeter, meters.StopwatchMeter, meters.TimeMeter]
    under_old_names = [(kind, f"fairseq.meters.{kind.__name__}") for kind in kinds]
    return [*under_old_names, *kinds]  # an old checkpoint that is saved again, as in averaging, has the new ones


def _broadcast_globals() -> list[typing.Any]:
    """What a distributed run sends to its other processes when it resumes: the configuration as live objects."""
    from fairseq.distributed.utils import _TensorPlaceholder  # not at the top: importing fairseq imports this module

    containers = [dict, list, tuple, int, float, str, bool, collections.defaultdict, typing.Any]
    metadata = [omegaconf.base.ContainerMetadata, omegaconf.base.Metadata]
    nodes = ["DictConfig", "ListConfig", "AnyNode", "BooleanNode", "FloatNode", "IntegerNode", "StringNode"]
    return [*containers, *metadata, *(getattr(omegaconf, node) for node in nodes), _TensorPlaceholder]


def allow_checkpoint_contents() -> None:
    if torch.__version__ >= "2.6":  # our own loading refuses earlier versions
        plain_data = [argparse.Namespace, *_numpy_globals(), *_meter_globals(), *_broadcast_globals()]
        torch.serialization.add_safe_globals(plain_data)
