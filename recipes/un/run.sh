#!/usr/bin/env bash
# The study of Bau et al. (2019): 18 models on the UN corpus, and their analysis. Run it again to resume.
# usage: [SMOKE=1] [WORK=un-work] [JOBS=1] [LAUNCH="torchrun ... --no-python"] run.sh PREFIX
set -euo pipefail
here=$(dirname "$0")
source "$here/settings.sh"
corpus=${1:?give the files of the corpus without their endings, such as UNv1.0.6way}
text=$work/text rankings=$work/rankings

mkdir -p "$work"
asked="${SMOKE:+smoke }${targets[*]} $(basename "$corpus")"
[ -e "$work/settings" ] || echo "$asked" >"$work/settings"
[ "$(cat "$work/settings")" = "$asked" ] ||
  { echo "$work holds another study ($(cat "$work/settings")): set WORK to another folder" >&2; exit 1; }

step split python "$here/split.py" "$corpus" --output "$text" "${sizes[@]}"
tail -n 1 "$work/logs/split.log"
for target in "${targets[@]}"; do printf '%s\n' "$target"-{1,2,3}; done | xargs -n 1 -P "${JOBS:-1}" "$here/train.sh"
step rank "${launch[@]}" fairseq-neurons-rank "$work"/stores/*.store --output "$rankings"

# The checkpoints of one run, in place of other models.
for epoch in $(seq "$epochs"); do
  step "extract-epoch$epoch" fairseq-neurons-extract "$work/data/$first-1" --tokenizer moses --input "$text/analysis.en" \
    --path "$work/models/$first-1/checkpoint$epoch.pt" --output "$work/epochs/epoch$epoch.store"
done
step rank-epochs "${launch[@]}" fairseq-neurons-rank "$work"/epochs/*.store --method maxcorr --output "$work/epochs"
python "$here/overlap.py" "$rankings/$first-1.maxcorr.json" "$work/epochs/epoch$epochs.maxcorr.json" |
  tee "$work/overlap.txt"

shown=()
for target in "${targets[@]}"; do
  name=$target-1
  model=("$work/data/$name" --path "$work/models/$name/checkpoint_last.pt" --tokenizer moses "${search[@]}")
  texts=(--source "$text/test.en" --reference "$text/test.$target")
  neurons=("$rankings/$name".{maxcorr,mincorr,linreg,variance}.json)
  shown+=("${neurons[@]}" "$rankings/$name.svcca.$target-2.json")
  step "erase-$name" "${launch[@]}" fairseq-neurons-erase "${model[@]}" "${texts[@]}" "${erasure[@]}" \
    --ranking "${shown[@]: -5}" --output "$work/results/erasure/$name"
  probe=(fairseq-neurons-probe "$work/stores/$name.store" --output "$work/results/probes")
  step "explain-$name" "${probe[@]}" --explain "${neurons[0]}" --top 10
  step "probe-$name" "${probe[@]}" --ranking "${neurons[@]}" \
    --property enclosed,tense,plural-nouns,pos=ADJ,noun-phrase,numbers
  if [ "$target" = "$first" ]; then
    head -n 100000 "$text/train1.en" >"$text/control.en"
    step "control-$name" "${launch[@]}" fairseq-neurons-control "${model[@]}" "${texts[@]}" "${control[@]}" \
      --dev "$text/valid.en" --train "$text/control.en" --corpus "$text"/train1.{en,"$target"} \
      --output "$work/results/control"
  fi
done
step report fairseq-neurons-report "${shown[@]}" "$work/results" --title "The UN study" --output "$work/report.html"
echo "The report is $work/report.html"
