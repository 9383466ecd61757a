#!/usr/bin/env bash
# Steer tense, number and gender in one model: learn on train, choose on valid, score on test.
# usage: control.sh MODELS TEXT WINOMT OUTPUT [FLAG...]    (flags such as the Transformer's --bpe)
set -euo pipefail
models=$1 text=$2 winomt=$3 output=$4
shift 4
control=(fairseq-neurons-control "$models" --path "$models/model1.pt" --tokenizer moses --beam 1 --max-len-a 2
  --max-len-b 10 --corpus "$text"/train.{en,es} --neurons 1,5,10 --betas 1,4,8,16,64
  --strengths 0.4,0.6,0.7,0.8,0.9,1,1.15 "$@")

python "$(dirname "$0")/people.py" "$text" "$winomt" "$output/text"
"${control[@]}" --property gender --updates 600 --output "$output/gender" \
  --input "$output/text/test.en" --dev "$output/text/valid.en" --train "$output/text/train.en"

awk '!seen[$0]++' "$text/train.en" >"$output/text/distinct.en"
"${control[@]}" --property tense,number --updates 1500 --output "$output/tense-number" \
  --input "$text/test.en" --reference "$text/test.es" --dev "$text/valid.en" --train "$output/text/distinct.en"
