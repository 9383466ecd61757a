#!/usr/bin/env bash
# Train one model of one condition. Run it again to resume.
# usage: [UPDATES=2000] train.sh WORK CONDITION SEED
set -euo pipefail
work=$1 condition=$2 seed=$3
updates=${UPDATES:-2000}
folder=$work/models/$condition/seed$seed

text=short
model=()
optimiser=(--optimizer adam --adam-betas '(0.9, 0.98)' --lr 0.005 --clip-norm 1)

for change in ${condition//+/ }; do
  case $change in
    base) ;;
    long) text=long ;;
    sgd*) optimiser=(--optimizer sgd --lr "${change#sgd}" --sentence-avg --clip-norm 5) updates=$((2 * updates)) ;;
    uniform*) model+=(--uniform-init "${change#uniform}" --char-no-layer-norm --decoder-out-embed-dim 192) ;;
    dropout*) model+=(--dropout "${change#dropout}") ;;
    width*) model+=(--encoder-hidden-size "${change#width}") ;;
    *) echo "there is no change called '$change'; see recipes/factors/README.md" >&2; exit 1 ;;
  esac
done

[ ! -e "$folder/finished" ] || exit 0
mkdir -p "$folder"
echo "training $condition, seed $seed; see $folder/train.log"
# glibc would hand each update's memory back to the system, which costs a fifth of the time.
MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000 \
  fairseq-train "$work/data/$text" --user-dir "$(fairseq-neurons-user-dir)" -s en -t es --tokenizer moses \
  --arch lstm_charcnn_small --char-filters 128 "${model[@]}" --seed "$seed" --save-dir "$folder" --no-epoch-checkpoints \
  --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "${optimiser[@]}" --max-tokens 600 \
  --lr-scheduler polynomial_decay --warmup-updates $((updates / 20)) --total-num-update "$updates" --max-update "$updates" \
  --distributed-world-size 1 --num-workers 0 --log-format simple --log-interval 100 >>"$folder/train.log" 2>&1 ||
  { echo "training failed; see $folder/train.log" >&2; exit 1; }
touch "$folder/finished"
