"""Relevance as the content of a report's section."""

from typing import Any

from fairseq_neurons.relevance.figure import contrast_label as contrast_label
from fairseq_neurons.relevance.figure import plot_relevance as plot_relevance
from fairseq_neurons.relevance.flags import KINDS
from fairseq_neurons.relevance.results import Relevance

_IN_A_REPORT, _WORDS_IN_A_REPORT = 40, 2000


def relevance_content(result: Relevance, *, picked: bool = False) -> dict[str, Any]:
    """The most suspicious sentences; or those of the demo, which were `picked` for their errors, in their order."""
    traces, shown, words = result.by_suspicion(), [], 0
    for trace in result.traces if picked else traces[:_IN_A_REPORT]:
        if words < _WORDS_IN_A_REPORT:
            shown.append(trace)
            words += len(trace.source) + len(trace.target)
    counts = {kind: sum(any(flag.kind == kind for flag in trace.flags) for trace in traces) for kind in KINDS}
    content = {"shown": shown, "total": len(traces), "counts": counts, "settings": result.settings}
    return content | {"contrast_label": contrast_label, "picked": picked}
