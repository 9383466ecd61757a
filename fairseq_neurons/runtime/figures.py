"""The look of every figure: a page wide, with vector fonts, and readable without colour."""

import base64
import io
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_neurons.runtime.files import AnyPath, atomic_write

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

    def save(self, folder: AnyPath) -> None:
        save_figure(self.draw(), folder, self.stem)

    def data_url(self) -> str:
        picture = io.BytesIO()
        figure = self.draw()
        with style():
            figure.savefig(picture, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def style() -> AbstractContextManager[None]:
    """Draw inside this."""
    import matplotlib

    return matplotlib.rc_context(_STYLE)


def save_figure(figure: "Figure", folder: AnyPath | None, stem: str) -> None:
    """As PNG and PDF, unless there is no folder."""
    if folder is None:
        return
    logging.getLogger("fontTools").setLevel(logging.WARNING)  # fairseq prints every log, and a PDF makes a hundred
    for kind in FORMATS:
        with style(), atomic_write(Path(folder, f"{stem}.{kind}")) as file:
            figure.savefig(file, format=kind, dpi=300)
