#!/usr/bin/env bash
# Score the first bundled LSTM's controllers, and then steer it by the protocol of Bau et al. (2019).
# usage: control_lstm.sh TEXT OUTPUT
set -euo pipefail
here=$(dirname "$0") text=$1 output=$2
export PYTHONPATH=$here/../../..${PYTHONPATH:+:$PYTHONPATH}
models=$here/../../../fairseq_neurons/demo/en-es
control=(fairseq-neurons-control "$models" --path "$models/model1.pt" --tokenizer moses --unkpen 100
  --beam 1 --max-len-a 2 --max-len-b 10 --trials 200)

python -m recipes.tatoeba.control.people "$text" "$output/people"
awk '!seen[$0]++ && ++count <= 4000' "$text/train.en" >"$output/train.en"
plain=(--input "$text/test.en" --dev "$text/valid.en" --train "$output/train.en")
people=(--input "$output/people/test.en" --dev "$output/people/valid.en" --train "$output/people/train.en")

bundled=("${control[@]}" --method learned --strengths 0.7,0.85,1)
"${bundled[@]}" "${plain[@]}" --property number,tense --output "$output/number-tense" \
  --controller="$models"/to-{past,present,plural,singular}.json
"${bundled[@]}" "${people[@]}" --property gender --output "$output/gender" \
  --controller="$models"/to-{feminine,masculine}.json
python -m recipes.tatoeba.control.judge "$output"/{number-tense,gender}/control.json

as_published=("${control[@]}" --method neurons --choose-by success --aligner plain --neurons 1,5 --betas 2,8,32)
"${as_published[@]}" "${plain[@]}" --property number,finite-tense --output "$output/paper-number-tense"
"${as_published[@]}" "${people[@]}" --property gender --output "$output/paper-gender"
