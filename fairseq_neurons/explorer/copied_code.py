"""The page's sentence and edits as a fairseq-interactive command, an --interventions file, and Python."""

import shlex
from collections.abc import Sequence
from typing import Any

from fairseq_neurons.explorer.edits import read_edits
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.requests import SentenceRequest
from fairseq_neurons.explorer.translations import translate
from fairseq_neurons.interventions.edit_lines import as_call, as_line
from fairseq_neurons.interventions.edits import Edit, Erase, EraseHeads, SetNeurons, Steer
from fairseq_neurons.interventions.operations import site_of

EDITS_FILE = "edits.jsonl"


def recipes(explored: ExploredModel, request: SentenceRequest) -> dict[str, Any]:
    idle = translate(explored, request.text, request.edits).idle
    edits = [edit for place, edit in enumerate(read_edits(explored, request.edits)) if place not in idle]
    flags = _as_flags(explored, edits)
    from_file = ["--interventions", EDITS_FILE]
    command = {"name": "command", "title": "With fairseq-interactive", "note": "The translation is its D-0 line."}
    at_features = any(explored.is_sparse(edit.site) for edit in edits if edit.site)
    features = ["--features", ",".join(explored.launch.features)] if at_features else []
    command["code"] = _command(explored, request.text, [*features, *(from_file if flags is None else flags)])
    if explored.launch.needs_import:
        command["note"] += " The first line writes the model as fairseq's own commands need it, and is needed once."
    if flags is None:
        command["note"] += f" Flags alone cannot say these edits, so first save the file below as {EDITS_FILE}."
    file = {"name": "file", "title": "As an --interventions file", "note": "There are no edits yet."}
    file["code"] = "".join(as_line(edit, lambda each: str(explored.file_of(each).absolute())) + "\n" for edit in edits)
    if edits:
        file["note"] = f"Save it as {EDITS_FILE}. In place of any flags that edit, give {shlex.join(from_file)}."
    python = {"name": "python", "title": "In Python", "code": _python(explored, request.text, edits)}
    return {"recipes": [command, file, python]}


def _command(explored: ExploredModel, text: str, edit_flags: Sequence[str]) -> str:
    launch = explored.launch
    text = text.lower() if "--lowercase" in launch.flags else text
    lines = [f"printf '%s\\n' {shlex.quote(text)} | fairseq-interactive {shlex.quote(launch.data)}"]
    flags: dict[str, Any] = launch.stock_flags
    user_dir = shlex.quote(flags.pop("--user-dir")) if "--user-dir" in flags else '"$(fairseq-neurons-user-dir)"'
    lines += [flag if value is None else _flag(flag, value) for flag, value in flags.items()]
    lines.append(f"--user-dir {user_dir}")
    lines += [_flag(flag, value) for flag, value in zip(edit_flags[::2], edit_flags[1::2], strict=True)]
    importing = shlex.join(["fairseq-neurons-import", launch.given[0], "--output", launch.data])
    return f"{importing}\n{_wrapped(lines)}" if launch.needs_import else _wrapped(lines)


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


def _as_flags(explored: ExploredModel, edits: Sequence[Edit]) -> list[str] | None:
    """None where flags fall short. They erase everywhere, steer once, then set; at one site and one set of words."""
    erased = [edit for edit in edits if isinstance(edit, Erase | EraseHeads)]
    steered = [edit for edit in edits if isinstance(edit, Steer)]
    assigned = [edit for edit in edits if isinstance(edit, SetNeurons)]
    sites = {site_of(edit) for edit in (*erased, *assigned)}  # a controller knows its own
    places = {edit.words for edit in (*steered, *assigned)}
    in_order = list(edits) == [*erased, *steered, *assigned]
    if len(sites) > 1 or len(places) > 1 or len(steered) > 1 or not in_order:
        return None
    if steered and sites - {"encoder"}:
        return None
    if any(edit.words or getattr(edit, "decoder_start", False) for edit in erased):
        return None
    if any(edit.pieces or edit.lines for edit in edits):
        return None
    values = {neuron: value for edit in assigned for neuron, value in edit.values.items()}
    lists: dict[str, list[Any]] = {
        "--erase-neurons": [neuron for edit in erased if isinstance(edit, Erase) for neuron in edit.neurons],
        "--erase-heads": [head for edit in erased if isinstance(edit, EraseHeads) for head in edit.heads],
        "--controller": [explored.file_of(edit.controller) for edit in steered],
        "--controller-strength": [edit.strength for edit in steered if edit.strength is not None],
        "--set-neurons": [f"{neuron}={value!r}" for neuron, value in values.items()],
        "--at-words": [word for words in places for word in words or ()],
        "--neuron-site": list(sites - {"encoder"}),
    }
    return [part for flag, items in lists.items() if items for part in (flag, ",".join(map(str, items)))]


def _python(explored: ExploredModel, text: str, edits: Sequence[Edit]) -> str:
    calls = [as_call(edit, lambda each: str(explored.file_of(each))) for edit in edits]
    names = sorted({call.partition("(")[0] for call in calls} | {"load_model"} | ({"intervene"} if calls else set()))
    arguments = list(map(repr, explored.launch.given))
    for flag, value in explored.launch.flags.items():
        arguments.append(f"{flag.removeprefix('--').replace('-', '_')}={_literal(value)}")
    if explored.launch.features:
        arguments.append(f"features={list(explored.launch.features)!r}")
    translating = f"print(model.translate({text!r}, beam={explored.model.cfg.generation.beam}))"
    lines = [f"from fairseq_neurons import {', '.join(names)}", "", "model = load_model("]
    lines += [*(f"    {argument}," for argument in arguments), ")"]
    if calls:
        lines += ["edits = [", *(f"    {call}," for call in calls), "]", "with intervene(model, edits):"]
    return "\n".join([*lines, f"    {translating}" if calls else translating, ""])


def _literal(value: str | None) -> str:
    if value is None:
        return "True"
    return value if value.isascii() and value.isdecimal() and value == str(int(value)) else repr(value)
