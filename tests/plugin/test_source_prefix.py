"""--source-prefix on a fairseq model, against the same tags written into the text."""

import numpy as np
import pytest
import torch
from support import TINY_LSTM, USER_DIR, printed, run, toy_pairs, train, write_lines

from fairseq_neurons import BUNDLE, InputError, list_words, load_model, read_states

TAGS = "eng_Latn >>spa<<"


@pytest.mark.slow
def test_tags_are_kept_whole_are_no_words_and_are_remembered(tmp_path):
    sources, targets = toy_pairs(60, 0)
    write_lines(tmp_path / "text.en", [f"{TAGS} {line}" for line in sources[:30]] + sources[30:])
    write_lines(tmp_path / "text.es", targets)
    parts = [f"--{part}pref={tmp_path}/text" for part in ("train", "valid", "test")]
    run("fairseq-preprocess", "-s", "en", "-t", "es", *parts, "--destdir", tmp_path)
    train(tmp_path, tmp_path, f"{TINY_LSTM} --max-epoch 1 --task neuron_translation --source-prefix=>>spa<<")
    path = tmp_path / "checkpoint_last.pt"
    assert read_states(load_model(tmp_path, path), ["the cat"])[0].pieces == [">>spa<<", "the", "cat", "</s>"]

    model = load_model(tmp_path, path, source_prefix=TAGS, tokenizer="moses", cpu=True)  # Moses would break them up
    (states,) = read_states(model, ["the cat"])
    assert states.word_of == [None, None, 0, 1, None]
    tokens = model.src_dict.encode_line(f"{TAGS} the cat", add_if_not_exist=False)[None].long()
    wanted = model.models[0].encoder(tokens, torch.tensor([5]))[0][:, 0]
    assert np.allclose(states.values, wanted.detach(), atol=1e-6)

    flags = [tmp_path, "--path", path, "--user-dir", USER_DIR, "--task", "neuron_translation", "--max-len-b", 5]
    flags += ["--source-prefix", TAGS, "--set-neurons", "1=30", "--at-words", 0]
    binarised = run("fairseq-generate", *flags)
    assert printed(binarised, "S") == [f"{TAGS} {line}" for line in sources]
    typed = run("fairseq-interactive", *flags, stdin="\n".join(sources[25:35]))
    scores = [
        np.array(" ".join(lines).split(), float) for lines in (printed(typed, "P"), printed(binarised, "P")[25:35])
    ]
    assert np.allclose(*scores, atol=1e-3)


def test_a_prompt_in_words_is_split_like_the_text(model):
    flags = {"tokenizer": "moses", "cpu": True}
    prompted = load_model(BUNDLE, BUNDLE / "model1.pt", source_prefix="Yes, the", **flags)
    (ours,), (written,) = read_states(prompted, ["the dog"]), read_states(model, ["Yes, the the dog"])
    np.testing.assert_allclose(ours.values, written.values, atol=1e-6)  # cached word vectors differ in their last bits
    assert ours.word_of == [None, None, None, 0, 1, None]
    assert list_words(prompted, "the dog") == [("the", ["the"]), ("dog", ["dog"])]


def test_a_tag_that_the_model_lacks(transformer_flags):
    data, _, path, *_ = transformer_flags
    with pytest.raises(InputError, match="does not know '>>spa<<'"):
        list_words(load_model(data, path, source_prefix=">>spa<<"), "Hello")
