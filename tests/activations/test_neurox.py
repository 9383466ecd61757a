import json

import h5py
import numpy as np
import pytest
from support import refusal

from fairseq_neurons import InputError, Store, export_neurox, extract, extract_sites, import_neurox
from fairseq_neurons.cli.convert import main

LINES = ["Hello, Ana.", "", "Hello, Ana.", "Hello, Ana. (Occurrence 2)", "猫 a/b", *["Go"] * 8, ""]


def write_as_neurox(path, arrays, index):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array
        file.create_dataset("sentence_to_index", (1,), dtype=h5py.special_dtype(vlen=str))[0] = json.dumps(index)
    return path


def test_export_has_neuroxs_layout_and_comes_back_whole(model, tmp_path):
    stores = list(extract_sites(model, LINES, tmp_path / "m.store", "encoder.0,encoder.1").values())
    main([*(str(store.path) for store in stores), "--output", str(tmp_path / "m.hdf5")])
    with h5py.File(tmp_path / "m.hdf5") as file:
        index = json.loads(file["sentence_to_index"][0])
        joined = np.concatenate([file[name][()] for name in index.values()], axis=1)
    assert list(index.items())[:2] == [("Hello, Ana.", "0"), ("Hello, Ana. (Occurrence 2)", "1")]
    assert list(index.values()) == list(map(str, range(len(index))))  # NeuroX counts up, past blank lines too
    np.testing.assert_array_equal(joined, [store.activations for store in stores])
    main([str(tmp_path / "m.hdf5"), "--output", str(tmp_path / "back.store")])
    for layer, store in enumerate(stores):
        assert Store(tmp_path / f"back.layer{layer}.store").path.read_bytes() == store.path.read_bytes()


def test_a_file_of_neuroxs_own(model, tmp_path):
    arrays = {str(n): np.full((1, 2, 3), n, "float16") for n in range(12)}
    index = {"a b" if n == 0 else f"a b (Occurrence {n + 1})": str(n) for n in reversed(range(12))}
    (store,) = import_neurox(write_as_neurox(tmp_path / "n.hdf5", arrays, index), tmp_path / "n.store")
    assert store.activations[::2, 0].tolist() == list(range(12)) and store.dtype == np.float16
    assert store.origin.text == extract(model, ["a b"] * 12, tmp_path / "ours.store").origin.text


@pytest.mark.parametrize(
    ("arrays", "index", "message"),
    [
        ({"0": np.zeros((1, 3, 4))}, {"a b": "0"}, "sentence 0 has 2 words but 3 rows"),
        ({"0": np.zeros((1, 1, 4)), "1": np.zeros((1, 1, 4))}, {"a": "1"}, "no text for sentence 0"),
        ({"0": np.zeros((1, 1, 4)), "1": np.zeros((2, 1, 4))}, {"a": "0", "b": "1"}, "sentence 1 has the shape"),
        ({"0": np.zeros(4)}, {"a": "0"}, "not layers × words × neurons"),
        ({"0": h5py.ExternalLink("elsewhere.hdf5", "0")}, {"a": "0"}, "holds no dataset '0'"),
        ({}, ["a"], "a number of its own"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(tmp_path, arrays, index, message):
    path = write_as_neurox(tmp_path / "n.hdf5", arrays, index)
    with pytest.raises(InputError, match=f"n.hdf5.*{message}"):
        import_neurox(path, tmp_path / "n.store")
    assert list(tmp_path.iterdir()) == [path]


def test_what_cannot_be_converted(model, tmp_path, capsys):
    wide, narrow = extract_sites(model, LINES, tmp_path / "m.store", "encoder.embeddings,encoder").values()
    assert "one width" in refusal(main, [wide.path, narrow.path, "--output", tmp_path / "m.hdf5"], capsys)
    assert "not HDF5" in refusal(main, [wide.path, "--output", tmp_path / "n.store"], capsys)
    with pytest.raises(InputError, match="give another output"):
        export_neurox([wide], narrow.path)
