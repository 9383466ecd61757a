#!/usr/bin/env bash
# Both papers, on t5-small and the UN text. Run it again to resume.
# usage: run.sh UN_FOLDER WORK_FOLDER
set -euo pipefail
corpus=$(cd "$1" && pwd)
mkdir -p "$2"
work=$(cd "$2" && pwd)
cd "$(dirname "$0")/../.."

recipes/t5/neurons.sh "$corpus" "$work/neurons"
recipes/t5/control.sh "$corpus" "$work"
python -m recipes.t5.attribution "$corpus" "$work/attribution"
