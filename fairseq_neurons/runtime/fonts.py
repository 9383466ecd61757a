"""Fonts for the scripts that matplotlib's own lacks."""

import functools
import logging
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

_USUAL = "DejaVu Sans"
_OF_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH", "BOPOMOFO")


@contextmanager
def with_fonts(figure: "Figure") -> Iterator[None]:
    """Render inside this. The figure's words get installed fonts that have their letters, or one line names a font."""
    from matplotlib.text import Text

    labels = figure.findobj(Text)
    missing = {letter for label in labels for letter in label.get_text() if not letter.isascii()}
    missing = {letter for letter in missing if letter.isprintable()} - _letters_of(_USUAL)
    families = []
    for family in _installed() if missing else ():
        if found := missing & _letters_of(family):
            families.append(family)
            missing -= found
        if not missing:
            break
    for label in labels if families else ():
        label.set_fontfamily(list(dict.fromkeys([*label.get_fontfamily(), *families])))
    if missing:
        _name_a_font(_script_of(min(missing)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@functools.cache
def _installed() -> dict[str, str]:
    """The file of each family that has an upright, regular face; sans-serif ones first."""
    from matplotlib.font_manager import fontManager

    regular = [font for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")]
    usable = [font for font in regular if not any(word in font.name for word in ("Last Resort", "Color"))]
    usable.sort(key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))
    return {font.name: font.fname for font in usable}


@functools.cache
def _letters_of(family: str) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(map(chr, FT2Font(_installed()[family]).get_charmap()))
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()


def _script_of(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    if script.startswith(_OF_CJK):
        return "CJK"
    return script.title() if unicodedata.category(letter)[0] in "LM" else "Symbols"


@functools.cache
def _name_a_font(script: str) -> None:
    """Once for each script, however many figures there are."""
    import matplotlib

    logger.warning(
        f"no installed font has the {script} letters, which the figures show as boxes: install Noto Sans {script}, "
        f"and delete matplotlib's list of fonts in {matplotlib.get_cachedir()}"
    )
