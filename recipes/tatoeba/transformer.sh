#!/usr/bin/env bash
# A small BPE Transformer from stock commands alone, as a user would have trained it. Run it again to resume.
# usage: [UPDATES=5000] transformer.sh WORK
set -euo pipefail
text=$1/text work=$1/transformer
updates=${UPDATES:-5000}
log=$work/train.log

"$(dirname "$0")/subwords.sh" "$text" "$work" es 4000

[ ! -e "$work/finished" ] || exit 0
echo "training the Transformer; see $log"
fairseq-train "$work/data" --arch transformer -s en -t es --seed 1 --save-dir "$work" \
  --encoder-layers 3 --encoder-embed-dim 192 --encoder-ffn-embed-dim 512 --encoder-attention-heads 4 \
  --decoder-layers 2 --decoder-embed-dim 192 --decoder-ffn-embed-dim 512 --decoder-attention-heads 4 \
  --encoder-normalize-before --decoder-normalize-before --share-all-embeddings --dropout 0.05 \
  --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
  --optimizer adam --adam-betas '(0.9, 0.98)' --clip-norm 1 --max-tokens 1500 \
  --lr 0.003 --lr-scheduler polynomial_decay --warmup-updates $((updates / 10)) \
  --total-num-update "$updates" --max-update "$updates" --no-epoch-checkpoints \
  --distributed-world-size 1 --num-workers 0 --log-format simple --log-interval 100 >>"$log" 2>&1 ||
  { echo "training failed; see $log" >&2; exit 1; }
touch "$work/finished"
