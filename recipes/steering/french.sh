#!/usr/bin/env bash
# Steer t5-small's French in tense, number and gender, and judge the test trials again. Run it again to resume.
# usage: french.sh TATOEBA WORK [PROPERTIES...]        (TATOEBA holds English, a tab, and French)
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 TATOEBA WORK [tense,number] [gender]" >&2; exit 2; }
tatoeba=$1 work=$2 text=$2/text
shift 2
[ $# -gt 0 ] || set -- tense,number gender
export PYTHONPATH=$(dirname "$0")/../..${PYTHONPATH:+:$PYTHONPATH}
[ -e "$text/corpus.fr" ] || python -m recipes.steering.texts "$tatoeba" "$text"

for properties in "$@"; do
  output=$work/${properties/,/-} stem=$text/
  [ "$properties" != gender ] || stem=$text/people.
  [ -e "$output/control.png" ] || fairseq-neurons-control google-t5/t5-small -s en -t fr --beam 1 --max-len-a 1 \
    --max-len-b 15 --property "$properties" --train "${stem}train.en" --dev "${stem}dev.en" --input "${stem}test.en" \
    --corpus "$text"/corpus.{en,fr} --method mean-difference,learned --updates 120 --rank 8 --strengths 1,1.25 \
    --trials 150 --output "$output"
  python -m recipes.tatoeba.control.judge --language fr "$output/control.json"
done
