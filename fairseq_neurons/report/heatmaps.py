"""Sentences coloured by one neuron, red above zero and blue below, as SVG whose words stay text."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.catalogue import Catalogue
from fairseq_neurons.probing.corpus import Corpus
from fairseq_neurons.probing.examples import Example, example
from fairseq_neurons.probing.gaussian import check_finite
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, write_text
from fairseq_neurons.text.reading import TextLike

MAX_SENTENCES = 1000
_RED, _BLUE = (232, 88, 70), (66, 140, 214)  # black text stays readable on both
_WIDTH, _SIZE, _ROW, _GAP, _PAD = 660, 13, 22, 6, 3  # pixels; as wide as a conference page's two columns
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def colour(value: float, scale: float) -> str:
    strength = min(abs(value) / scale, 1)
    return "#" + "".join(f"{round(255 + (full - 255) * strength):02x}" for full in (_RED if value > 0 else _BLUE))


def scale_of(examples: Iterable[Example]) -> float:
    """The value that gets the full colour."""
    return max((abs(value) for one in examples for value in one.values), default=0) or 1


def heatmap(
    store: Store | AnyPath, neuron: int, lines: Iterable[int] | None = None, *, text: TextLike | None = None
) -> "Heatmap":
    """One neuron over these lines of the store's text, counted from 0; by default its first ten sentences."""
    store = as_store(store)
    corpus = Corpus.of(store, text)
    if not 0 <= neuron < store.width:
        raise InputError(f"{store.path} has no neuron {neuron}: use 0 to {store.width - 1}")
    wanted = corpus.lines[:10].tolist() if lines is None else list(itertools.islice(lines, MAX_SENTENCES + 1))
    if not 0 < len(wanted) <= MAX_SENTENCES:
        raise InputError(f"a heatmap shows 1 to {MAX_SENTENCES:,} sentences: give that many lines")
    for line in np.setdiff1d(wanted, corpus.lines)[:1]:
        raise InputError(f"{store.path} has no words on line {line}, counted from 0: choose another")
    examples = [example(store, corpus, neuron, int(sentence)) for sentence in np.searchsorted(corpus.lines, wanted)]
    check_finite(store, np.concatenate([one.values for one in examples]))
    return Heatmap(f"{store.path.stem}, neuron {neuron}", examples)


def save_heatmaps(catalogue: Catalogue, folder: Path) -> None:
    for entry in catalogue.entries:
        examples = [one for some in entry.examples.values() for one in some]
        title = f"{catalogue.ranking}, {catalogue.unit} {entry.neuron}"
        Heatmap(title, examples).save(folder / f"{catalogue.unit}-{entry.neuron}.svg")


@dataclass(frozen=True, repr=False)
class Heatmap:
    """Shows itself in Jupyter."""

    title: str
    examples: Sequence[Example]

    def __repr__(self) -> str:
        return f"Heatmap({self.title!r}: {len(self.examples)} sentences)"

    def _repr_svg_(self) -> str:
        return self.svg()

    def save(self, path: AnyPath) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"{path}: a heatmap is saved as SVG; give a name that ends in .svg")
        write_text(Path(path), self.svg())

    def svg(self) -> str:
        scale, top = scale_of(self.examples), _ROW + _GAP
        root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-size": str(_SIZE)})
        root.set("font-family", "Helvetica, Arial, 'Liberation Sans', sans-serif")
        _add(root, "rect", width="100%", height="100%", fill="white")
        _add(root, "text", self.title[:70], x=0, y=_SIZE, font_weight="bold")
        _legend(root, scale)
        for one in self.examples:
            for boxes in _rows(one):
                for left, width, number, text in boxes:
                    word = _add(root, "g")
                    _add(word, "title", f"{one.values[number]:.3g}")
                    fill = colour(one.values[number], scale)
                    _add(word, "rect", x=left, y=top, width=width - 1, height=_ROW - 2, rx=2, fill=fill)
                    placed = _add(word, "text", text, x=left + width / 2, y=top + _SIZE + 1, text_anchor="middle")
                    placed.attrib |= {"direction": "rtl"} if _is_rtl(text) else {}
                    placed.attrib |= {"text-decoration": "underline"} if number in one.marked else {}
                top += _ROW
            top += _GAP
        root.attrib |= {"width": str(_WIDTH), "height": str(top), "viewBox": f"0 0 {_WIDTH} {top}"}
        return tostring(root, encoding="unicode")


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    shown = {name: f"{value:.1f}" if isinstance(value, float) else str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, {name.replace("_", "-"): value for name, value in shown.items()})
    element.text = text and _NOT_XML.sub("\ufffd", text)
    return element


def _legend(root: Element, scale: float) -> None:
    steps, left = 11, _WIDTH - 140
    for step, value in enumerate(np.linspace(-scale, scale, steps)):
        _add(root, "rect", x=left + 8 * step, y=3, width=8, height=11, fill=colour(value, scale))
    _add(root, "text", f"−{scale:.3g}", x=left - 4, y=12, font_size=10, text_anchor="end")
    _add(root, "text", f"+{scale:.3g}", x=left + 8 * steps + 4, y=12, font_size=10)


def _advance(character: str) -> float:
    """A generous guess, in pixels: the viewer chooses the font."""
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%—…жшщюыфЖШЩЮ":
        return _SIZE
    return _SIZE * (0.32 if character in "ijlftrI.,;:'’!|()[]-/" else 0.74 if character.isupper() else 0.58)


def _is_rtl(text: str) -> bool | None:
    """By the first letter; None without one."""
    kinds = (unicodedata.bidirectional(character) for character in text)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), None)


def _rows(one: Example) -> Iterator[list[tuple[float, float, int, str]]]:
    """Each row's boxes: left edge, width, the word's number, and text."""
    rtl = bool(_is_rtl(" ".join(one.words)))
    for row in _wrapped(one.words):
        against = itertools.groupby(row, key=lambda box: _is_rtl(box[2]) is (not rtl))
        ordered = [box for turned, run in against for box in (list(run)[::-1] if turned else run)]
        edges = itertools.accumulate((width for width, *_ in ordered), initial=0.0)
        yield [(_WIDTH - edge - box[0] if rtl else edge, *box) for edge, box in zip(edges, ordered, strict=False)]


def _wrapped(words: Sequence[str]) -> Iterator[list[tuple[float, int, str]]]:
    """A word wider than a row, as in unsegmented Chinese, is cut between characters."""
    row: list[tuple[float, int, str]] = []
    for number, word in enumerate(words):
        ends = itertools.accumulate(map(_advance, word))
        for _, run in itertools.groupby(zip(word, ends, strict=True), lambda pair: pair[1] // (_WIDTH - 2 * _SIZE)):
            text = "".join(character for character, _ in run)
            width = sum(map(_advance, text)) + 2 * _PAD
            if row and sum(box[0] for box in row) + width > _WIDTH:
                yield row
                row = []
            row.append((width, number, text))
    yield row
