#!/usr/bin/env bash
# Rank the BPE Transformer against the three word-level LSTMs, compare their layers, and erase from the Transformer.
# usage: [MEASURES=cka] compare.sh TRANSFORMER LSTMS TEXT OUTPUT
set -euo pipefail
transformer=$1 lstms=$2 text=$3 output=$4
stores=$output/stores
model=("$transformer" --path "$transformer/model1.pt" --tokenizer moses --bpe subword_nmt --bpe-codes "$transformer/bpecodes")

fairseq-neurons-extract "${model[@]}" --neuron-site 'encoder*' --input "$text/valid.en" --output "$stores/transformer.store"
for n in 1 2 3; do
  fairseq-neurons-extract "$lstms" --path "$lstms/model$n.pt" --tokenizer moses --neuron-site 'encoder*' \
    --input "$text/valid.en" --output "$stores/lstm$n.store"
done
fairseq-neurons-rank "$stores"/{transformer,lstm1,lstm2,lstm3}.encoder.store --output "$output/rankings"
fairseq-neurons-similarity "$stores"/transformer.encoder.{embeddings,0,1,2}.store \
  "$stores"/lstm{1,2}.encoder.{embeddings,0,1}.store --method "${MEASURES:-svcca,pwcca,cka}" --output "$output/similarity"

erase() {
  fairseq-neurons-erase "${model[@]}" --max-len-b 60 --source "$text/test.en" --reference "$text/test.es" "$@"
}
rankings=$output/rankings/transformer.encoder
erase --beam 1 --amounts 1%,5%,10%,20% --output "$output/greedy" \
  --ranking "$rankings".{svcca.lstm1.encoder,maxcorr,mincorr,linreg,variance}.json
erase --beam 5 --amounts 10% --random-rankings 0 --output "$output/beam5" \
  --ranking "$rankings".{svcca.lstm1.encoder,maxcorr}.json
