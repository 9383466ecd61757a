#!/usr/bin/env bash
# From the split corpus to the tables: two seeds of each condition, ranked and erased. Run it again to resume.
# usage: [WORK=factors-work] [JOBS=2] [UPDATES=2000] [SEEDS="1 2"] run.sh TEXT [CONDITION...]
set -euo pipefail
here=$(dirname "$0")
work=${WORK:-factors-work}
jobs=${JOBS:-2}
text=${1:?give the folder that recipes/tatoeba/prepare.py wrote}
conditions=("${@:2}")
[ $# -gt 1 ] || conditions=(base long sgd1+uniform0.1 sgd0.5+uniform0.25 dropout0 dropout0.3 width96 width384
  dropout0+width384 long+width384 long+dropout0+width384)
export OMP_NUM_THREADS=1

python "$here/texts.py" "$text" "$work"
for length in short long; do
  [[ $length == short || ${conditions[*]} == *long* ]] || continue
  [ ! -d "$work/data/$length" ] || continue
  rm -rf "$work/data/partial"
  fairseq-preprocess -s en -t es --destdir "$work/data/partial" \
    --trainpref "$work/text/$length/train.tok" --validpref "$work/text/$length/valid.tok"
  mv "$work/data/partial" "$work/data/$length"
done

for condition in "${conditions[@]}"; do
  for seed in ${SEEDS:-1 2}; do
    printf '%s\n' "$condition" "$seed"
  done
done | xargs -n 2 -P "$jobs" "$here/train.sh" "$work"
printf '%s\n' "${conditions[@]}" | xargs -n 1 -P "$jobs" python "$here/erase.py" "$work"
python "$here/tables.py" "$work" "${conditions[@]}"
