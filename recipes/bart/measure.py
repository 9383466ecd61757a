"""measure.py NAME COMMAND...: run it with its output in NAME.log, and print its CPU time and peak memory."""

import resource
import subprocess
import sys
from pathlib import Path

name, *command = sys.argv[1:]
log = Path(f"{name}.log")
with log.open("w") as output:
    failed = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT).returncode
if failed:
    sys.exit(f"{name} failed:\n{log.read_text()[-2000:]}")
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
gigabytes = usage.ru_maxrss / 1e9 * (1 if sys.platform == "darwin" else 1024)
print(f"| `{name}` | {usage.ru_utime + usage.ru_stime:.0f} s | {gigabytes:.1f} GB |", flush=True)
