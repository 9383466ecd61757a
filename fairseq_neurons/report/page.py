"""One self-contained HTML page: no network, every piece of text escaped, and no script but its own."""

import base64
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from fairseq_neurons.report.heatmaps import colour, scale_of
from fairseq_neurons.report.plots import style
from fairseq_neurons.runtime.files import write_text


@dataclass(frozen=True)
class Section:
    title: str
    template: str  # a file in templates/
    content: dict[str, Any] = field(default_factory=dict)


def write_page(path: Path, title: str, introduction: str, sections: Sequence[Section]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"data_url": _data_url, "colour": colour, "scale_of": scale_of}
    scripts = [environment.get_template(name).render() for name in environment.list_templates(extensions=["js"])]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    content = {"title": title, "introduction": introduction, "sections": sections}
    page = environment.get_template("page.html").render(script_hashes=hashes, **content)
    write_text(path, page)


def _data_url(figure: Figure) -> str:
    picture = io.BytesIO()
    with style():
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
