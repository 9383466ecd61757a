"""Sharing one job among the processes that torchrun started. Outside `distributed`, a process is a team of one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import lines_fingerprint

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_PATIENCE = timedelta(days=30)  # with a process that still works on its share; one that has died is noticed at once


@dataclass(frozen=True)
class Team:
    number: int = 0
    size: int = 1
    _store: Any = None

    @property
    def leads(self) -> bool:
        """The leader writes the results."""
        return self.number == 0

    def share(self, items: Sequence[_Item]) -> Sequence[_Item]:
        return items[self.number :: self.size]

    def map(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Each process does its share of the items, and all get every result."""
        shares = self.gather([work(item) for item in self.share(items)])
        return [shares[place % self.size][place // self.size] for place in range(len(items))]

    def gather(self, own: _Result) -> list[_Result]:
        """Each process's value."""
        values = [own] * self.size
        if self.size > 1:
            with _talking() as torch:
                torch.distributed.all_gather_object(values, own)
        return values

    def add_up(self, array: np.ndarray) -> None:
        """Replaces `array` by its sum over the processes."""
        if self.size > 1:
            with _talking() as torch:
                torch.distributed.all_reduce(torch.from_numpy(array))

    def wait(self) -> None:
        self.add_up(np.zeros(1))

    def once(self, work: Callable[[], object]) -> None:
        """The leader does it, after all have arrived and before any goes on. If it refuses, all do."""
        if self.size == 1:
            work()
            return

        def refusal_of(work: Callable[[], object]) -> str | None:
            try:
                work()
            except InputError as error:
                return str(error)
            return None

        self.wait()
        (refusal,) = self.map(refusal_of, [work])
        if refusal:
            raise InputError(refusal)

    def first_to_say(self, message: str) -> bool:
        try:
            return self.size == 1 or self._store.add(lines_fingerprint([ascii(message)]), 1) == 1
        except RuntimeError:  # the launcher, which holds the store, is gone
            return True


_teams = [Team()]


def team() -> Team:
    return _teams[-1]


def one_of_several() -> bool:
    """Whether a launcher started this process. Clusters also set some of its variables for a lone one."""
    launched = all(os.environ.get(name) for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"))
    return launched and os.environ["WORLD_SIZE"] != "1"


@contextmanager
def distributed() -> Iterator[None]:
    """Under torchrun, share the work of the long jobs that are called inside the block.

    Every process must make the same calls, and load its model inside the block to get a GPU of its own.
    """
    if not one_of_several() or team().size > 1:
        yield
        return
    with _talking() as torch:
        store, number, size = next(torch.distributed.rendezvous("env://"))
        store = torch.distributed.PrefixStore(f"neurons-{os.environ.get('TORCHELASTIC_RESTART_COUNT')}", store)
        torch.distributed.init_process_group("gloo", store=store, rank=number, world_size=size, timeout=_PATIENCE)
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
    _teams.append(Team(number, size, store))
    try:
        yield
    finally:
        _teams.pop()
        torch.distributed.destroy_process_group()


@contextmanager
def _talking() -> Iterator[Any]:
    import torch.distributed  # which ranking does without in a single process

    try:
        yield torch
    except RuntimeError:
        raise InputError("another process has stopped or cannot be reached: see its message, and run again") from None
