"""The figure of an erasure sweep."""

from matplotlib.figure import Figure

from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.runtime.figures import save_figure
from fairseq_neurons.runtime.files import AnyPath


def plot_erasure(
    sweep: Sweep, output: AnyPath | None = None, *, metric: str | None = None, overwrite: bool = False
) -> Figure:
    """Draw a sweep's curves, with a panel for each ranking.

    Args:
        sweep: What `erasure_sweep` returned.
        output: A folder, for the figure as PNG and PDF.
        metric: The one to draw. By default it is the first.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        A matplotlib figure, which you may change.
    """
    drawing = sweep.drawing(sweep.scale(metric))
    figure = drawing.draw()
    save_figure(figure, output, drawing.stem, overwrite=overwrite)
    return figure
