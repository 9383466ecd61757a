"""As test_released_files.py, for the files of format 2. Add to tests/released; never change it."""

import json
from pathlib import Path

import numpy as np
import pytest

from fairseq_neurons import Erase, evaluate, import_neurox, intervene, load_edits, load_result

FORMAT_2 = Path(__file__).parents[1] / "released" / "format-2"


def holds(new, old):
    """Whether all that the old file says is still said. Later formats may say more."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("path", sorted(FORMAT_2.glob("*.json")), ids=lambda path: path.stem)
def test_a_result_opens_whole_and_shows_itself(path, tmp_path):
    saved = json.loads(path.read_text("utf-8"))
    result = load_result(path)
    for name in ("format", "directions", "directions_fingerprint"):
        if result.kind == "ranking" or name == "format":
            saved.pop(name, None)
    fields = result.to_fields()
    if result.kind == "controller":  # whose matrices are only in its file
        result.save(tmp_path / "again.json")
        fields = json.loads((tmp_path / "again.json").read_text("utf-8"))
    assert holds(fields, saved)
    assert len(result.to_pandas()) and r"\toprule" in result.to_latex()


def test_what_was_lost_would_be_noticed():
    assert not holds({"a": [{"b": 1.0}]}, {"a": [{"b": 1.1}]}) and not holds({}, {"a": 1})


@pytest.mark.parametrize("name", ["heads.importance", "patching.all-sites", "transformer.encoder.pca", "concept"])
def test_rankings_and_erasers_still_fit_their_model(transformer, name):
    def loss():
        return evaluate(transformer, ["The dog is black."], ["El perro es negro."], metrics="loss")["loss"].value

    if name == "concept":
        edits = load_edits(FORMAT_2 / "transformer.encoder.last-word.edits.jsonl")
    else:
        edits = [Erase(load_result(FORMAT_2 / f"{name}.json").top(2))]
    untouched = loss()
    with intervene(transformer, edits):
        assert loss() != pytest.approx(untouched, abs=1e-5)


def test_a_neurox_export_keeps_its_blank_line_and_its_edit(tmp_path):
    (store,) = import_neurox(FORMAT_2 / "transformer.hdf5", tmp_path / "a.store")
    assert store.sentences() == [["Hello,", "Inés."], [], ["Run!"]]
    assert len(store.origin.edits) == 1 and store.width == 192 and np.isfinite(store.activations).all()
