#!/usr/bin/env bash
# Train one model of one condition. Each condition changes the base in one way. Run it again to resume.
# usage: [PASSES=4] train.sh WORK CONDITION SEED
set -euo pipefail
work=$1 condition=$2 seed=$3
passes=${PASSES:-4}
folder=$work/$condition/seed$seed

adam() {
  updates=$((passes * 875))
  optimiser=(--optimizer adam --adam-betas '(0.9, 0.98)' --lr 0.006 --warmup-updates $((updates / 20)) --clip-norm 1
    --max-tokens 1200)
}

# The paper's: plain SGD on the mean loss of 64 sentences, from uniform weights and without our layer norm.
sgd() {
  updates=$((passes * 1750))
  optimiser=(--optimizer sgd --lr 1 --sentence-avg --clip-norm 5 --batch-size 64 --uniform-init 0.1 --char-no-layer-norm)
}

text=short model=()
adam
case $condition in
  base) ;;
  long) text=long ;;
  sgd) sgd ;;
  dropout) model=(--dropout 0.3) ;;
  narrow) model=(--encoder-hidden-size 96) ;;
  wide) model=(--encoder-hidden-size 384) ;;
  *) echo "there is no condition '$condition'" >&2; exit 1 ;;
esac

[ ! -e "$folder/finished" ] || exit 0
mkdir -p "$folder"
echo "training $condition, seed $seed; see $folder/train.log"
# glibc would hand each update's memory back to the system, which costs a fifth of the time.
MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000 \
  fairseq-train "$work/$text/data" --user-dir "$(fairseq-neurons-user-dir)" --arch lstm_charcnn_small "${model[@]}" \
  -s en -t es --tokenizer moses --seed "$seed" --save-dir "$folder" --no-epoch-checkpoints \
  --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "${optimiser[@]}" \
  --lr-scheduler polynomial_decay --total-num-update "$updates" --max-update "$updates" \
  --distributed-world-size 1 --num-workers 0 --log-format simple --log-interval 100 >>"$folder/train.log" 2>&1 ||
  { echo "training failed; see $folder/train.log" >&2; exit 1; }
touch "$folder/finished"
