"""The hidden file in an output folder that says which files we wrote there, and for which call."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fairseq_neurons.runtime.calls import Facts
from fairseq_neurons.runtime.files import file_fingerprint, write_json

LEDGER = ".fairseq-neurons"
_FORMAT = 1


@dataclass
class LedgerEntry:
    files: dict[str, str]  # the fingerprint of each, by its name within the folder
    call: dict[str, Any] | None  # None for what was saved by itself, as by `result.save`
    view: bool  # figures, LaTeX and pages, which can be made again from the results


@dataclass
class _Saved:
    entries: list[LedgerEntry]


_READER = TypeAdapter(_Saved)


class Ledger:
    """A missing or damaged one is empty, so that every file counts as the user's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._entries = _READER.validate_json((folder / LEDGER).read_bytes()).entries
        except (OSError, ValidationError):
            self._entries = []

    def lists(self, name: str) -> bool:
        return any(name in entry.files for entry in self._entries)

    def writers_of(self, name: str) -> list[LedgerEntry]:
        """None if the file has been changed since."""
        if not self.lists(name):
            return []
        present = file_fingerprint(self._folder / name)
        return [entry for entry in self._entries if entry.files.get(name) == present]

    def add(self, name: str, fingerprint: str, call: Facts | None, *, view: bool) -> None:
        for entry in self._entries:
            if (entry.call, entry.view) == (call, view) and entry.files.get(name, fingerprint) == fingerprint:
                entry.files[name] = fingerprint
                return
        self._entries.append(LedgerEntry({name: fingerprint}, call, view))

    def forget_earlier(self, written: dict[str, str]) -> None:
        """What these files held before, and all files that are gone."""
        for entry in self._entries:
            entry.files = {
                name: fingerprint
                for name, fingerprint in entry.files.items()
                if written.get(name, fingerprint) == fingerprint and (self._folder / name).exists()
            }

    def save(self) -> None:
        entries = [vars(entry) for entry in self._entries if entry.files]
        write_json(self._folder / LEDGER, {"format": _FORMAT, "entries": entries})
