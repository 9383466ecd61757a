"""Rows of text for people to read: in a terminal, a notebook or a paper. Every cell stays text in each."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # which `\\` would take for its argument
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "→": r"$\rightarrow$",
        "×": r"$\times$",
        "−": "$-$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "▁": r"\_",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Sequence[str]]  # the first is the header
    labels: int = 1  # so many columns hold names and go to the left; the others hold numbers
    note: str = ""

    def __str__(self) -> str:
        return aligned(self.rows, labels=self.labels)

    def printed(self) -> str:
        """For a terminal, with its title above and its note below."""
        return "\n".join(filter(None, [self.title, str(self), self.note and f"\n{self.note}"]))

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if column < self.labels else "right" for column in range(len(cells))]
            shown = zip(sides, map(html.escape, cells), strict=True)
            return "".join(["<tr>", *(f'<{tag} style="text-align:{x}">{text}</{tag}>' for x, text in shown), "</tr>"])

        header, *body = self.rows
        rows = "".join(row(cells, "td") for cells in body)
        note = f"<p><small>{html.escape(self.note)}</small></p>" if self.note else ""
        caption = f"<caption>{html.escape(self.title)}</caption>"
        return f"<table>{caption}<thead>{row(header, 'th')}</thead><tbody>{rows}</tbody></table>{note}"

    def latex(self) -> str:
        """A `table` environment, which needs the booktabs package."""
        header, *body = (" & ".join(map(latex_text, cells)) + r" \\" for cells in self.rows)
        columns = "".join("l" if column < self.labels else "r" for column in range(len(self.rows[0])))
        caption = latex_text(f"{self.title}. {self.note}".strip())
        lines = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule"]
        lines += [*body, r"\bottomrule", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}"]
        return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def fixed(value: float, digits: int, *, signed: bool = False) -> str:
    """With so many decimals, and never "-0.00"."""
    return f"{round(float(value), digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def aligned(rows: Sequence[Sequence[str]], *, labels: int = 0) -> str:
    """The first `labels` columns go to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        padded = [cell.ljust(width) if column < labels else cell.rjust(width) for column, (cell, width) in cells]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
