#!/usr/bin/env bash
# Every command on BART's real weights, each with its time and memory. Usage: recipes/bart/run.sh WORK_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

# Prints a row of the table. The command's own output goes to NAME.log.
measured() {
  local name=$1
  shift
  python "$here/measure.py" "$name" "$@"
}
model=(facebook/bart-large-cnn --beam 1 --max-len-b 12)
sample=$(python -c "from fairseq_neurons import BUNDLE; print(BUNDLE / 'sample.en')")
head -n 150 "$sample" >many.txt
printf '%s\n' "The mayor opened the bridge." "Ana lost her keys." >few.txt
printf '%s\t%s\t%s\t%s\n' "Ana lost the keys." "Tom lost the keys." "She lost them." "He lost them." \
  "Mary won the race." "John won the race." "She won it." "He won it." >pairs.tsv
few=(--source few.txt --reference few.txt)

measured import fairseq-neurons-import "${model[0]}" --output bart
fairseq-neurons-sites "${model[@]}" >/dev/null  # fills the cache
measured sites fairseq-neurons-sites "${model[@]}"
measured words fairseq-neurons-words "${model[@]}" --input few.txt
measured extract fairseq-neurons-extract "${model[@]}" --input many.txt --neuron-site encoder.5,encoder --output bart.store
measured convert fairseq-neurons-convert bart.encoder.store --output bart.hdf5
lstms=$(dirname "$sample")
[ -f lstm.store ] ||
  fairseq-neurons-extract "$lstms" --path "$lstms/model1.pt" --tokenizer moses --input many.txt --output lstm.store >lstm.log
measured rank fairseq-neurons-rank bart.encoder.store lstm.store --method maxcorr --output results
measured similarity fairseq-neurons-similarity bart.encoder.5.store bart.encoder.store --output results
measured probe fairseq-neurons-probe bart.encoder.store --regex '^[A-Z]' --name capital --output results
measured concept fairseq-neurons-concept bart.encoder.store --regex '^[A-Z]' --name capital --output results/concept
measured erase fairseq-neurons-erase "${model[@]}" "${few[@]}" --ranking results/bart.encoder.maxcorr.json \
  --amounts 50% --random-rankings 0 --output results/erasure
measured heads fairseq-neurons-heads "${model[@]}" "${few[@]}" --neuron-site decoder.11.cross_heads --output results/heads
measured patch fairseq-neurons-patch "${model[@]}" --pairs pairs.tsv --neuron-site encoder --confirm 1 --output results/patching
measured lens fairseq-neurons-lens "${model[@]}" --input few.txt --lens logit --output results/lens
measured relevance fairseq-neurons-relevance "${model[@]}" --input few.txt --method alti --output results/relevance
measured explore python "$here/ask_explorer.py" "${model[@]}"
measured report fairseq-neurons-report results --output report.html
measured interactive fairseq-interactive bart --path bart/model.pt "${model[@]:1}" -s source -t target --input few.txt \
  --user-dir "$(fairseq-neurons-user-dir)" --task neuron_translation --erase-neurons 7 --no-repeat-ngram-size 3
