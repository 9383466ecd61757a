"""Our own choice of threads while another program keeps one of two cores busy. These are wall times."""

import os
import subprocess
import sys
import time
from functools import partial

import torch
from fairseq.hub_utils import GeneratorHubInterface
from measuring import in_turns, ratio, sample

from fairseq_neurons import BUNDLE, evaluate, load_model

CORES = 2


def wall_seconds(model: GeneratorHubInterface, lines: int, threads: int | None) -> float:
    """We leave the threads alone if OMP_NUM_THREADS is set."""
    os.environ["OMP_NUM_THREADS"] = str(threads or "")
    torch.set_num_threads(threads or CORES)
    start = time.monotonic()
    evaluate(model, sample("en")[:lines], sample("es")[:lines], metrics="chrf", beam=1, max_len_b=30)
    return time.monotonic() - start


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    os.environ.pop("MKL_NUM_THREADS", None)
    lstm = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True)
    t5 = load_model("google-t5/t5-small", source_lang="en", target_lang="fr", cpu=True, skip_text_checks=True)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            for name, (model, lines) in {"the bundled LSTM": (lstm, 100), "t5-small": (t5, 16)}.items():
                ours, both = in_turns(*(partial(wall_seconds, model, lines, each) for each in (None, CORES)), rounds=2)
                job = f"translating with {name}, with one of two cores busy (wall time)"
                ratio(job, "a thread for each core, as torch would take", ours, both, 0.85)
        finally:
            busy.kill()


if __name__ == "__main__":
    main()
