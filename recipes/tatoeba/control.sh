#!/usr/bin/env bash
# Steer tense, number and gender in one model: learn on a third of train, choose on valid, score on test.
# usage: control.sh MODELS TEXT OUTPUT [FLAG...]    (flags such as the Transformer's --bpe)
set -euo pipefail
models=$1 text=$2 output=$3
shift 3
mkdir -p "$output"
awk 'NR % 3 == 0' "$text/train.en" >"$output/train.en"
fairseq-neurons-control "$models" --path "$models/model1.pt" --tokenizer moses --beam 1 --max-len-a 2 --max-len-b 10 \
  --property tense,number,gender --input "$text/test.en" --reference "$text/test.es" --dev "$text/valid.en" \
  --train "$output/train.en" --corpus "$text"/train.{en,es} --trials 300 --neurons 1,5,10 --betas 1,4,8,16,64 \
  --output "$output" "$@"
