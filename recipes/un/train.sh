#!/usr/bin/env bash
# Train one model with stock commands, and extract its activations. Run it again to resume.
# usage: train.sh TARGET-PART    (such as es-1)
set -euo pipefail
source "$(dirname "$0")/settings.sh"
name=$1 target=${1%-*} part=${1#*-}
data=$work/data/$name

binarise() {
  # Every source word is kept, except in the autoencoder, whose sides share a dictionary.
  local words=(--nwordstgt "$vocabulary")
  [ "$target" != en ] || words=(--joined-dictionary --nwordssrc "$vocabulary")
  rm -rf "$data"
  fairseq-preprocess -s en -t "$target" "${words[@]}" --destdir "$data" \
    --trainpref "$work/text/train$part.tok" --validpref "$work/text/valid.tok"
}
step "binarise-$name" binarise

kept=--no-epoch-checkpoints
[ "$name" != "$first-1" ] || kept=--keep-last-epochs=-1
step "train-$name" fairseq-train "$data" --user-dir "$(fairseq-neurons-user-dir)" -s en -t "$target" \
  --tokenizer moses "${training[@]}" --max-epoch "$epochs" --seed "$(cksum <<<"$name" | cut -c 1-6)" \
  --save-dir "$work/models/$name" "$kept" --distributed-world-size 1 --num-workers 0 --log-format simple
step "extract-$name" fairseq-neurons-extract "$data" --path "$work/models/$name/checkpoint_last.pt" \
  --tokenizer moses --input "$work/text/analysis.en" --output "$work/stores/$name.store"
