"""What fairseq 0.5 to 0.9 saved, as WMT19's models were, and files that are no whole checkpoint."""

import gzip
import math
import os
import re
from pathlib import Path

import fairseq
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from support import USER_DIR, assert_one_line, printed, run

from fairseq_neurons import InputError, extract_sites, list_sites, load_model
from fairseq_neurons.model.loading.checkpoint import read_checkpoint

OLD = Path(__file__).with_name("old_fairseq")
NAMES = ["0.5-fconv", "0.5-transformer", "0.6-lightconv", "0.6-transformer", "0.9-lstm", "0.9-transformer"]
SOURCES = (OLD / "source.en").read_text("utf-8").splitlines()
SEARCH = {"beam": 2, "max_len_b": 10}


def as_that_release_printed(name):
    rows = [line.split("\t") for line in (OLD / f"{name}.tsv").read_text("utf-8").splitlines()]
    return pytest.approx([float(score) for score, _ in rows], abs=1e-4), [text for _, text in rows]


def translated(model):
    found = [model.generate(model.encode(source), **SEARCH)[0] for source in SOURCES]
    return [float(best["score"]) for best in found], [model.decode(best["tokens"]) for best in found]


def interactive(path, *flags, **options):
    search = ["-s", "en", "-t", "es", "--beam", 2, "--max-len-b", 10, "--cpu"]
    return run("fairseq-interactive", OLD, "--path", path, *search, *flags, stdin="\n".join(SOURCES), **options)


def with_settings(folder, **settings):
    state = torch.load(OLD / "0.5-transformer.pt")
    vars(state["args"]).update(settings)
    torch.save(state, folder / "changed.pt")
    return folder / "changed.pt"


@pytest.mark.parametrize("name", NAMES)
def test_it_translates_as_in_the_release_that_saved_it(name, tmp_path):
    assert b"fairseq.meters\nAverageMeter" in (OLD / f"{name}.pt").read_bytes()
    if "lightconv" in name and fairseq.__version__.startswith("0.12.3"):  # which renamed LightConv's weights
        with pytest.raises(InputError, match=r"lacks encoder\.layers\.0\.conv\.conv_bias, which fairseq 0\.12\.3"):
            load_model(OLD, OLD / f"{name}.pt", cpu=True)
        return
    model = load_model(OLD, OLD / f"{name}.pt", cpu=True, **SEARCH)
    assert translated(model) == as_that_release_printed(name)
    assert list(extract_sites(model, SOURCES, tmp_path / "a.store", "all")) == list(list_sites(model))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags"),
    [("0.9-transformer", ["--user-dir", USER_DIR, "--task", "neuron_translation"]), ("0.6-transformer", [])],
)
def test_stock_commands_read_it_too(name, flags):
    result = interactive(OLD / f"{name}.pt", *flags)
    scores = [float(score) * math.log(2) for score in re.findall(r"^H-\d+\t(\S+)", result.stdout, re.MULTILINE)]
    assert (scores, printed(result, "H")) == as_that_release_printed(name)


def test_a_meter_is_no_way_to_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    state = torch.load(OLD / "0.9-transformer.pt")
    state["extra_state"]["train_meters"]["wall"].start = MakesAFolder()
    torch.save(state, tmp_path / "new.pt", _use_new_zipfile_serialization=False)
    old = (tmp_path / "new.pt").read_bytes().replace(b"fairseq.logging.meters", b"fairseq.meters")
    (tmp_path / "old.pt").write_bytes(old)
    with pytest.raises(InputError, match="mkdir, and loading that could run code"):
        load_model(OLD, tmp_path / "old.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("update_freq", [1, 16.0])
def test_a_single_update_freq_as_in_wmt18(update_freq, tmp_path):
    model = load_model(OLD, with_settings(tmp_path, update_freq=update_freq), cpu=True)
    assert translated(model) == as_that_release_printed("0.5-transformer")


@pytest.mark.slow
def test_a_setting_that_hydra_rejects_is_named_and_can_be_replaced(tmp_path, caplog):
    path = with_settings(tmp_path, ddp_backend="our_own")
    with pytest.raises(InputError, match="changed.pt: .*setting ddp_backend = 'our_own': .*--model-overrides"):
        load_model(OLD, path)
    assert "Overrides" not in caplog.text
    assert_one_line(interactive(path, "--user-dir", USER_DIR, check=False), "setting ddp_backend = 'our_own'")
    model = load_model(OLD, path, cpu=True, model_overrides="{'ddp_backend': 'c10d'}")
    assert translated(model) == as_that_release_printed("0.5-transformer")


def test_weights_of_another_shape_are_named_unless_the_dictionary_is_at_fault(tmp_path):
    with pytest.raises(InputError, match="encoder.layers.0.fc1.weight has another shape than its settings give"):
        load_model(OLD, with_settings(tmp_path, encoder_ffn_embed_dim=12))
    for language in ("en", "es"):
        (tmp_path / f"dict.{language}.txt").write_text("a 1\n")
    for name in ("0.5-fconv", "0.5-transformer"):
        with pytest.raises(InputError, match="does not fit the dictionaries"):
            load_model(tmp_path, OLD / f"{name}.pt")


@pytest.fixture(scope="module")
def both_formats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    load_model(OLD, OLD / "0.9-lstm.pt")  # as before any read, so that checkpoints are read safely
    return folder / "cut.pt", [(OLD / "0.9-lstm.pt").read_bytes(), with_settings(folder).read_bytes()]


@given(zipped=st.booleans(), share=st.floats(0.001, 0.999))
def test_a_file_cut_anywhere_is_called_truncated(both_formats, zipped, share):
    path, contents = both_formats
    path.write_bytes(contents[zipped][: int(share * len(contents[zipped]))])
    with pytest.raises(InputError, match="cut.pt is truncated"):
        read_checkpoint(str(path))


WEIGHTS = {"shared.weight": torch.ones(2, 2)}
WHOLE = (OLD / "0.9-lstm.pt").read_bytes()


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("model.safetensors", lambda path: save_file(WEIGHTS, path), "give their folder, .*, without --path"),
        ("pytorch_model.bin", lambda path: torch.save(WEIGHTS, path), "give their folder, .*, without --path"),
        ("t5/config.json", lambda path: path.write_text("{}"), "t5 is a Hugging Face model: .*without --path"),
        ("weights.pt", lambda path: torch.save(WEIGHTS, path), "torch saved it, but not with a model and its settings"),
        ("tensor.pt", lambda path: torch.save(torch.ones(2), path), "torch saved it, but not"),
        ("wmt19.tar.gz", lambda path: path.write_bytes(gzip.compress(WHOLE)), "is an archive: unpack it"),
        ("model.pt", lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        ("model.pt", lambda path: path.write_text(""), "is empty"),
        ("model.pt", lambda path: path.write_text("<html>Access denied</html>"), "is not a fairseq checkpoint"),
        ("model.pt", lambda path: path.write_bytes(WHOLE[:900] + b"\xff" * 200 + WHOLE[1100:]), "or is damaged"),
    ],
)
def test_no_other_file_is(name, write, message, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    write(tmp_path / name)
    with pytest.raises(InputError, match=message) as refusal:
        load_model(OLD, tmp_path / Path(name).parts[0])
    assert "truncated" not in str(refusal.value)
