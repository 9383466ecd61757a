"""Whether a sweep's settings, ranking and controllers suit the model. All is checked before the work starts."""

from collections.abc import Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.architectures import in_decoder, site_named
from fairseq_neurons.runtime.errors import InputError


def check_suits(
    model: GeneratorHubInterface, settings: ControlSettings, ranking: Ranking | None, given: Sequence[Steer]
) -> None:
    operations = Operations.for_model(model)
    site = settings.edited_site
    width = site_named(operations.sites, site).width
    if ranking is not None:
        _check_ranking(ranking, settings)
        operations.check_ranking(ranking, site)
    if in_decoder(site):
        raise InputError(f"a controller edits source words, and {site} is in the decoder: use another site")
    if max(settings.neurons) > width // 2:
        raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
    for edit in given:
        operations.of(edit)


def _check_ranking(ranking: Ranking, settings: ControlSettings) -> None:
    name = f"{ranking.name}.json"
    if "neurons" not in settings.methods:
        raise InputError("--ranking chooses the neurons of --method neurons: add that method, or leave it out")
    if ranking.neurons is None or ranking.heads or ranking.sites:
        raise InputError(f"{name} does not rank the neurons of one site: give one such as patching.encoder.json")
    if len(ranking) < max(settings.neurons):
        raise InputError(f"{name} lists only {len(ranking)} neurons: give --neurons up to that")
