#!/usr/bin/env bash
# Steer t5-small's French in tense, number and gender, and judge the test trials again. Run it again to resume.
# usage: french.sh TATOEBA WORK [PROPERTY...]        (TATOEBA holds English, a tab, and French)
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 TATOEBA WORK [tense] [number] [gender]" >&2; exit 2; }
tatoeba=$1 work=$2 text=$2/text
shift 2
[ $# -gt 0 ] || set -- tense number gender
export PYTHONPATH=$(dirname "$0")/../..${PYTHONPATH:+:$PYTHONPATH}
[ -e "$text/corpus.fr" ] || python -m recipes.steering.texts "$tatoeba" "$text"

# usage: sweep NAME STEM FLAG...
sweep() {
  [ -e "$work/$1/control.png" ] || fairseq-neurons-control google-t5/t5-small -s en -t fr --beam 1 --max-len-b 32 \
    --corpus "$text"/corpus.{en,fr} --train "$2train.en" --dev "$2dev.en" --input "$2test.en" --output "$work/$1" \
    --strengths 0.85,1,1.15 --trials 200 "${@:3}"
  python -m recipes.tatoeba.control.judge --language fr "$work/$1/control.json"
}

for property in "$@"; do
  case $property in
    tense)  # The decoder alone was as good on dev trials, and is quicker. The mean difference needs the encoder.
      sweep tense "$text/" --property tense --method learned --updates 900 --rank 96 --neuron-site 'decoder.[1-5],decoder'
      sweep tense-baseline "$text/" --property tense --method mean-difference ;;
    number) sweep number "$text/" --property number --method mean-difference,learned --updates 900 --rank 96 ;;
    *) sweep "$property" "$text/people." --property "$property" --method mean-difference,learned --updates 300 --rank 32 ;;
  esac
done
