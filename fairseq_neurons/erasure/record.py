"""progress.json, which says what sweep a folder is for, so that another one does not take its place unasked."""

import json
from pathlib import Path
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import parse_json, write_json

FORMAT = 2
FILE = "progress.json"
_CURE = "give another output folder, or pass --overwrite to start again"


def check_same_run(folder: Path, run: dict[str, Any]) -> None:
    """None stands for the plain case, which is how a record without that field reads."""
    if not (folder / FILE).exists():
        return
    saved = _read(folder / FILE)["run"]
    for name, value in json.loads(json.dumps(run)).items():
        if saved.get(name) != value:
            raise InputError(f"{folder} holds a sweep that differs in its {name.replace('_', ' ')}: {_CURE}")


def write_record(folder: Path, run: dict[str, Any]) -> None:
    write_json(folder / FILE, {"format": FORMAT, "run": run, "done": listed_translations(folder)})


def listed_translations(folder: Path) -> list[str]:
    """Format 1 lists the files in translations/ here, whether or not its sweep was finished."""
    try:
        return [Path(name).name for name in _read(folder / FILE)["done"]]
    except (InputError, OSError, KeyError, TypeError):
        return []


def _read(path: Path) -> dict[str, Any]:
    saved = parse_json(path.read_bytes(), path, what="a sweep's record", newest_format=FORMAT, cure=_CURE)
    if not isinstance(saved.get("run"), dict):
        raise InputError(f"{path}: not a sweep's record; {_CURE}")
    return saved
