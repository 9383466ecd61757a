#!/usr/bin/env bash
# Install spaCy's English and Spanish pipelines: from spaCy, or else from conda-forge. Without them, set-up goes on.
# usage: install-pipelines.sh PYTHON
set -uo pipefail
python=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

installed() { "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))"; }

from_conda_forge() {
  micromamba create --yes --quiet --no-deps --prefix "$work/$1" --channel conda-forge "spacy-model-$1=3.8" &&
    cp -R "$work/$1/$1"* "$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")"
}

for name in en_core_web_sm es_core_news_md; do
  installed "$name" && continue
  echo "installing spaCy's $name"
  { "$python" -m spacy download "$name" || from_conda_forge "$name"; } >"$work/log" 2>&1
  installed "$name" ||
    echo "warning: $name could not be fetched, so properties that need it are left out; later, run: make pipelines" >&2
done
exit 0
