#!/usr/bin/env bash
# What the neurons of three models track, on Tatoeba, on UN text and on a treebank with gold features.
# usage: probe.sh MODELS OUTPUT TATOEBA_TEXT UN_TEXT TREEBANK.conllu
set -euo pipefail
models=$1 output=$2
declare -A texts=([tatoeba]=$3 [un]=$4 [ud]=$5)
declare -A properties=([tatoeba]=noun-phrase [un]=noun-phrase,parentheses,enclosed,numbers,dates,list-items [ud]=parentheses)
common=tense,past,number,plural-nouns,pos=ADJ,negation

for corpus in tatoeba un ud; do
  folder=$output/$corpus gold=()
  [ $corpus != ud ] || gold=(--conllu "${texts[ud]}")
  for n in 1 2 3; do
    fairseq-neurons-extract "$models" --path "$models/model$n.pt" --tokenizer moses \
      --input "${texts[$corpus]}" --output "$folder/model$n.store"
  done
  fairseq-neurons-rank "$folder"/model{1,2,3}.store --output "$folder/rankings" --method maxcorr,mincorr,linreg
  for n in 1 2 3; do
    probe=(fairseq-neurons-probe "$folder/model$n.store" "${gold[@]}")
    "${probe[@]}" --explain "$folder/rankings/model$n.maxcorr.json" --top 100% --output "$folder/probes"
    "${probe[@]}" --property "$common,${properties[$corpus]}" --method gaussian,linear --output "$folder/probes" \
      --ranking "$folder/rankings/model$n".{maxcorr,mincorr,linreg}.json
    "${probe[@]}" --property tense,number --split word --method gaussian,linear --output "$folder/by-word"
  done
done
