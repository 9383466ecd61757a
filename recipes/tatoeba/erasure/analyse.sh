#!/usr/bin/env bash
# Rank three models on the valid sentences, then erase from each and translate the test sentences.
# usage: [ERASE="1 2 3"] analyse.sh MODELS TEXT OUTPUT
set -euo pipefail
models=$1 text=$2 output=$3

for n in 1 2 3; do
  fairseq-neurons-extract "$models" --path "$models/model$n.pt" --tokenizer moses \
    --input "$text/valid.en" --output "$output/stores/model$n.store"
done
fairseq-neurons-rank "$output"/stores/model{1,2,3}.store --output "$output/rankings"

echo "${ERASE:-1 2 3}" | OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} \
  xargs -n 1 -P 3 "$(dirname "$0")/erase.sh" "$models" "$text" "$output"
