"""The page's sentence and edits as a fairseq-interactive command, an --interventions file, and Python."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from fairseq_neurons.explorer.edits import check_steps
from fairseq_neurons.explorer.requests import EraseStep, SentenceRequest, SetStep, SteerStep, Step
from fairseq_neurons.explorer.subjects import Subject

EDITS_FILE = "edits.jsonl"


def recipes(subject: Subject, request: SentenceRequest) -> dict[str, Any]:
    steps = request.edits
    check_steps(subject, steps)
    flags = _as_flags(subject, steps)
    from_file = ["--interventions", EDITS_FILE]
    command = {"name": "command", "title": "With fairseq-interactive", "note": "The translation is its D-0 line."}
    command["code"] = _command(subject, request.text, from_file if flags is None else flags)
    if flags is None:
        command["note"] += f" Flags alone cannot say these edits, so first save the file below as {EDITS_FILE}."
    file = {"name": "file", "title": "As an --interventions file", "note": "There are no edits yet."}
    file["code"] = "".join(json.dumps(_as_fields(subject, step), ensure_ascii=False) + "\n" for step in steps)
    if steps:
        file["note"] = f"Save it as {EDITS_FILE}. In place of any flags that edit, give {shlex.join(from_file)}."
    return {"recipes": [command, file, {"name": "python", "title": "In Python", "code": _python(subject, request)}]}


def _command(subject: Subject, text: str, edit_flags: Sequence[str]) -> str:
    launch = subject.launch
    lines = [f"printf '%s\\n' {shlex.quote(text)} | fairseq-interactive {shlex.quote(launch.data)}"]
    flags: dict[str, Any] = {"--path": launch.path, **launch.task_flags, **launch.flags}
    user_dir = shlex.quote(flags.pop("--user-dir")) if "--user-dir" in flags else '"$(fairseq-neurons-user-dir)"'
    flags["--task"] = f"neuron_{launch.task}"
    lines += [flag if value is None else _flag(flag, value) for flag, value in flags.items()]
    lines.append(f"--user-dir {user_dir}")
    lines += [_flag(flag, value) for flag, value in zip(edit_flags[::2], edit_flags[1::2], strict=True)]
    return _wrapped(lines)


def _flag(name: str, value: str) -> str:
    return f"{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def _wrapped(parts: Sequence[str], width: int = 88) -> str:
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        else:
            lines.append(f"  {part}")
    return " \\\n".join(lines) + "\n"


def _as_flags(subject: Subject, steps: Sequence[Step]) -> list[str] | None:
    """None where flags fall short. They erase everywhere, steer once, then set; at one site and one set of words."""
    erased = [step for step in steps if isinstance(step, EraseStep)]
    steered = [step for step in steps if isinstance(step, SteerStep)]
    assigned = [step for step in steps if isinstance(step, SetStep)]
    sites = {step.site for step in steps if not isinstance(step, SteerStep)}
    sites |= {subject.controller(step.controller).controller.origin.site or "encoder" for step in steered}
    places = {step.words for step in [*steered, *assigned]}
    in_order = list(steps) == [*erased, *steered, *assigned]
    repeats = len({step.unit for step in assigned}) < len(assigned)
    if len(sites) > 1 or len(places) > 1 or len(steered) > 1 or repeats or not in_order:
        return None
    if any(step.words for step in erased):
        return None
    flags = []
    for op, flag in (("erase", "--erase-neurons"), ("erase_heads", "--erase-heads")):
        if units := [str(step.unit) for step in erased if step.op == op]:
            flags += [flag, ",".join(units)]
    for step in steered:
        flags += ["--controller", str(subject.controller(step.controller).path)]
        flags += ["--controller-strength", repr(step.value)]
    if assigned:
        flags += ["--set-neurons", ",".join(f"{step.unit}={step.value!r}" for step in assigned)]
    for words in filter(None, places):
        flags += ["--at-words", ",".join(map(str, words))]
    for site in sites - {"encoder"}:
        flags += ["--neuron-site", site]
    return flags


def _as_fields(subject: Subject, step: Step) -> dict[str, Any]:
    fields: dict[str, Any]
    if isinstance(step, SteerStep):
        path = subject.controller(step.controller).path.absolute()
        fields = {"op": "steer", "controller": str(path), "strength": step.value}
    elif isinstance(step, SetStep):
        fields = {"op": "set", "site": step.site, "neurons": [step.unit], "value": step.value}
    elif step.op == "erase":
        fields = {"op": "erase", "site": step.site, "neurons": [step.unit]}
    else:
        fields = {"op": "erase-heads", "site": step.site, "heads": [step.unit]}
    return fields | ({"words": step.words} if step.words else {})


def _python(subject: Subject, request: SentenceRequest) -> str:
    calls = [_as_call(subject, step) for step in request.edits]
    names = sorted({call.partition("(")[0] for call in calls} | {"load_model"} | ({"intervene"} if calls else set()))
    arguments = [repr(subject.launch.data), repr(subject.launch.path)]
    for flag, value in subject.launch.flags.items():
        arguments.append(f"{flag.removeprefix('--').replace('-', '_')}={_literal(value)}")
    translating = f"print(model.translate({request.text!r}, beam={subject.model.cfg.generation.beam}))"
    lines = [f"from fairseq_neurons import {', '.join(names)}", "", "model = load_model("]
    lines += [*(f"    {argument}," for argument in arguments), ")"]
    if calls:
        lines += ["edits = [", *(f"    {call}," for call in calls), "]", "with intervene(model, edits):"]
    return "\n".join([*lines, f"    {translating}" if calls else translating, ""])


def _literal(value: str | None) -> str:
    if value is None:
        return "True"
    return value if value.isascii() and value.isdecimal() and value == str(int(value)) else repr(value)


def _as_call(subject: Subject, step: Step) -> str:
    words = f", words={list(step.words)}" if step.words else ""
    if isinstance(step, SteerStep):
        return f"Steer({str(subject.controller(step.controller).path)!r}, strength={step.value!r}{words})"
    if isinstance(step, SetStep):
        return f"SetNeurons({{{step.unit}: {step.value!r}}}, site={step.site!r}{words})"
    return f"{'EraseHeads' if step.op == 'erase_heads' else 'Erase'}([{step.unit}], site={step.site!r}{words})"
