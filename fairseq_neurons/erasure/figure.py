"""The figure of an erasure sweep."""

from matplotlib.figure import Figure

from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.runtime.figures import save_figure
from fairseq_neurons.runtime.files import AnyPath


def plot_erasure(
    sweep: Sweep, output: AnyPath | None = None, *, metric: str | None = None, overwrite: bool = False
) -> Figure:
    """A panel for each ranking, by default of the first metric. With `output`, a folder, it is also saved there."""
    drawing = sweep.drawing(sweep.scale(metric))
    figure = drawing.draw()
    save_figure(figure, output, drawing.stem, overwrite=overwrite)
    return figure
