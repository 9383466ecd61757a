#!/usr/bin/env bash
# The two erasure sweeps of one model: every ranking with greedy search, and the paper's comparison at beam 5.
# usage: erase.sh MODELS TEXT OUTPUT N
set -euo pipefail
models=$1 text=$2 output=$3 n=$4
rankings=$output/rankings/model$n
svcca=svcca.model$((n % 3 + 1))
log=$output/model$n.log

# --max-len-b: a badly damaged model never ends its sentences, and fairseq would follow it for 200 words.
erase() {
  fairseq-neurons-erase "$models" --path "$models/model$n.pt" --tokenizer moses --max-len-b 60 \
    --source "$text/test.en" --reference "$text/test.es" "$@" >>"$log" 2>&1 ||
    { tail -n 1 "$log" >&2; exit 1; }
}

echo "erasing from model $n; see $log"
erase --beam 5 --max-tokens 400 --amounts 10% --random-rankings 0 --output "$output/model$n-beam5" \
  --ranking "$rankings".{"$svcca",maxcorr}.json
relevance=$output/model$n-relevance/model$n.relevance.json
[ -e "$relevance" ] || fairseq-neurons-relevance "$models" --path "$models/model$n.pt" --tokenizer moses --beam 1 \
  --max-len-b 60 --method lrp --input "$text/valid.en" --output "$(dirname "$relevance")" --pictures 0 >>"$log"
erase --beam 1 --amounts 1%,5%,10%,20% --output "$output/model$n-greedy" \
  --ranking "$rankings".{"$svcca",maxcorr,mincorr,linreg,variance}.json "$relevance"
