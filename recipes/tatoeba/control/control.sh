#!/usr/bin/env bash
# Steer tense, number and gender in one model: learn on train, choose on valid, score on test, and judge again.
# usage: control.sh MODELS TEXT OUTPUT [FLAG...]    (flags such as the Transformer's --bpe)
set -euo pipefail
here=$(dirname "$0") models=$1 text=$2 output=$3
export PYTHONPATH=$here/../../..${PYTHONPATH:+:$PYTHONPATH}
shift 3
model=("$models" --path "$models/model1.pt" --tokenizer moses --beam 1 --max-len-a 2 --max-len-b 10 "$@")
control=(fairseq-neurons-control "${model[@]}" --method neurons,mean-difference,learned --neurons 5 --betas 8
  --strengths 0.85,1,1.15,1.3 --trials 300 --rank 48)

python -m recipes.tatoeba.control.people "$text" "$output/people"
"${control[@]}" --property gender --updates 400 --output "$output/gender" \
  --input "$output/people/test.en" --dev "$output/people/valid.en" --train "$output/people/train.en"

awk '!seen[$0]++ && ++count <= 20000' "$text/train.en" >"$output/train.en"
"${control[@]}" --property number,tense --updates 800 --output "$output/number-tense" \
  --input "$text/test.en" --reference "$text/test.es" --dev "$text/valid.en" --train "$output/train.en"

python -m recipes.tatoeba.control.judge "$output"/{number-tense,gender}/control.json
python -m recipes.tatoeba.control.checked "${model[@]}" --sweep "$output/number-tense/control.json" --sweep "$output/gender/control.json"
