"""A control sweep's examples, with the changed words marked and each outcome in plain words."""

from typing import Any, NamedTuple

from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.report.differences import marked

_METHODS = {"neurons": "top neurons set", "random": "random neurons set", "learned": "learned edit"}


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
    lines = [Line("source, with the steered word", source), Line("untouched translation", marked(before, before))]
    for method, after in example["after"].items():
        verdicts = {
            "to": f"success: now {to_value}",
            "from": "failure: nothing changed" if after["translation"] == before else f"failure: still {from_value}",
            "both": f"failure: both {from_value} and {to_value}",
        }
        verdict = verdicts.get(after["outcome"], f"failure: neither {from_value} nor {to_value} was found")
        replaced = after["outcome"] == "to" and after["faithful"] is False
        if replaced:
            verdict = f"now {to_value}, but not faithful: it became another word"
        good = after["outcome"] == "to" and not replaced
        lines.append(Line(_METHODS.get(method, method), marked(after["translation"], before), verdict, good))
    return lines
