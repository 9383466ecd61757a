"""A control sweep's examples, with the changed words marked and each outcome in plain words."""

from typing import Any, NamedTuple

from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.text.differences import marked

_METHODS = {  # those that the examples show
    "neurons": "with the top neurons set",
    "mean-difference": "with the mean difference",
    "learned": "with the learned edit",
    "rewritten": "with the source rewritten instead",
}
_FLAWS = {
    "lost": "it became another word",
    "unsteered": "not in the steered word itself",
    "disagreeing": "the words no longer agree",
    "altered": "other words changed too",
}


class Line(NamedTuple):
    label: str
    words: list[tuple[str, bool]]  # with whether each is marked
    verdict: str = ""
    good: bool = False


def steering_content(sweep: ControlSweep) -> dict[str, Any]:
    groups = []
    for direction in sweep.directions:
        values = (direction.from_value, direction.to_value)
        groups.append((direction.title(), [_lines(example, *values) for example in direction.examples]))
    return {"groups": groups}


def _lines(example: dict[str, Any], from_value: str, to_value: str) -> list[Line]:
    before = example["before"]
    source = [(word, place == example["word"]) for place, word in enumerate(example["source"].split())]
    label = "source, steered as a whole" if example["word"] is None else "source, with the steered word"
    lines = [Line(label, source), Line("untouched translation", marked(before, before))]
    for method, label in _METHODS.items():
        if after := example["after"].get(method):
            verdict, good = _verdict(after, before, from_value, to_value)
            lines.append(Line(label, marked(after["translation"], before), verdict, good))
    if picked := example["after"].get("picked", {}).get("picked"):
        words = [(word, place in picked) for place, word in enumerate(example["source"].split())]
        lines.append(Line("the words that the controller picks by itself", words))
    elif picked is not None:
        lines.append(Line("by itself, the controller picks no word", []))
    return lines


def _verdict(after: dict[str, Any], before: str, from_value: str, to_value: str) -> tuple[str, bool]:
    """With whether all went well. The files of earlier releases have an outcome, and no finer verdict."""
    if after["translation"] == before:
        return "failure: nothing changed", False
    if after.get("verdict") == "clean":
        return f"clean success: now {to_value}", True
    if after["outcome"] != "to":
        failures = {"from": f"still {from_value}", "both": f"both {from_value} and {to_value}"}
        return "failure: " + failures.get(after["outcome"], f"neither {from_value} nor {to_value} was found"), False
    flaw = "lost" if after["faithful"] is False else after.get("verdict")
    if flaw in _FLAWS:
        return f"now {to_value}, but {_FLAWS[flaw]}", False
    return f"success: now {to_value}", True
