"""Run the benchmarks, and print the table of docs/performance.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GROUPS = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"run", "measuring"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    groups = parser.parse_args().groups or GROUPS
    for group in set(groups) - set(GROUPS):
        parser.error(f"there is no benchmark '{group}'")
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    print("| job | beside | measured | bound |\n|---|---|---|---|", flush=True)
    for group in groups:
        with tempfile.TemporaryDirectory() as folder:
            script = Path(__file__).with_name(f"{group}.py")
            if subprocess.run([sys.executable, script, folder], env=environment).returncode:
                sys.exit(1)


if __name__ == "__main__":
    main()
