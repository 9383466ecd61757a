"""A folder with a ledger, as its first release wrote it. Add to tests/released; never change it."""

import shutil

import pytest
from support import ROOT

from fairseq_neurons import InputError, Store, extract, rank
from fairseq_neurons.model.provenance import origin_of

RELEASED = ROOT / "tests" / "released" / "ledger-1"


def test_its_files_are_still_known_as_ours(transformer, tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "out")
    with pytest.raises(InputError, match="a different result, made with seed 1, not 2"):
        rank([folder / "transformer.store"], folder, methods="random", seed=2)
    rank([folder / "transformer.store"], folder, methods="random")
    with pytest.raises(InputError, match="a different result"):
        extract(transformer, ["Other words."], folder / "transformer.store")


def test_the_same_codes_and_languages_are_still_recorded_alike(transformer):
    old, now = Store(RELEASED / "transformer.store").origin, origin_of(transformer)
    assert [old.settings[name] for name in ("codes", "languages")] == [now.settings["codes"], "en-es"]
    assert old.other_reading(now.settings) is None
