"""`patch_activations`: where a model carries the difference between the sources of minimal pairs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.architectures import Site, matching_sites, site_named
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.patching.pairs import PairsLike, as_pairs, pairs_fingerprint
from fairseq_neurons.patching.passes import PatchedModel
from fairseq_neurons.patching.results import Patching, ranking_files
from fairseq_neurons.patching.settings import PatchSettings
from fairseq_neurons.patching.study import PatchingStudy
from fairseq_neurons.patching.tokenised_pairs import tokenised_pairs
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes


@writes("patching.json", "patching.csv")
def patch_activations(
    model: GeneratorHubInterface,
    pairs: PairsLike,
    output: AnyPath | None = None,
    *,
    sites: str | Sequence[str] = PatchSettings.sites,
    by: str | Sequence[str] = PatchSettings.by,
    ranking_site: str | None = PatchSettings.ranking_site,
    confirm: int = PatchSettings.confirm,
    seed: int = PatchSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
) -> Patching:
    """Run each pair's first source with some states taken from its second, and see how far the translation follows.

    Args:
        model: What `load_model` returned.
        pairs: A table's file, or a list of (source, other source, translation, other translation).
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        sites: Names or patterns, such as "encoder.?,*heads".
        by: What is patched at a time: "site", "head", "word" or "neuron". Only the last gives rankings.
        ranking_site: Its neurons get a ranking of their own. By default it is "encoder", or else the last of `sites`.
        confirm: Every neuron gets an estimate. So many of each ranking's best are then really patched.
        seed: Of the intervals, the halves and the random neurons.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    asked = PatchSettings(sites=sites, by=by, ranking_site=ranking_site, confirm=confirm, seed=seed)
    given = as_pairs(pairs)
    with working(model):
        subject = PatchedModel(model)
        settings = _settled(asked, subject.sites)
        claim(*ranking_files(settings.ranking_site))
        usable, tokenised = tokenised_pairs(model, given)
        origin = replace(origin_of(model), text=pairs_fingerprint(given), text_name=Path(given.name).name)
        folder = None if output is None else Path(output, ".patching.parts")
        with resumable_on(model, folder, "patching") as parts:
            result = PatchingStudy(subject, tokenised, settings, parts, progress).run(usable, origin)
            if output is not None:
                result.save(output)
    return result


def _settled(asked: PatchSettings, sites: dict[str, Site]) -> PatchSettings:
    """With the sites by name, in the model's order, and with a ranking site if neurons are ranked."""
    wanted = matching_sites(sites, asked.sites)
    ranking_site = asked.ranking_site
    if "neuron" in asked.by:
        ranking_site = ranking_site or ("encoder" if "encoder" in wanted else wanted[-1])
        site_named(sites, ranking_site)
    if list(asked.by) == ["head"]:
        wanted = [name for name in wanted if sites[name].heads]
        if not wanted:
            raise InputError("none of these sites has attention heads: give such as '*heads', or patch by site")
    return replace(asked, sites=[name for name in sites if name in (*wanted, ranking_site)], ranking_site=ranking_site)
