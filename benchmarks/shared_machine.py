"""Our own choice of threads beside one thread, while another program keeps a core busy. These are wall times."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from measuring import BUNDLED, in_turns, ratio, sample, train, write_data, write_lines

from fairseq_neurons import BUNDLE

SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def wall_seconds(arguments: list[object], *, one_thread: bool) -> float:
    environment = {name: value for name, value in os.environ.items() if one_thread or name not in SETTINGS}
    start = time.monotonic()
    subprocess.run(list(map(str, arguments)), env=environment, check=True, capture_output=True)
    return time.monotonic() - start


def main(folder: Path) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    source, reference = (write_lines(folder / language, sample(language)[:300]) for language in ("en", "es"))
    ranking = write_lines(folder / "r.json", ['{"format": 1, "method": "m", "neurons": [0, 1], "scores": [1, 0]}'])
    sweep = ["fairseq-neurons-erase", BUNDLE, *BUNDLED, "--beam", 1, "--max-len-b", 40, "--ranking", ranking]
    sweep += ["--amounts", 1, "--random-rankings", 3, "--source", source, "--reference", reference, "--output"]
    train(write_data(folder, 64), folder, "--arch lstm_charcnn")
    extract = ["fairseq-neurons-extract", BUNDLE, *BUNDLED, "--path", folder / "checkpoint_last.pt"]
    extract += ["--input", BUNDLE / "sample.en", "--output"]
    jobs = {"a sweep of 6 points on the bundled LSTM": sweep, "extraction from the paper-size model": extract}

    def timed(arguments: list[object], one_thread: bool) -> float:
        return wall_seconds([*arguments, folder / str(time.monotonic_ns())], one_thread=one_thread)

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            for name, arguments in jobs.items():
                default, one = in_turns(partial(timed, arguments, False), partial(timed, arguments, True), rounds=4)
                ratio(f"{name}, with one of two cores busy (wall time)", "`OMP_NUM_THREADS=1`", default, one, 1.3)
        finally:
            busy.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
