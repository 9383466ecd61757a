"""Untrained autoencoders for any site, and EleutherAI's sparsify as an oracle."""

import contextlib
import copy
import importlib
import sys
from unittest.mock import MagicMock

import torch

from fairseq_neurons import list_sites
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.features.files import write_autoencoder


def drawn(neurons, width=64, k=4, seed=0):
    random = torch.Generator().manual_seed(seed)
    encoder, decoder = torch.randn(2, width, neurons, generator=random) / neurons**0.5
    bias, centre = (torch.randn(size, generator=random) / 100 for size in (width, neurons))
    return Autoencoder(encoder, bias, decoder, centre, k)


def saved(autoencoder, folder):
    write_autoencoder(autoencoder, folder)
    return folder


def with_drawn_features(model, *sites, **sizes):
    """Another model with the same weights, which is quicker than loading it again."""
    member = copy.copy(model.models[0])
    member.sparse_features = {site: drawn(list_sites(model)[site], **sizes) for site in sites}
    other = copy.copy(model)
    other._modules = {"models": torch.nn.ModuleList([member])}
    return other


def import_sparsify():
    """The real package. It is installed without `datasets`, which only its own trainer's text loader calls."""
    from transformers import PreTrainedModel, get_linear_schedule_with_warmup  # noqa: F401  (these look for `datasets`)

    absent = "datasets" not in sys.modules
    sys.modules.setdefault("datasets", MagicMock(Dataset=type("Dataset", (), {}), DatasetDict=dict))
    try:
        with contextlib.redirect_stdout(sys.stderr):  # it says that Triton is missing
            return importlib.import_module("sparsify")
    finally:
        if absent:
            del sys.modules["datasets"]
