"""Whether settings, a ranking and controllers suit the model. All is checked before the work starts."""

from collections.abc import Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.fitting.sites import SitePlan
from fairseq_neurons.control.settings import FittingSettings
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.state import active_edits
from fairseq_neurons.runtime.errors import InputError


def checked_plan(
    model: GeneratorHubInterface, settings: FittingSettings, ranking: Ranking | None = None, given: Sequence[Steer] = ()
) -> SitePlan:
    if any(block.names_lines for block in active_edits(model)):
        raise InputError("fitting makes each trial a line of its own: run it outside any edit that has `lines`")
    operations = Operations.for_model(model)
    plan = SitePlan.of(model, settings.site)
    site = plan.simple(in_the_encoder=True)[-1]
    width = operations.sites[site].width
    if ranking is not None:
        _check_ranking(ranking, settings)
        operations.check_ranking(ranking, site)
    if "neurons" in settings.methods and max(settings.neurons) > width // 2:
        raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
    for edit in given:
        operations.of(edit)
    return plan


def _check_ranking(ranking: Ranking, settings: FittingSettings) -> None:
    name = f"{ranking.name}.json"
    if "neurons" not in settings.methods:
        raise InputError("--ranking chooses the neurons of --method neurons: add that method, or leave it out")
    if ranking.neurons is None or ranking.heads or ranking.sites:
        raise InputError(f"{name} does not rank the neurons of one site: give one such as patching.encoder.json")
    if len(ranking) < max(settings.neurons):
        raise InputError(f"{name} lists only {len(ranking)} neurons: give --neurons up to that")
