"""Real tokenizers and subword codes on real text, traced back to the user's words."""

import itertools
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SENTENCES, TRAINING, run, write_lines
from zoo import KINDS, learn_sentencepiece, learn_subword_nmt

from fairseq_neurons import BUNDLE, InputError, extract, list_words, load_model, rank, score_translations
from fairseq_neurons.cli import words as words_command
from fairseq_neurons.model.inputs.batches import as_sentence, written
from fairseq_neurons.text.reading import as_text
from fairseq_neurons.text.words import Sentence

SCHEMES = list(itertools.product([None, "moses"], ["subword_nmt", "sentencepiece"]))


def splitter(lines, folder, tokenizer, bpe, size):
    """A model whose tokenizer and codes are the real ones, learned from `lines`."""
    plain = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer=tokenizer)
    lines = list(map(plain.tokenize, lines))
    if bpe == "sentencepiece":
        codes = {"sentencepiece_model": learn_sentencepiece(lines, folder / "codes", size)}
    else:
        codes = {"bpe_codes": learn_subword_nmt(lines, folder / "codes", size)}
    return load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer=tokenizer, bpe=bpe, skip_text_checks=True, **codes)


def assert_each_word_has_its_own_pieces(model, line):
    """The subword codes never look past a space, so a word's pieces are those of its own tokens."""
    sentence, tokens = as_sentence(model, line, "here"), model.tokenize(line).split()
    by_word = Sentence("here", line, model.tokenize).spans
    expected = [model.apply_bpe(" ".join(tokens[span.start : span.stop])).split() for span in by_word]
    assert [sentence.pieces[span.start : span.stop] for span in sentence.spans] == expected


@pytest.mark.parametrize(("tokenizer", "bpe"), SCHEMES)
def test_any_characters(sample, tmp_path, tokenizer, bpe):
    model = splitter(sample[0][:300], tmp_path, tokenizer, bpe, 150)
    parts = [*"ab9.,'\"-&;<|[(é猫@…ﬁ²", "the", "<unq>", "&quot;", "@@", "@-@", "amp"]

    @given(st.lists(st.lists(st.sampled_from(parts), min_size=1, max_size=4).map("".join), min_size=1, max_size=6))
    def check(words):
        assert_each_word_has_its_own_pieces(model, " ".join(words))

    check()


@pytest.mark.slow
@pytest.mark.parametrize(("tokenizer", "bpe"), SCHEMES)
def test_chinese_arabic_and_russian(corpora, tmp_path, tokenizer, bpe):
    texts = [(corpora / "un" / f"UNv1.0.devset.{code}").read_text("utf-8").split("\n") for code in ("zh", "ar", "ru")]
    model = splitter([line for text in texts for line in text[:40]], tmp_path, tokenizer or "space", bpe, 800)
    lines = [" ".join(unicodedata.normalize("NFC", line).split()) for text in texts for line in text[40:4000:40]]
    for line in lines:
        assert_each_word_has_its_own_pieces(model, line)
    assert extract(model, lines, tmp_path / "s.store").words == sum(len(line.split()) for line in lines)


@pytest.mark.parametrize(
    ("line", "pieces", "pooled"),
    [
        ("cats cats", "ca@@ ts c@@ at@@ s", ["ca@@ ts", "c@@ at@@ s"]),
        ("猫 (a) b", "▁ 猫 ▁ ( a ) ▁b", ["▁ 猫", "a", "▁b"]),
        ('"Hi" x-ray', "&@@ quot@@ ; H@@ i &qu@@ ot; x @@@ -@ ray", ["H@@ i", "x @@@ -@ ray"]),
        ('"Hi" ?!', "▁& quot ; ▁H i ▁& quot ; ▁? ▁!", ["▁H i", "▁? ▁!"]),
        ("& amp ;", "▁& ▁ amp ▁;", ["▁&", "▁ amp", "▁;"]),
        ("<unk>", "<unk>", ["<unk>"]),
        ("جدا\u064b.", "▁جدا \u064b .", ["▁جدا \u064b"]),
    ],
)
def test_the_pieces_that_stand_for_a_word(line, pieces, pooled):
    sentence = Sentence("here", line, lambda _: pieces)
    for pool, take in (("mean", slice(None)), ("first", slice(1)), ("last", slice(-1, None))):
        found = [sentence.pieces[span.start : span.stop] for span in sentence.pooled(pool)]
        assert found == [word.split()[take] for word in pooled]


@pytest.mark.slow
def test_words_bpe_and_sentencepiece_are_ranked_on_one_text(model, zoo, sample, tmp_path):
    spm = splitter(sample[0] + sample[1], tmp_path, None, "sentencepiece", 200)
    for language, lines in zip(("en", "es"), sample, strict=True):
        write_lines(tmp_path / f"train.{language}", map(spm.apply_bpe, lines[:200]))
    parts = ["--trainpref", tmp_path / "train", "--validpref", tmp_path / "train"]
    run("fairseq-preprocess", "-s", "en", "-t", "es", *parts, "--destdir", tmp_path)
    flags = f"{TRAINING} {KINDS['pre-norm']} --max-update 3 --disable-validation".split()
    run("fairseq-train", tmp_path, "--save-dir", tmp_path, *flags)
    path, codes = tmp_path / "checkpoint_last.pt", tmp_path / "codes"
    models = [model, zoo.load("post-norm", tokenizer="moses")]
    models.append(load_model(tmp_path, path, bpe="sentencepiece", sentencepiece_model=codes))
    stores = [extract(each, SENTENCES * 3, tmp_path / f"m{n}.store") for n, each in enumerate(models)]
    assert set(rank(stores)["m2.maxcorr"].partners) == {"m0", "m1"}
    own = extract(models[2], SENTENCES[:2], tmp_path / "own.store", site="decoder")
    assert own.sentences() == [line.split() for line in models[2].translate(SENTENCES[:2])]
    assert np.isfinite(own.activations).all()
    assert list_words(models[2], "猫") == [("猫", ["▁", "<unk>"])]
    with pytest.raises(InputError, match="add --bpe sentencepiece"):
        extract(load_model(tmp_path, path), SENTENCES, tmp_path / "unsplit.store")


@pytest.mark.slow
def test_the_preview(tmp_path, capsys):
    command = ["fairseq-neurons-words", BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses"]
    shown = [line.split() for line in run(*command, stdin="\nI don't, Ana\n").stdout.splitlines()]
    assert shown == [
        ["S-1", "I", "don't,", "Ana"],
        ["0", "I", "I"],
        ["1", "don't,", "don", "&apos;t", ","],
        ["2", "Ana", "Ana"],
    ]
    words_command.main(
        [*map(str, command[1:]), "--binarised", f"--input={write_lines(tmp_path / 'text', ['Hello, Ana.'])}"]
    )
    shown = capsys.readouterr().out
    assert [line.split()[:2] for line in shown.splitlines()[1:]] == [
        ["0", "Hello"],
        ["1", ","],
        ["2", "Ana"],
        ["3", "."],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "fr"])
def test_t5_on_the_un_text(corpora, t5_small, language):
    """It has no-break spaces, signs that NFKC rewrites, and letters that the model lacks."""
    dictionary = t5_small.tgt_dict
    lacking = 0
    for number, line in enumerate(as_text(corpora / "un" / f"UNv1.0.devset.{language}").lines):
        sentence = as_sentence(t5_small, line, "", target=language == "fr")
        assert len(sentence.pooled("last")) == len(line.split())
        known = [dictionary[dictionary.index(piece)] for piece in sentence.pieces]
        lacking += "<unk>" in known
        if "<unk>" in known or not unicodedata.is_normalized("NFKC", line) or number % 20 == 0:
            own = [sentence.encode(word).split() for word in line.split()]
            assert [sentence.pieces[span.start : span.stop] for span in sentence.spans] == own
            wrote = written(t5_small, known, "")
            assert wrote.spans and as_sentence(t5_small, wrote.line, "", target=True).pieces == known
    assert lacking


@pytest.mark.slow
def test_t5s_own_french_reads_back(t5_small):
    source = ["Where is the Île de Ré?", 'He said: "It costs 5 ½ €…"', "Ñandú {sic} runs."]
    own = score_translations(t5_small, source)
    given = score_translations(t5_small, source, [" ".join(each.words) for each in own])
    assert [(each.pieces, each.word_of) for each in given] == [(each.pieces, each.word_of) for each in own]
