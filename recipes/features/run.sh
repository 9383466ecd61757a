#!/usr/bin/env bash
# Sparse features beside neurons, in the bundled LSTMs and in t5-small. Run it again to resume.
# usage: run.sh DATA WORK [lstm|t5 ...]     (DATA holds tatoeba/en-es.tsv, tatoeba/en-fr.tsv and un/UNv1.0.devset.en)
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 DATA WORK [lstm|t5 ...]" >&2; exit 2; }
data=$(cd "$1" && pwd)
mkdir -p "$2"
work=$(cd "$2" && pwd)
shift 2
cd "$(dirname "$0")/../.."

[ $# -gt 0 ] || set -- lstm t5
for family in "$@"; do
  if [ ! -e "$work/$family/untrained.done" ]; then
    case $family in
      lstm) python recipes/tatoeba/untrained.py "$work/lstm/untrained" ;;
      t5) python recipes/t5/untrained.py google-t5/t5-small "$work/t5/untrained" ;;
      *) echo "there is no family '$family': give lstm or t5" >&2 && exit 2 ;;
    esac
    touch "$work/$family/untrained.done"
  fi
  python -m recipes.features.study "$data" "$work" "$family"
done
python -m recipes.features.tables "$work" "$@"
