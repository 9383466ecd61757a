"""Find, explain, erase and steer the neurons of a fairseq translation model.

The names in `__all__` are the public interface; see docs/python.md. Python imports this module at start-up (see
`compat.hook`), so each name is loaded only when it is first used.
"""

from fairseq_neurons.compat import hook as _hook

_hook.install()

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fairseq_neurons.activations.extraction import extract as extract
    from fairseq_neurons.activations.extraction import extract_sites as extract_sites
    from fairseq_neurons.activations.neurox import export_neurox as export_neurox
    from fairseq_neurons.activations.neurox import import_neurox as import_neurox
    from fairseq_neurons.activations.store import Store as Store
    from fairseq_neurons.architectures.base import Architecture as Architecture
    from fairseq_neurons.architectures.base import Site as Site
    from fairseq_neurons.control.properties import Property as Property
    from fairseq_neurons.control.results import ControlSweep as ControlSweep
    from fairseq_neurons.control.study import control_sweep as control_sweep
    from fairseq_neurons.demo import BUNDLE as BUNDLE
    from fairseq_neurons.errors import InputError as InputError
    from fairseq_neurons.experiments.erasure import erasure_sweep as erasure_sweep
    from fairseq_neurons.experiments.sweep import Sweep as Sweep
    from fairseq_neurons.interventions.controller import Controller as Controller
    from fairseq_neurons.interventions.controller import load_controller as load_controller
    from fairseq_neurons.interventions.edit_file import load_edits as load_edits
    from fairseq_neurons.interventions.edits import AddToNeurons as AddToNeurons
    from fairseq_neurons.interventions.edits import Erase as Erase
    from fairseq_neurons.interventions.edits import ProjectOut as ProjectOut
    from fairseq_neurons.interventions.edits import ScaleNeurons as ScaleNeurons
    from fairseq_neurons.interventions.edits import SetNeurons as SetNeurons
    from fairseq_neurons.interventions.edits import Steer as Steer
    from fairseq_neurons.interventions.hook import intervene as intervene
    from fairseq_neurons.loading import load_model as load_model
    from fairseq_neurons.models import list_sites as list_sites
    from fairseq_neurons.probing.catalogue import Catalogue as Catalogue
    from fairseq_neurons.probing.explanation import explain as explain
    from fairseq_neurons.probing.label_files import load_labels as load_labels
    from fairseq_neurons.probing.labels import Labels as Labels
    from fairseq_neurons.probing.properties import label_words as label_words
    from fairseq_neurons.probing.study import probe as probe
    from fairseq_neurons.ranking.results import Ranking as Ranking
    from fairseq_neurons.ranking.similarity import Similarity as Similarity
    from fairseq_neurons.ranking.similarity import similarity as similarity
    from fairseq_neurons.ranking.storage import load_ranking as load_ranking
    from fairseq_neurons.ranking.study import rank as rank
    from fairseq_neurons.relevance.results import Relevance as Relevance
    from fairseq_neurons.relevance.results import load_relevance as load_relevance
    from fairseq_neurons.relevance.study import trace_relevance as trace_relevance
    from fairseq_neurons.report.control import plot_control as plot_control
    from fairseq_neurons.report.heatmaps import heatmap as heatmap
    from fairseq_neurons.report.plots import plot_erasure as plot_erasure
    from fairseq_neurons.report.plots import plot_similarity as plot_similarity
    from fairseq_neurons.report.relevance import plot_relevance as plot_relevance
    from fairseq_neurons.report.sections import write_report as write_report
    from fairseq_neurons.team import distributed as distributed
    from fairseq_neurons.text.batches import list_words as list_words

_HOMES = {
    "AddToNeurons": "interventions.edits",
    "Architecture": "architectures.base",
    "BUNDLE": "demo",
    "Catalogue": "probing.catalogue",
    "ControlSweep": "control.results",
    "Controller": "interventions.controller",
    "Erase": "interventions.edits",
    "InputError": "errors",
    "Labels": "probing.labels",
    "ProjectOut": "interventions.edits",
    "Property": "control.properties",
    "Ranking": "ranking.results",
    "Relevance": "relevance.results",
    "ScaleNeurons": "interventions.edits",
    "SetNeurons": "interventions.edits",
    "Similarity": "ranking.similarity",
    "Site": "architectures.base",
    "Steer": "interventions.edits",
    "Store": "activations.store",
    "Sweep": "experiments.sweep",
    "control_sweep": "control.study",
    "distributed": "team",
    "erasure_sweep": "experiments.erasure",
    "explain": "probing.explanation",
    "export_neurox": "activations.neurox",
    "extract": "activations.extraction",
    "extract_sites": "activations.extraction",
    "heatmap": "report.heatmaps",
    "import_neurox": "activations.neurox",
    "intervene": "interventions.hook",
    "label_words": "probing.properties",
    "list_sites": "models",
    "list_words": "text.batches",
    "load_controller": "interventions.controller",
    "load_edits": "interventions.edit_file",
    "load_labels": "probing.label_files",
    "load_model": "loading",
    "load_ranking": "ranking.storage",
    "load_relevance": "relevance.results",
    "plot_control": "report.control",
    "plot_erasure": "report.plots",
    "plot_relevance": "report.relevance",
    "plot_similarity": "report.plots",
    "probe": "probing.study",
    "rank": "ranking.study",
    "similarity": "ranking.similarity",
    "trace_relevance": "relevance.study",
    "write_report": "report.sections",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
