"""The <seg> elements of a test set: NIST's and WMT's SGML, IWSLT's and WMT's XML, and TMX."""

import html
import re
from collections import Counter
from collections.abc import Sequence

from fairseq_neurons.text.layouts.sampling import first_lines
from fairseq_neurons.text.table import TableRow, TextTable

# SGML test sets leave & and < in their sentences unescaped, so no XML parser takes them.
_ELEMENT = re.compile(
    r"<(doc|tu|src|ref|hyp|tuv|refset)(\s[^<>]*)?>|<seg(?:\s[^<>]*)?(?:/>|(?<!/)>((?:(?!<seg\b).)*?)</seg>)",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)["']""")
_ENTITY = re.compile(r"&#?\w+;")


def read_segments(lines: Sequence[str], name: str) -> TextTable | None:
    """A column for each source, translator, system or language. A segment that one of them lacks is blank there."""
    sample = first_lines(lines)
    if not sample or not sample[0].startswith("<") or not any("</seg>" in line.lower() for line in sample):
        return None
    text = "\n".join(lines)
    cells: dict[tuple[str, int], dict[str, str]] = {}  # by document, and place in it
    numbers: dict[tuple[str, int], int] = {}
    seen = Counter[tuple[str, str]]()
    document, column = "", "seg"
    number, counted_to = 1, 0
    for element in _ELEMENT.finditer(text):
        number += text.count("\n", counted_to, element.start())
        counted_to = element.start()
        if element[1]:
            tag = element[1].lower()
            attributes = {key.lower(): value for key, value in _ATTRIBUTE.findall(element[2] or "")}
            column = _column(tag, attributes) or column
            document = attributes.get("docid", str(element.start())) if tag in ("doc", "tu") else document
            continue
        seen[document, column] += 1
        row = document, seen[document, column]
        numbers.setdefault(row, number)
        cells.setdefault(row, {})[column] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), element[3] or "")
    columns = tuple(dict.fromkeys(column for row in cells.values() for column in row))
    rows = [TableRow(numbers[row], tuple(found.get(x, "").strip() for x in columns)) for row, found in cells.items()]
    return TextTable(name, rows, columns if len(columns) > 1 else ("seg",), "a test set in SGML or XML")


def _column(tag: str, attributes: dict[str, str]) -> str | None:
    if tag in ("src", "ref", "hyp"):
        who = attributes.get("translator") or attributes.get("system")
        return f"{tag}.{who}" if who and tag != "src" else tag
    return next((attributes[key] for key in ("sysid", "refid", "xml:lang") if key in attributes), None)
