#!/usr/bin/env bash
# Steer t5-small's French in tense and number, or on request in gender, and judge the test trials again. Run it again to resume.
# usage: french.sh TATOEBA WORK [PROPERTY...]        (TATOEBA holds English, a tab, and French)
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 TATOEBA WORK [tense] [number] [gender]" >&2; exit 2; }
tatoeba=$1 work=$2 text=$2/text
shift 2
[ $# -gt 0 ] || set -- tense number
export PYTHONPATH=$(dirname "$0")/../..${PYTHONPATH:+:$PYTHONPATH}
[ -e "$text/corpus.fr" ] || python -m recipes.steering.texts "$tatoeba" "$text"

for property in "$@"; do
  # Tense chooses its sites on dev data. The others are given theirs, which saves a third of the time.
  stem=$text/ sites=encoder.1,encoder.2,encoder.4,encoder.5
  case $property in
    tense) flags=(--updates 120 --strengths 1,1.25) ;;
    number) flags=(--updates 80 --strengths 1,1.25 --neuron-site $sites) ;;
    *) flags=(--updates 40 --strengths 1 --neuron-site encoder) stem=$text/people. ;;
  esac
  [ -e "$work/$property/control.png" ] || fairseq-neurons-control google-t5/t5-small -s en -t fr --beam 1 \
    --max-len-a 1 --max-len-b 15 --property "$property" --corpus "$text"/corpus.{en,fr} \
    --train "${stem}train.en" --dev "${stem}dev.en" --input "${stem}test.en" --output "$work/$property" \
    --method mean-difference,learned --rank 8 --trials 150 "${flags[@]}"
  python -m recipes.tatoeba.control.judge --language fr "$work/$property/control.json"
done
