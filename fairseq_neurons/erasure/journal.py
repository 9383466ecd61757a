"""The translations that a sweep has finished, so that running it again carries on where it stopped."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint, parse_json, write_json, write_text
from fairseq_neurons.runtime.team import team

FORMAT = 1
_CURE = "give another output folder, or pass --overwrite to start again"


class Journal:
    """A translation is reused only for the same run and the same edit, and only if its file is intact.

    Each process but the leader has a record of its own, until `collect` folds those into progress.json.
    """

    def __init__(self, folder: Path, run: dict[str, Any], *, overwrite: bool) -> None:
        self._path, self._translations = folder / "progress.json", folder / "translations"
        self._own = self._path if team().leads else folder / f".progress.{team().number}"
        self._run = json.loads(json.dumps(run))
        team().once(self._discard if overwrite else self.collect)
        self._done = self._read_done(self._path)  # by file name: fingerprints of the edit and of the content
        self._recorded = self._done if team().leads else {}
        team().wait()

    def collect(self) -> None:
        if others := self._others():
            done = {name: entry for path in (self._path, *others) for name, entry in self._read_done(path).items()}
            write_json(self._path, {"format": FORMAT, "run": self._run, "done": done})
        for path in others:
            path.unlink()

    def find(self, edit: str) -> list[str] | None:
        for name, entry in self._done.items():
            path = self._translations / name
            if entry["edit"] == edit and path.is_file():
                content = path.read_bytes()
                if fingerprint([content]) == entry["content"]:
                    return content.decode().split("\n")[:-1]
        return None

    def keep(self, name: str, edit: str, translations: list[str]) -> str:
        """Returns the file's path within the output folder."""
        content, path = "".join(f"{line}\n" for line in translations), self._translations / name
        entry = {"edit": edit, "content": fingerprint([content.encode()])}
        if self._done.get(name) != entry or not path.is_file() or path.read_bytes() != content.encode():
            write_text(path, content)
            self._done[name] = self._recorded[name] = entry
            write_json(self._own, {"format": FORMAT, "run": self._run, "done": self._recorded})
        return f"{self._translations.name}/{name}"

    def _others(self) -> list[Path]:
        return sorted(self._path.parent.glob(".progress.[0-9]*"))

    def _read_done(self, path: Path) -> dict[str, dict[str, str]]:
        if not path.exists():
            return {}
        saved = _read(path)
        for name in (name for name, value in self._run.items() if saved["run"].get(name) != value):
            raise InputError(f"{path.parent} holds a sweep that differs in its {name.replace('_', ' ')}: {_CURE}")
        return saved["done"]

    def _discard(self) -> None:
        """Remove the earlier sweep's translations, which would pass for this one's, and nothing else."""
        for path in filter(Path.exists, (self._path, *self._others())):
            with suppress(InputError):
                for name in _read(path)["done"]:
                    (self._translations / Path(name).name).unlink(missing_ok=True)
            path.unlink()


def _read(path: Path) -> dict[str, Any]:
    saved = parse_json(path.read_bytes(), path, what="a sweep's record", newest_format=FORMAT, cure=_CURE)
    if not (isinstance(saved.get("run"), dict) and isinstance(saved.get("done"), dict)):
        raise InputError(f"{path}: not a sweep's record; {_CURE}")
    return saved
