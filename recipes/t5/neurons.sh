#!/usr/bin/env bash
# Bau et al.'s rankings, erasure curves and single neurons, for t5-small on the UN text. Run it again to resume.
# usage: neurons.sh UN_FOLDER WORK_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
corpus=$(cd "$1" && pwd)/UNv1.0.devset
mkdir -p "$2/done" && cd "$2"

step() {
  local name=$1
  shift
  [ -e "done/$name" ] || { echo "$name" && "$@" >"$name.log" && touch "done/$name"; }
}

# Neurons are ranked and probed on the first half. Erasure is scored on short sentences of the last quarter.
head -n 2000 "$corpus.en" >ranked.en
paste "$corpus".{en,fr} | awk -F '\t' 'NR > 3000 && split($1, words, " ") <= 30 && taken++ < 200' >scored.tsv
cut -f 1 scored.tsv >scored.en
cut -f 2 scored.tsv >scored.fr

t5=google-t5/t5-small
extract=(fairseq-neurons-extract -s en -t fr --input ranked.en)
both=(--neuron-site encoder,encoder.5.ffn)
step untrained python "$here/untrained.py" $t5 untrained
step extract-t5 "${extract[@]}" $t5 "${both[@]}" --output stores/t5.store
step extract-untrained "${extract[@]}" untrained --path untrained/untrained.pt "${both[@]}" --output stores/untrained.store
for size in small base; do
  step "extract-$size" "${extract[@]}" "google/flan-t5-$size" --output "stores/flan-$size.store"
done
step rank fairseq-neurons-rank stores/{t5.encoder,flan-small,flan-base}.store --output rankings
step rank-untrained fairseq-neurons-rank stores/{t5,untrained}.encoder.store --method maxcorr,svcca --output untrained-partner

neurons=(rankings/t5.encoder.{maxcorr,mincorr,linreg,variance}.json untrained-partner/t5.encoder.maxcorr.json)
step explain fairseq-neurons-probe stores/t5.encoder.store --explain "${neurons[0]}" --top 100% --output probes
step explain-untrained fairseq-neurons-probe stores/untrained.encoder.store \
  --explain untrained-partner/untrained.encoder.maxcorr.json --top 100% --output probes
properties=(--property parentheses,tense,plural-nouns --output probes)
step probe-t5 fairseq-neurons-probe stores/t5.encoder.store "${properties[@]}" --ranking "${neurons[@]::3}"
for store in t5.encoder.5.ffn untrained.encoder untrained.encoder.5.ffn flan-small flan-base; do
  step "probe-$store" fairseq-neurons-probe "stores/$store.store" "${properties[@]}"
done

erase=(fairseq-neurons-erase $t5 -s en -t fr --source scored.en --reference scored.fr --beam 1 --max-len-b 90)
erase+=(--random-rankings 3)
step erase-neurons "${erase[@]}" --amounts 5%,10%,20%,30% --ranking "${neurons[@]}" --output erasure/neurons
step erase-directions "${erase[@]}" --amounts 1%,10% --output erasure/directions \
  --ranking rankings/t5.encoder.svcca.flan-small.json untrained-partner/t5.encoder.svcca.untrained.encoder.json
