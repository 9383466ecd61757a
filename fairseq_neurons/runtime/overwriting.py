"""The one rule for overwriting.

A file is replaced or removed only if we wrote it, it has not been changed since, and either the same call is writing it
again or it is a mere view of a result. Anything else takes `--overwrite`. Even that removes no file that we did not
write, and replaces none that the run itself reads.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_neurons.runtime.calls import Facts, difference
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import file_fingerprint
from fairseq_neurons.runtime.ledger import Ledger
from fairseq_neurons.runtime.locks import locked

logger = logging.getLogger(__name__)

_CURE = "give another output, or add --overwrite (in Python, overwrite=True)"


@dataclass
class Call:
    """A running call of a function that writes to `folder`."""

    folder: Path
    facts: Facts
    inputs: list[Path]
    claimed: dict[str, Facts] = field(default_factory=dict)  # for files that depend on other facts than the latest

    def facts_for(self, name: str) -> Facts:
        return self.claimed.get(name, self.facts)


CALL: ContextVar[Call | None] = ContextVar("call", default=None)
_ALLOWED: ContextVar[bool] = ContextVar("overwrite", default=False)


@contextmanager
def overwriting(allowed: bool) -> Iterator[None]:
    """The user's word holds for all that is written inside the block."""
    token = _ALLOWED.set(allowed or _ALLOWED.get())
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    ledger = Ledger(folder)
    for name in names:
        _check(ledger, folder, name)


def move_in(folder: Path, new: Mapping[str, Path], old_files: Iterable[str] = (), *, view: bool = False) -> None:
    """Give the `new` files their names in `folder`, in order, and remove `old_files`. A refusal changes nothing."""
    written = {name: file_fingerprint(path) for name, path in new.items()}
    with locked(folder, "ledger"):
        ledger = Ledger(folder)
        for name, fingerprint in written.items():
            if not ((folder / name).is_file() and file_fingerprint(folder / name) == fingerprint):
                _check(ledger, folder, name)
        stale = _removable(ledger, folder, [name for name in dict.fromkeys(old_files) if name not in new])
        for name, fingerprint in written.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            ledger.add(name, fingerprint, None if view else _facts_for(name), view=view)
        ledger.save()  # with the old and the new, so that a run that is killed now leaves no file unrecorded
        for name in stale:
            (folder / name).unlink()
        for name, path in new.items():
            path.replace(folder / name)
        for emptied in {(folder / name).parent for name in stale} - {folder}:
            with suppress(OSError):
                emptied.rmdir()
        ledger.forget_earlier(written)
        ledger.save()


def _check(ledger: Ledger, folder: Path, name: str) -> None:
    path = folder / name
    if not os.path.lexists(path):
        return
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "no ordinary file"
        raise InputError(f"{path} is {kind}, and a result needs its name: move it away, or give another output")
    if not path.stat().st_size:  # as mktemp leaves
        return
    writers = ledger.writers_of(name)
    if not writers and _is_input(path):
        raise InputError(f"{path} is an input of this run, and its result needs that name: give another output")
    if _ALLOWED.get() or any(entry.view for entry in writers):
        return
    if not writers:
        reason = "has been changed since it was written" if ledger.lists(name) else "exists, and no run has recorded it"
        raise InputError(f"{path} {reason}: {_CURE}")
    now = _facts_for(name)
    differences = [difference(entry.call, now) for entry in writers if entry.call and now]
    if None not in differences:
        made = f", made {differences[-1]}" if differences else ""
        raise InputError(f"{path} holds a different result{made}: {_CURE}")


def _removable(ledger: Ledger, folder: Path, names: list[str]) -> list[str]:
    """The names come from a file, which may name anything."""
    present = [name for name in names if _is_within(folder, name) and not _is_input(folder / name)]
    ours = [name for name in present if ledger.writers_of(name)]
    for name in ours:
        _check(ledger, folder, name)
    if left := [name for name in present if name not in ours]:
        more = f" and {len(left) - 1:,} more" if left[1:] else ""
        logger.warning(f"{folder / left[0]}{more} may belong to the earlier result, but may be yours: left in place")
    return ours


def _is_within(folder: Path, name: str) -> bool:
    path = folder / name
    return path.is_file() and path.parent.resolve().is_relative_to(folder.resolve())


def _is_input(path: Path) -> bool:
    call = CALL.get()
    return call is not None and any(each.exists() and path.samefile(each) for each in call.inputs)


def _facts_for(name: str) -> Facts | None:
    call = CALL.get()
    return call.facts_for(name) if call else None
