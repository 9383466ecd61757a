"""Sentences coloured by one neuron, red above zero and blue below, as SVG whose words stay text."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.explaining.catalogue import Catalogue
from fairseq_neurons.probing.explaining.examples import ExampleSentence, example
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import save_text, saving
from fairseq_neurons.text.reading import TextLike

MAX_SENTENCES = 1000
_RED = (232, 88, 70)  # black text stays readable on both
_BLUE = (66, 140, 214)
_WIDTH = 660  # pixels; as wide as a conference page's two columns
_SIZE = 13  # of the letters
_ROW = 22
_GAP = 6  # between sentences
_PAD = 3  # at each side of a word
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def colour(value: float, scale: float) -> str:
    strength = min(abs(value) / scale, 1)
    return "#" + "".join(f"{round(255 + (full - 255) * strength):02x}" for full in (_RED if value > 0 else _BLUE))


def scale_of(examples: Iterable[ExampleSentence]) -> float:
    """The value that gets the full colour."""
    return max((abs(value) for one in examples for value in one.values), default=0) or 1


def heatmap(
    store: Store | AnyPath, neuron: int, lines: Iterable[int] | None = None, *, text: TextLike | None = None
) -> "Heatmap":
    """Draw one neuron over sentences. Red is positive, and blue negative.

    Args:
        store: A `Store`, or its file.
        neuron: Its number.
        lines: Of the store's text, from 0. By default they are the first ten sentences.
        text: Of a plain array, which holds none.

    Returns:
        A picture that shows itself in Jupyter, and has `svg()` and `save(path)`.
    """
    store = as_store(store)
    corpus = Corpus.of(store, text)
    if not 0 <= neuron < store.width:
        raise InputError(f"{store.path} has no neuron {neuron}: use 0 to {store.width - 1}")
    wanted = corpus.lines[:10].tolist() if lines is None else list(itertools.islice(lines, MAX_SENTENCES + 1))
    if not 0 < len(wanted) <= MAX_SENTENCES:
        raise InputError(f"a heatmap shows 1 to {MAX_SENTENCES:,} sentences: give that many lines")
    for line in np.setdiff1d(wanted, corpus.lines)[:1]:
        raise InputError(f"{store.path} has no words on line {line}, counted from 0: choose another")
    values = store.activations[:, neuron]
    examples = [example(values, corpus, int(sentence)) for sentence in np.searchsorted(corpus.lines, wanted)]
    store.check_finite(np.concatenate([one.values for one in examples]))
    return Heatmap(f"{store.path.stem}, {'feature' if store.sparse else 'neuron'} {neuron}", examples)


def save_heatmaps(catalogue: Catalogue, folder: AnyPath) -> None:
    """`folder` is the one that holds the catalogue."""
    for entry in catalogue.entries:
        examples = [one for some in entry.examples.values() for one in some]
        title = f"{catalogue.ranking}, {catalogue.unit_name} {entry.neuron}"
        with saving(Path(folder, catalogue.heatmap_file(entry)), view=True, within=folder) as file:
            file.write(Heatmap(title, examples).svg().encode())


@dataclass(frozen=True, repr=False)
class Heatmap:
    """Shows itself in Jupyter."""

    title: str
    examples: Sequence[ExampleSentence]

    def __repr__(self) -> str:
        return f"Heatmap({self.title!r}: {len(self.examples)} sentences)"

    def _repr_svg_(self) -> str:
        return self.svg()

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"{path}: a heatmap is saved as SVG; give a name that ends in .svg")
        save_text(path, self.svg(), view=True, overwrite=overwrite)

    def svg(self) -> str:
        scale = scale_of(self.examples)
        top = _ROW + _GAP
        root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-size": str(_SIZE)})
        root.set("font-family", "Helvetica, Arial, 'Liberation Sans', sans-serif")
        _add(root, "rect", width="100%", height="100%", fill="white")
        _add(root, "text", self.title[:70], x=0, y=_SIZE, font_weight="bold")
        _legend(root, scale)
        for one in self.examples:
            for boxes in _rows(one):
                for box in boxes:
                    _draw_word(_add(root, "g"), one, box, top, scale)
                top += _ROW
            top += _GAP
        root.attrib |= {"width": str(_WIDTH), "height": str(top), "viewBox": f"0 0 {_WIDTH} {top}"}
        return tostring(root, encoding="unicode")


@dataclass(frozen=True)
class _Box:
    word: int  # its number in the sentence
    text: str
    width: float
    left: float = 0.0


def _draw_word(group: Element, sentence: ExampleSentence, box: _Box, top: int, scale: float) -> None:
    value = sentence.values[box.word]
    _add(group, "title", f"{value:.3g}")
    _add(group, "rect", x=box.left, y=top, width=box.width - 1, height=_ROW - 2, rx=2, fill=colour(value, scale))
    text = _add(group, "text", box.text, x=box.left + box.width / 2, y=top + _SIZE + 1, text_anchor="middle")
    if _is_rtl(box.text):
        text.set("direction", "rtl")
    if box.word in sentence.marked:
        text.set("text-decoration", "underline")


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    shown = {name: f"{value:.1f}" if isinstance(value, float) else str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, {name.replace("_", "-"): value for name, value in shown.items()})
    element.text = text and _NOT_XML.sub("\ufffd", text)
    return element


def _legend(root: Element, scale: float) -> None:
    steps = 11
    left = _WIDTH - 140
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


def _rows(one: ExampleSentence) -> Iterator[list[_Box]]:
    """Each row's boxes, in their places. A run of words in the other writing direction is turned round."""
    rtl = bool(_is_rtl(" ".join(one.words)))
    for row in _wrapped(one.words):
        ordered: list[_Box] = []
        for turned, run in itertools.groupby(row, key=lambda box: _is_rtl(box.text) is (not rtl)):
            boxes = list(run)
            ordered += boxes[::-1] if turned else boxes
        placed = []
        edge = 0.0
        for box in ordered:
            placed.append(replace(box, left=_WIDTH - edge - box.width if rtl else edge))
            edge += box.width
        yield placed


def _wrapped(words: Sequence[str]) -> Iterator[list[_Box]]:
    row: list[_Box] = []
    for number, word in enumerate(words):
        for text in _cut_to_fit(word):
            box = _Box(number, text, sum(map(_advance, text)) + 2 * _PAD)
            if row and sum(other.width for other in row) + box.width > _WIDTH:
                yield row
                row = []
            row.append(box)
    yield row


def _cut_to_fit(word: str) -> Iterator[str]:
    """A word wider than a row, as in unsegmented Chinese, is cut between characters."""
    ends = itertools.accumulate(map(_advance, word))
    for _, run in itertools.groupby(zip(word, ends, strict=True), lambda pair: pair[1] // (_WIDTH - 2 * _SIZE)):
        yield "".join(character for character, _ in run)
