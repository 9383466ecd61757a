"""measure.py NAME COMMAND...: run it with its output in NAME.log, and print its CPU time and peak memory.

A command that has succeeded is not run again, until you delete NAME.row.
"""

import resource
import subprocess
import sys
from pathlib import Path


def measured(name: str, command: list[str]) -> str:
    log = Path(f"{name}.log")
    with log.open("w") as output:
        failed = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT).returncode
    if failed:
        sys.exit(f"{name} failed:\n{log.read_text()[-2000:]}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    gigabytes = usage.ru_maxrss / 1e9 * (1 if sys.platform == "darwin" else 1024)
    return f"| `{name}` | {usage.ru_utime + usage.ru_stime:.0f} s | {gigabytes:.1f} GB |"


if __name__ == "__main__":
    name, *command = sys.argv[1:]
    row = Path(f"{name}.row")
    if not row.exists():
        row.write_text(measured(name, command))
    print(row.read_text())
