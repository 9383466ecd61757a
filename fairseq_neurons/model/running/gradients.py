"""Gradients with respect to a model's states, and not its weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from fairseq.models import BaseFairseqModel
from torch import nn

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.state import state_of
from fairseq_neurons.runtime.errors import InputError


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    """Of a hub model or a bare one. cuDNN is off meanwhile, since its LSTM has no backward pass outside training."""
    check_has_gradients(model)
    members = getattr(model, "models", None)
    with state_of(members[0] if isinstance(members, nn.ModuleList) else model).lock:
        learning = [weight for weight in model.parameters() if weight.requires_grad]
        try:
            for weight in learning:
                weight.requires_grad_(False)
            with torch.inference_mode(False), torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
                yield
        finally:
            for weight in learning:
                weight.requires_grad_(True)


@contextmanager
def true_gradients(member: BaseFairseqModel) -> Iterator[None]:
    """`frozen`, and without any factor by which the model scales its gradients for training."""
    with frozen(member), architecture_of(member).unscaled_gradients():
        yield


def check_has_gradients(model: nn.Module) -> None:
    if any(weight.is_inference() for weight in model.parameters()):
        raise InputError("this needs gradients, and the model was made under torch.inference_mode(): load it outside")
