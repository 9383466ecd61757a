#!/usr/bin/env bash
# Steer t5-small's French by the protocol of Bau et al. (2019), on the UN text. Run it again to resume.
# usage: control.sh UN WORK        (UN holds UNv1.0.devset.en and .fr)
set -euo pipefail
[ $# = 2 ] || { echo "usage: $0 UN WORK" >&2; exit 2; }
un=$1/UNv1.0.devset work=$2/control
model=(google-t5/t5-small -s en -t fr --beam 1 --max-len-b 70 --max-tokens 4000)
mkdir -p "$work"

# usage: part NAME FIRST LAST    The sentences of 5 to 22 words among those lines.
part() {
  paste "$un.en" "$un.fr" | awk -F '\t' -v first="$2" -v last="$3" -v stem="$work/$1" '
    { words = split($1, _, " ") }
    NR >= first && NR <= last && words >= 5 && words <= 22 { print $1 >(stem ".en"); print $2 >(stem ".fr") }'
}
part train 1 2000
part dev 2001 3000
part test 3001 4000
for language in en fr; do head -n 3000 "$un.$language" >"$work/corpus.$language"; done

if [ ! -e "$work/sweep/control.png" ]; then
  fairseq-neurons-control "${model[@]}" --property tense,number --output "$work/sweep" \
    --train "$work/train.en" --dev "$work/dev.en" --input "$work/test.en" --reference "$work/test.fr" \
    --method neurons --choose-by success --aligner plain --corpus "$work"/corpus.{en,fr} \
    --neurons 1,5 --betas 4,16,64 --trials "${TRIALS:-50}"
fi

fairseq-neurons-control "${model[@]}" --controller "$work/sweep/to-present.json" --at-words 2 \
  --sentence "The committee supported the efforts of the authorities" --strengths=-16,0,4,8,16,32,64,128 |
  tee "$work/sentence.txt"
