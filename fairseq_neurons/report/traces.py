"""Traced sentences, as the data from which the page's script lights up their words."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fairseq_neurons.relevance.figure import contrast_label
from fairseq_neurons.relevance.results import Relevance
from fairseq_neurons.relevance.sentence_results import Shares, Trace
from fairseq_neurons.relevance.trust.lines import is_empty
from fairseq_neurons.runtime.tables import fixed

_MOST_SENTENCES = 40
_MOST_WORDS = 2000


def relevance_content(result: Relevance) -> dict[str, Any]:
    ordered = result.by_suspicion()
    shown = []
    words = 0
    for trace in ordered[:_MOST_SENTENCES]:
        if words < _MOST_WORDS:
            shown.append(trace)
            words += len(trace.source) + len(trace.target)
    choice = f"Of {len(ordered):,} sentences, these are the {len(shown)} most suspicious."
    if len(shown) == len(ordered):
        choice = "The most suspicious sentences come first."
    aucs = result.scores.auc_table() if result.scores.aucs else None
    return {"traces": list(map(trace_data, shown)), "choice": choice, "aucs": aucs}


def trace_data(trace: Trace) -> dict[str, Any]:
    """There is a row for each output word, and then one for any contrast."""
    trace = trace.shown()
    rows = [_row(trace.output, word) | {"attention": _rounded(weights)} for word, weights in enumerate(trace.attention)]
    flagged = [flag.word for flag in trace.flags if flag.side == "target"]
    first = flagged[0] if flagged else 0
    if trace.contrast:
        first = len(rows)
        rows.append(_row(trace.contrast.shares, 0) | {"attention": []})
    return {
        "line": trace.line,
        "source": trace.source,
        "target": trace.target,
        "flags": list(map(asdict, trace.flags)),
        "empty": is_empty(trace.source, trace.target),
        "scores": _scores(trace),
        "contrast": trace.contrast and contrast_label(trace),
        "rows": rows,
        "first": first,
    }


def _scores(trace: Trace) -> str:
    named = {
        "suspicion": trace.suspicion,
        "log-probability": trace.log_probability,
        "source's share": trace.source_share,
    }
    return " · ".join(f"{name} {fixed(score, 2)}" for name, score in named.items() if score is not None)


def _row(shares: Shares, row: int) -> dict[str, list[float]]:
    return {"source": _rounded(shares.source[row]), "target": _rounded(shares.target[row])}


def _rounded(values: np.ndarray) -> list[float]:
    return values.round(3).tolist()
