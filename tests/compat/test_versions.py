"""Checkpoints move between fairseq 0.12.2 and 0.12.3. .ci/conda names the Python of the other one."""

import os
import sys

import pytest
from support import run
from zoo import LINES

from fairseq_neurons.demo import TRANSFORMER

pytestmark = pytest.mark.slow

OTHER = os.environ.get("FAIRSEQ_NEURONS_OTHER_PYTHON")
DESCRIBE = f"""
import sys, fairseq
from fairseq_neurons import extract, load_model
print(fairseq.__version__)
for data, path, codes in zip(sys.argv[2::3], sys.argv[3::3], sys.argv[4::3]):
    splitting = dict(tokenizer="space", bpe="subword_nmt", bpe_codes=codes)
    model = load_model(data, path, target_lang="es", max_len_b=10, **splitting)
    store = extract(model, {LINES}, sys.argv[1], overwrite=True)
    print(store.origin.model, model.translate({LINES}, beam=1), round(float(abs(store.activations).mean()), 3))
"""


@pytest.mark.skipif(not OTHER, reason="needs a second version of fairseq")
def test_both_versions_read_the_others_checkpoints_alike(zoo, tmp_path):
    models = [TRANSFORMER, TRANSFORMER / "model1.pt", TRANSFORMER / "bpecodes"]  # by 0.12.2, with its fused copies
    for kind in ("post-norm", "fconv", "lstm", "tagged"):
        models += [zoo.data, zoo.checkpoint(kind), zoo.codes]
    here, there = (
        run(python, "-c", DESCRIBE, tmp_path / "s.store", *models, cwd=tmp_path).stdout.splitlines()
        for python in (sys.executable, OTHER)
    )
    assert {here[0], there[0]} == {"0.12.2", "0.12.3"}
    assert len(here) == 6 and here[1:] == there[1:]
