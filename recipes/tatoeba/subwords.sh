#!/usr/bin/env bash
# Learn joint subword codes, and binarise train and valid into WORK/data, unless that is there.
# usage: subwords.sh TEXT WORK LANGUAGE MERGES
set -euo pipefail
text=$1 work=$2 language=$3 merges=$4

if [ ! -d "$work/data" ]; then
  rm -rf "$work/data.partial"
  mkdir -p "$work/data.partial"
  codes=$work/data.partial/bpecodes
  cat "$text"/train.tok.{en,"$language"} | subword-nmt learn-bpe --symbols "$merges" >"$codes"
  for part in {train,valid}.tok.{en,"$language"}; do
    subword-nmt apply-bpe --codes "$codes" <"$text/$part" >"$work/$part"
  done
  fairseq-preprocess -s en -t "$language" --joined-dictionary --destdir "$work/data.partial" \
    --trainpref "$work/train.tok" --validpref "$work/valid.tok"
  mv "$work/data.partial" "$work/data"
fi
