# The sizes of Bau et al. (2019), or with SMOKE=1 the smallest that pass through every step. Sourced by the scripts.
work=${WORK:-un-work}
read -ra targets <<<"${TARGETS:-es fr ru ar zh en}"  # en is the autoencoder
read -ra launch <<<"${LAUNCH:-}"
first=${targets[0]}

if [ -z "${SMOKE:-}" ]; then
  sentences=500000 batch=64 vocabulary=50000 epochs=13
  sizes=(--part "$sentences" --held-out 4000)
  training=(--arch lstm_charcnn --batch-size "$batch")
  case ${OPTIMISER:-adam} in
    adam) training+=(--optimizer adam --adam-betas '(0.9, 0.98)' --lr 0.002 --clip-norm 1
      --lr-scheduler polynomial_decay --warmup-updates 1000 --total-num-update $((epochs * sentences / batch))) ;;
    sgd) training+=(--optimizer sgd --lr 1 --sentence-avg --clip-norm 5 --uniform-init 0.1 --char-no-layer-norm
      --lr-scheduler fixed --warmup-updates 1000 --force-anneal 9 --lr-shrink 0.5) ;;
    *) echo "OPTIMISER is adam or sgd, not '$OPTIMISER'" >&2; exit 1 ;;
  esac
  search=(--beam 5 --max-len-a 2 --max-len-b 20)
  erasure=(--amounts 1%,5%,10%,20%,40%)
  control=(--property "${PROPERTIES:-tense,number,gender}" --updates 1500)
else
  sizes=(--part 1000 --held-out 400) vocabulary=500 epochs=3
  training=(--arch lstm_charcnn_small --encoder-hidden-size 64 --char-filters 64 --decoder-out-embed-dim 32
    --optimizer adam --lr 0.01 --clip-norm 1 --batch-size 32)
  search=(--beam 1 --max-len-b 20 --unkpen 10 --no-repeat-ngram-size 2)
  erasure=(--amounts 20% --random-rankings 1)
  # Such models write few verbs and nouns, but plenty of articles.
  control=(--property "${PROPERTIES:-Gender}" --method neurons --neurons 5 --betas 1,8 --trials 50)
fi

# usage: step NAME COMMAND...    Runs the command, unless it has finished before.
step() {
  local name=$1
  shift
  [ ! -e "$work/done/$name" ] || return 0
  echo "$name"
  mkdir -p "$work/done" "$work/logs"
  "$@" >>"$work/logs/$name.log" 2>&1 ||
    { tail -n 1 "$work/logs/$name.log" >&2; echo "$name failed; see $work/logs/$name.log" >&2; exit 1; }
  touch "$work/done/$name"
}
