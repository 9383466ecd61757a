#!/usr/bin/env bash
# Train a very small English-French Transformer, and steer it. Run it again to resume.
# usage: [UPDATES=1200] french.sh fra.txt WORK        (English TAB French, from www.manythings.org/anki)
set -euo pipefail
here=$(dirname "$0") corpus=$1 work=$2
export PYTHONPATH=$here/../../..${PYTHONPATH:+:$PYTHONPATH}
text=$work/text updates=${UPDATES:-1200}

if [ ! -d "$work/data" ]; then
  mkdir -p "$work"
  # So small a model learns most from short sentences.
  awk -F '\t' 'split($1, words, " ") <= 7' "$corpus" >"$work/short.tsv"
  python -m recipes.tatoeba.prepare "$work/short.tsv" --language fr --output "$text"
  "$here/../subwords.sh" "$text" "$work" fr 3000
fi

echo "training the Transformer; see $work/train.log"
fairseq-train "$work/data" --arch transformer -s en -t fr --seed 1 --save-dir "$work" \
  --encoder-layers 2 --encoder-embed-dim 128 --encoder-ffn-embed-dim 384 --encoder-attention-heads 4 \
  --decoder-layers 2 --decoder-embed-dim 128 --decoder-ffn-embed-dim 384 --decoder-attention-heads 4 \
  --encoder-normalize-before --decoder-normalize-before --share-all-embeddings --dropout 0 \
  --criterion cross_entropy --optimizer adam --adam-betas '(0.9, 0.98)' --clip-norm 1 --max-tokens 1500 \
  --lr 0.004 --lr-scheduler polynomial_decay --warmup-updates $((updates / 10)) \
  --total-num-update "$updates" --max-update "$updates" --no-epoch-checkpoints \
  --distributed-world-size 1 --num-workers 0 --log-format simple --log-interval 100 >>"$work/train.log" 2>&1 ||
  { echo "training failed; see $work/train.log" >&2; exit 1; }
python -m recipes.tatoeba.export "$work/data" "$work/checkpoint_last.pt" --output "$work/model"

head -n 12000 "$text/train.en" | awk '!seen[$0]++' >"$work/train.en"
fairseq-neurons-control "$work/model" --path "$work/model/model1.pt" --tokenizer moses \
  --bpe subword_nmt --bpe-codes "$work/model/bpecodes" --beam 1 --max-len-a 2 --max-len-b 10 \
  --property tense,number --neurons 5 --betas 8 --strengths 0.85,1,1.15,1.3 --trials 200 --output "$work/control" \
  --input "$text/test.en" --reference "$text/test.fr" --dev "$text/valid.en" --train "$work/train.en"
python -m recipes.tatoeba.control.judge --language fr "$work/control/control.json"
