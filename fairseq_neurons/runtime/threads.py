"""How many threads to compute with.

torch's and numpy's threads wait for each other by spinning. On small operations they gain little, and when another
program holds one of their cores, all stand still until it is free. So small work gets one thread, and large work the
cores that are idle.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_USERS_CHOICE = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
_SECONDS_WATCHED = 0.1


@contextmanager
def using_threads(*, large: bool) -> Iterator[None]:
    """Never more than torch and numpy would take. The user's OMP_NUM_THREADS is left in force."""
    if any(os.environ.get(name) for name in _USERS_CHOICE):
        yield
        return
    from threadpoolctl import ThreadpoolController

    wanted = idle_cores() if large else 1
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(min(wanted, torch.get_num_threads()))
        blas = ThreadpoolController().select(user_api="blas")
        undo.enter_context(blas.limit(limits=min([wanted, *(pool["num_threads"] for pool in blas.info())])))
        yield


def idle_cores() -> int:
    """Of those that this process may use, under a scheduler's or a container's limits too."""
    import joblib
    import psutil

    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    own_before = time.process_time()
    loads = psutil.cpu_percent(_SECONDS_WATCHED, percpu=True)
    own = (time.process_time() - own_before) / _SECONDS_WATCHED  # our threads may still be spinning
    busy = sum(load for core, load in enumerate(loads) if core in allowed) / 100 - own
    return max(1, min(joblib.cpu_count(), round(len(allowed) - busy)))
