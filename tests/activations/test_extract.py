import os

import numpy as np
import pytest
import torch
from support import SENTENCES, refusal, run, write_lines

from fairseq_neurons import BUNDLE, Erase, InputError, Store, extract, extract_sites, intervene, load_model
from fairseq_neurons.activations import extraction
from fairseq_neurons.cli.extract import main

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--cpu"]


def encoder_states(model, sentence):
    tokens = model.encode(sentence)[None]
    with torch.no_grad():
        return model.models[0].encoder(tokens, torch.tensor([tokens.size(1)]))[0][:, 0].numpy()


@pytest.mark.slow
def test_the_command_stores_each_words_state_in_file_order(model, tmp_path):
    lines = {"Hello, Ana.": [0, 2], "": [], "We don't own (old) glorps today.": [0, 2, 3, 5, 7, 8], "Go": [0]}
    text, output = write_lines(tmp_path / "my text.en", lines), tmp_path / "new folder" / "one.store"
    result = run("fairseq-neurons-extract", *MODEL, "--input", text, "--output", output)
    assert (result.stdout, result.stderr) == (f"{output}: 9 words, 192 neurons, float32\n", "")
    store = Store(output)
    expected = np.concatenate([encoder_states(model, line)[places] for line, places in lines.items()])
    assert isinstance(store.activations, np.memmap)
    np.testing.assert_allclose(store.activations, expected, atol=1e-5)
    np.testing.assert_array_equal(np.load(output), store.activations)
    assert store.sentences() == [line.split() for line in lines]
    assert (store.origin.checkpoint, store.origin.site, store.origin.text_name) == ("model1.pt", "encoder", text.name)


def test_batching_and_float16_change_only_rounding(model, sample, tmp_path, monkeypatch):
    whole = extract(model, sample[0][:60], tmp_path / "whole.store")
    monkeypatch.setattr(extraction, "_WORDS_IN_MEMORY", 100)
    single = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True, batch_size=1)
    half = extract(single, sample[0][:60], tmp_path / "half.store", dtype="float16")
    assert half.dtype == np.float16 and half.origin == whole.origin
    np.testing.assert_allclose(half.activations, whole.activations, atol=1e-3)


@pytest.mark.slow
def test_unseen_words_differ_and_special_symbols_are_words(toy_data, toy_run, tmp_path):
    toy = load_model(toy_data, toy_run / "checkpoint4.pt", cpu=True)
    rows = extract(toy, ["zebra", "walrus", "<pad> the </s>", "the <pad>"], tmp_path / "s.store").activations
    assert len(rows) == 7 and np.abs(rows[0] - rows[1]).max() > 0.01
    np.testing.assert_allclose(rows[5], encoder_states(toy, "the")[0], atol=1e-5)


def test_extraction_sees_edits(model, tmp_path):
    with intervene(model, Erase([4])):
        rows = extract(model, SENTENCES, tmp_path / "s.store").activations
    assert not rows[:, 4].any() and rows[:, 5].all()


def test_an_over_long_line_is_refused_or_blanked_but_never_shifts(model, tmp_path, capsys):
    text = write_lines(tmp_path / "text", ["Hello.", "yes, " * 600, "Go home."])
    arguments = [*MODEL, "--input", text, "--output", tmp_path / "s.store"]
    assert "text, line 2 is longer than the model's limit of 1,023 tokens" in refusal(main, arguments, capsys)
    assert list(tmp_path.iterdir()) == [text]
    main([*map(str, arguments), "--skip-invalid-size-inputs-valid-test"])
    assert "line 2 is longer" in capsys.readouterr().err
    store = Store(tmp_path / "s.store")
    assert store.sentences() == [["Hello."], [], ["Go", "home."]]
    np.testing.assert_allclose(store.activations[1:], encoder_states(model, "Go home.")[:2], atol=1e-5)


def test_a_failure_keeps_the_old_store(spare_model, tmp_path):
    path = extract(spare_model, ["Hello."], tmp_path / "s.store").path
    before = path.read_bytes()
    spare_model.models[0].encoder.lstm.bias_ih_l1.data[0] = float("nan")
    with pytest.raises(InputError, match="line 2: the activations are not finite"):
        extract(spare_model, ["", "Hello."], path, overwrite=True)
    assert path.read_bytes() == before and {*tmp_path.iterdir()} == {path, tmp_path / ".fairseq-neurons"}


def test_only_the_same_extraction_replaces_a_store_unasked(model, tmp_path):
    mine = tmp_path / "mine.npy"
    np.save(mine, np.ones((2, 3)))
    with pytest.raises(InputError, match="mine.npy exists, and no run has recorded it"):
        extract(model, ["Hello."], mine)
    assert np.load(mine).shape == (2, 3)
    path = extract(model, ["Hello."], tmp_path / "s.encoder.store").path
    extract_sites(model, ["Hello."], tmp_path / "s.store", "encoder,encoder.0")
    with pytest.raises(InputError, match="holds a different result, made with pool last, not mean"):
        extract(model, ["Hello."], path, pool="mean")
    assert extract(model, ["Hello."], path, pool="mean", overwrite=True).origin.settings["pool"] == "mean"


def test_every_truncation_is_noticed(model, tmp_path):
    whole = extract(model, ["Hello, Ana."], tmp_path / "s.store").path.read_bytes()
    array_end = 128 + 2 * 192 * 4  # cut exactly here, it is a whole .npy file
    for size in {*range(0, len(whole), 7), *range(len(whole) - 40, len(whole))} - {array_end}:
        (tmp_path / "cut.store").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut.store.*truncated"):
            Store(tmp_path / "cut.store")


@pytest.mark.slow
def test_bad_input_gets_one_line(toy_data, stock_lstm, tmp_path, capsys):
    text, empty = write_lines(tmp_path / "text", ["Hello."]), write_lines(tmp_path / "empty", [])

    def refused(*changes, data=BUNDLE):
        return refusal(main, [data, *MODEL[1:], "--input", text, "--output", tmp_path / "s", *changes], capsys)

    assert "empty is empty" in refused("--input", empty)
    assert "nowhere: no such file" in refused("--input", tmp_path / "nowhere")
    assert "text is an input of this run" in refused("--output", text)
    assert "is a folder" in refused("--output", tmp_path)
    assert "no such checkpoint" in refused("--path", tmp_path / "nowhere.pt")
    assert "text is not a fairseq checkpoint" in refused("--path", text)
    assert "an ensemble" in refused("--path", f"{stock_lstm}:{stock_lstm}")
    assert "does not fit the dictionaries" in refused(data=toy_data)
    assert "dict.en.txt: no such file" in refused(data=tmp_path)
    assert "unrecognized arguments: --bean" in refused("--bean", 5)
    assert "--erase-neurons works in fairseq-generate" in refused("--task", "neuron_translation", "--erase-neurons", 3)
    assert sorted(tmp_path.iterdir()) == [empty, text] and text.read_text() == "Hello.\n"


@pytest.mark.slow
def test_loading_runs_no_code(toy_data, stock_lstm, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    state = torch.load(stock_lstm)
    torch.save({**state, "extra": MakesAFolder()}, tmp_path / "pickled.pt")
    state["cfg"]["model"].decoder_attention = f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"
    torch.save(state, tmp_path / "evaluated.pt")
    for name in ("pickled.pt", "evaluated.pt"):
        with pytest.raises(InputError, match=f"{name}.* code"):
            load_model(toy_data, tmp_path / name)
    assert not (tmp_path / "ran").exists()
