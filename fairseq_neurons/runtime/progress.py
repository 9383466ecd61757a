"""How far long work has come: a bar on a terminal, and in a log file a line now and then."""

import sys
import time
from typing import Any

from tqdm import tqdm

from fairseq_neurons.runtime.team import team

SECONDS_BETWEEN_LINES = 30


class _Lines:
    """Stands in for a bar where one would be noise, as under Slurm or nohup."""

    def __init__(self, description: str, total: int, unit: str) -> None:
        self._description = description
        self._total = total
        self._unit = unit
        self.reset()

    def __enter__(self) -> "_Lines":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def reset(self) -> None:
        self._done = 0
        self._started = self._last_line = time.monotonic()

    def update(self, steps: int = 1) -> None:
        self._done += steps
        now = time.monotonic()
        if now - self._last_line < SECONDS_BETWEEN_LINES or not 0 < self._done < self._total:
            return
        self._last_line = now
        left = tqdm.format_interval((now - self._started) * (self._total - self._done) / self._done)
        sys.stderr.write(f"{self._description}: {self._done:,} of {self._total:,} {self._unit}, about {left} left\n")
        sys.stderr.flush()


def progress_bar(description: str, total: int, unit: str, *, wanted: bool) -> Any:
    """A context manager with `update` and `reset`. Quick work shows nothing."""
    shown = wanted and team().leads
    if shown and not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return _Lines(description, total, unit)
    return tqdm(desc=description, total=total, unit=f" {unit}", disable=not shown, leave=False, delay=1)
