"""The only code that knows a model's insides: one module for each family of architectures."""

import logging
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import partial

from fairseq.models import MODEL_REGISTRY, BaseFairseqModel

from fairseq_neurons.model.architectures import fconv, lightconv, lstm, nonautoregressive, transformer  # noqa: F401
from fairseq_neurons.model.architectures.base import FAMILIES, Architecture, Site
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.features.site import ENDING, host_of, tapping
from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)


def architecture_of(model: BaseFairseqModel) -> Architecture:
    for family in reversed(FAMILIES):
        if family.fits(model):
            return _with_features(family(model))
    known = ", ".join(name for family in FAMILIES for name in family.names)
    raise InputError(
        f"the neurons of the architecture {_name_of(model)} cannot be read or edited: use one of {known}, "
        "or describe its sites in an Architecture subclass (docs/new-architecture.md)"
    )


def features_of(model: BaseFairseqModel) -> Mapping[str, Autoencoder]:
    """By the site that they were trained at. They are no module, so the model's weights stay its own."""
    return getattr(model, "sparse_features", {})


def _with_features(architecture: Architecture) -> Architecture:
    """Added here, so that no family, and no subclass of a user's, has to know of them."""
    if features := features_of(architecture.model):
        architecture.sites = partial(_sites_and_features, architecture.sites, features)  # type: ignore[method-assign]
    return architecture


def _sites_and_features(own: Callable[[], dict[str, Site]], features: Mapping[str, Autoencoder]) -> dict[str, Site]:
    sites = {}
    for name, site in own().items():
        sites[name] = site
        if autoencoder := features.get(name):
            sites[name + ENDING] = Site(autoencoder.width, partial(tapping, site, autoencoder), autoencoder=autoencoder)
    return sites


def _name_of(model: BaseFairseqModel) -> str:
    return next((name for name, kind in MODEL_REGISTRY.items() if type(model) is kind), type(model).__name__)


def in_decoder(site: str) -> bool:
    return site.startswith("decoder")


def site_named(sites: dict[str, Site], name: str) -> Site:
    if name not in sites and host_of(name) in sites:
        raise InputError(f"{name} is a site only with its features: add --features DIR (in Python, features=DIR)")
    if name not in sites:
        listed = ", ".join(sites) if len(sites) <= 16 else "those that fairseq-neurons-sites lists"
        raise InputError(f"this model has no site '{name}': choose from {listed}")
    return sites[name]


def has_decoder_start(sites: dict[str, Site], name: str) -> bool:
    """Warns where not, since it is asked only when those states are to be erased."""
    if sites[name].decoder_start is None:
        logger.warning(f"this model's decoder does not start from the states of {name}, so there is no more to erase")
    return sites[name].decoder_start is not None


def matching_sites(sites: dict[str, Site], wanted: str | Iterable[str]) -> list[str]:
    """Names and patterns, such as "encoder.?,decoder" or "all", as a list of names."""
    names: list[str] = []
    for item in wanted.split(",") if isinstance(wanted, str) else wanted:
        pattern = "*" if item.strip().lower() == "all" else item.strip().lower()
        found = [name for name in sites if fnmatchcase(name, pattern)]
        if not found:
            site_named(sites, item)
        names += found
    if not names:
        raise InputError("there is no site to read: give one, such as encoder")
    return list(dict.fromkeys(names))
