"""Choosing among the sites that have heads."""

from collections.abc import Iterable

from fairseq_neurons.model.architectures import Site, matching_sites
from fairseq_neurons.runtime.errors import InputError


def sites_with_heads(sites: dict[str, Site], wanted: str | Iterable[str]) -> dict[str, Site]:
    """A pattern chooses those of its matches that have heads."""
    with_heads = {name: site for name, site in sites.items() if site.heads}
    if not with_heads:
        raise InputError("this model has no attention heads: give a Transformer")
    chosen = set()
    for item in wanted.split(",") if isinstance(wanted, str) else wanted:
        matches = with_heads.keys() & matching_sites(sites, [item])
        if not matches:
            raise InputError(f"the site '{item}' has no heads: choose one such as {next(iter(with_heads))}")
        chosen |= matches
    if not chosen:
        raise InputError("there is no site to read: give one, or all")
    return {name: site for name, site in with_heads.items() if name in chosen}
