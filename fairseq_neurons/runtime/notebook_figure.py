"""The figure that a `plot_` function returns. Jupyter shows a plain one only once pyplot has drawn something."""

import io

from matplotlib.figure import Figure

from fairseq_neurons.runtime.figures import style
from fairseq_neurons.runtime.fonts import with_fonts


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with style(), with_fonts(self):
            self.savefig(picture, format="png", dpi=120)
        return picture.getvalue()
