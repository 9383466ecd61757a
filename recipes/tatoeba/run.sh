#!/usr/bin/env bash
# From Tatoeba to three LSTMs, a Transformer and their analysis. Run it again to resume.
# usage: [WORK=tatoeba-work] [UPDATES=5300] run.sh [spa-eng.zip | spa.txt]
set -euo pipefail
here=$(dirname "$0")
work=${WORK:-tatoeba-work}

python "$here/prepare.py" --output "$work/text" "$@"

if [ ! -d "$work/data" ]; then
  rm -rf "$work/data.partial"
  # Every source word is kept, and every target word that occurs twice.
  fairseq-preprocess -s en -t es --thresholdtgt 2 --destdir "$work/data.partial" \
    --trainpref "$work/text/train.tok" --validpref "$work/text/valid.tok" --testpref "$work/text/test.tok"
  mv "$work/data.partial" "$work/data"
fi

# Side by side, since a model this small makes poor use of many threads.
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((($(getconf _NPROCESSORS_ONLN) + 2) / 3))}
printf '%s\n' 1 2 3 | xargs -n 1 -P 3 "$here/train.sh" "$work"

python "$here/export.py" "$work/data" "$work"/seed{1,2,3}/checkpoint_last.pt --output "$work/models"
"$here/erasure/analyse.sh" "$work/models" "$work/text" "$work/analysis"

"$here/transformer.sh" "$work"
python "$here/export.py" "$work"/transformer/{data,checkpoint_last.pt} --output "$work/transformer/model"
"$here/erasure/compare.sh" "$work/transformer/model" "$work/models" "$work/text" "$work/comparison"
