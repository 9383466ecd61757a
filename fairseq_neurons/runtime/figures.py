"""The look of every figure: a page wide, with vector fonts, and readable without colour."""

import base64
import io
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import saving
from fairseq_neurons.runtime.fonts import with_fonts
from fairseq_neurons.runtime.team import team

if TYPE_CHECKING:  # matplotlib takes a second, which only those who draw should pay
    from matplotlib.figure import Figure

WIDTH = 6.9  # inches: both columns of a conference page
# Okabe and Ito's colours, for colour-blind readers.
RED = "#D55E00"
BLUE = "#0072B2"
GREEN = "#009E73"
GREY = "#777777"
PURPLE = "#CC79A7"
FORMATS = ("png", "pdf")
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "fairseq-neurons",  # or its ids would be random
    "text.parse_math": False,  # a $ in a file's name stays a $
}


@dataclass(frozen=True)
class Drawing:
    """A figure of a result, not drawn until it is needed."""

    stem: str  # of its files, within the result's folder
    caption: str
    draw: Callable[[], "Figure"]

    @property
    def files(self) -> list[str]:
        return [f"{self.stem}.{kind}" for kind in FORMATS]

    def save(self, folder: AnyPath, *, overwrite: bool = False) -> None:
        if team().leads:
            save_figure(self.draw(), folder, self.stem, overwrite=overwrite)

    def data_url(self) -> str:
        picture = io.BytesIO()
        figure = self.draw()
        with style(), with_fonts(figure):
            figure.savefig(picture, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def style() -> AbstractContextManager[None]:
    """Draw inside this."""
    import matplotlib

    return matplotlib.rc_context(_STYLE)


def save_figure(figure: "Figure", folder: AnyPath | None, stem: str, *, overwrite: bool = False) -> None:
    """As PNG and PDF, unless there is no folder. Under torchrun, the leader saves it."""
    if folder is None or not team().leads:
        return
    logging.getLogger("fontTools").setLevel(logging.WARNING)  # fairseq prints every log, and a PDF makes a hundred
    with style(), with_fonts(figure):
        for kind in FORMATS:
            with saving(Path(folder, f"{stem}.{kind}"), view=True, overwrite=overwrite, within=folder) as file:
                figure.savefig(file, format=kind, dpi=300)
