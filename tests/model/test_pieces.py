"""What a model wrote reads back as the same tokens, and each side is split as it was in training."""

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from support import TRAINING, made_once, run, write_lines

from fairseq_neurons import InputError, evaluate, extract, list_words, load_model, score_translations
from fairseq_neurons.model.inputs.batches import as_sentence, written
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.splits import read_split

ENGLISH = [
    "The boy walks to Spain.",
    "Five quick cousins jump.",
    "My mountain is very high.",
    "That lady had a dream.",
]
SPANISH = [
    "El niño camina hasta España.",
    "Cinco primos veloces brincan.",
    "Mi montaña es muy grande, jefe.",
    "Aquella señora tuvo un sueño.",
]
TAGS = [">>spa<<", "eng_Latn", "hin_Deva", "__de__", "[de_DE]", "<MINED_DATA>"]
TINY = "--arch transformer " + " ".join(
    f"--{side}-layers 1 --{side}-embed-dim 32 --{side}-ffn-embed-dim 32 --{side}-attention-heads 2"
    for side in ("encoder", "decoder")
)


def learn_by_heart(folder):
    """In lower case, with a sentencepiece model for each side. The Spanish one has to spell ñ in bytes."""
    for language, lines in {"en": ENGLISH, "es": SPANISH}.items():
        lines = [line.lower() for line in lines]
        seen = [line.replace("ñ", "n") for line in lines]
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(seen),
            model_prefix=folder / language,
            vocab_size=340,
            model_type="bpe",
            byte_fallback=True,
            minloglevel=2,
        )
        codes = sentencepiece.SentencePieceProcessor(model_file=str(folder / f"{language}.model"))
        pieces = [" ".join(codes.encode(line, out_type=str)) for line in lines]
        write_lines(folder / f"train.{language}", pieces * 2)
        symbols = dict.fromkeys([*" ".join(pieces).split(), "▁", *TAGS])
        write_lines(folder / f"symbols.{language}", [f"{symbol} 2" for symbol in symbols])
    dictionaries = ["--srcdict", folder / "symbols.en", "--tgtdict", folder / "symbols.es"]
    parts = ["--trainpref", folder / "train", "--validpref", folder / "train"]
    run("fairseq-preprocess", "-s", "en", "-t", "es", *parts, *dictionaries, "--destdir", folder)
    flags = f"{TRAINING} {TINY} --lr 0.01 --dropout 0 --max-update 60 --disable-validation --save-interval 60"
    run("fairseq-train", folder, "--save-dir", folder, *flags.split())


@pytest.fixture(scope="module")
def load(common_folder):
    folder = made_once(common_folder / "by-heart", learn_by_heart)

    def loaded(**flags):
        codes = {"sentencepiece_model": folder / "en.model", "target_sentencepiece_model": folder / "es.model"}
        usual = {"bpe": "sentencepiece", **codes, "lowercase": True, "beam": 1, "cpu": True}
        return load_model(folder, folder / "checkpoint_last.pt", **usual | flags)

    return loaded


@pytest.fixture(scope="module")
def by_heart(load):
    return load()


def test_a_model_that_knows_its_text_by_heart_scores_100(by_heart):
    scores = evaluate(by_heart, ENGLISH, SPANISH, metrics="bleu,chrf")
    assert [round(score.value, 6) for score in scores.values()] == [100, 100]


def test_byte_pieces_are_traced_to_their_words(by_heart, tmp_path):
    own, given = (score_translations(by_heart, ENGLISH, target)[0] for target in (None, SPANISH))
    assert own.words == SPANISH[0].lower().split() and own.pieces == given.pieces and own.total == given.total
    assert {own.word_of[place] for place, piece in enumerate(own.pieces) if piece == "<0xC3>"} == {1, 4}
    store = extract(by_heart, ENGLISH, tmp_path / "a.store", site="decoder", target=SPANISH)
    assert store.sentences() == [line.split() for line in SPANISH] and store.origin.settings["lowercase"] is True


def test_a_binarised_split_has_its_characters_back(load):
    bare = load(bpe=None, sentencepiece_model=None, target_sentencepiece_model=None)
    assert read_split(bare, "valid", target=True).lines[0] == SPANISH[0].lower()


def test_a_line_feed_in_bytes_starts_no_line(by_heart):
    assert written(by_heart, ["▁el", "<0x0A>", "<0xC3>", "<0xB1>", "<0xC3>"], "").line == "el ñ\ufffd"


def test_each_missing_flag_is_named(load, tmp_path):
    with pytest.raises(InputError, match="lower-cased text, and the source has capitals: add --lowercase"):
        evaluate(load(lowercase=False), ENGLISH, SPANISH)
    with pytest.raises(InputError, match="the reference has capitals: add --lowercase"):
        evaluate(load(lowercase=False), [line.lower() for line in ENGLISH], SPANISH)
    with pytest.raises(InputError, match="if the target side had its own, --target-sentencepiece-model"):
        score_translations(load(target_sentencepiece_model=None), ENGLISH, SPANISH)
    with pytest.raises(InputError, match="no such file; check --target-sentencepiece-model"):
        load(target_sentencepiece_model=tmp_path / "absent")
    with pytest.raises(InputError, match="not a file that --bpe sentencepiece can read"):
        load(target_sentencepiece_model=write_lines(tmp_path / "text", ENGLISH))
    with pytest.raises(InputError, match="--target-bpe-codes goes with --bpe and --bpe-codes"):
        load(target_bpe_codes=tmp_path / "text")


@pytest.mark.parametrize("tags", [">>spa<<", "eng_Latn hin_Deva"])
def test_tags_in_front_of_the_lines_belong_in_the_prefix(by_heart, tags):
    with pytest.raises(InputError, match=f"give them as --source-prefix '{tags}'"):
        ParallelText(by_heart, [f"{tags} {line}" for line in ENGLISH])


@pytest.mark.parametrize("symbol", ["<unk>", *TAGS])
def test_a_symbol_among_sentencepiece_pieces_reads_back(by_heart, symbol):
    pieces = as_sentence(by_heart, SPANISH[0], "", target=True).pieces
    for place in [place for place, piece in enumerate(pieces) if piece.startswith("▁")][1:] + [len(pieces)]:
        for inserted in ([symbol], ["▁", symbol], [symbol, symbol]):
            wrote = written(by_heart, [*pieces[:place], *inserted, *pieces[place:]], "")
            read = as_sentence(by_heart, wrote.line, "", target=True)
            assert (read.pieces, read.spans) == (wrote.pieces, wrote.spans)


@given(st.integers(0, 1199), st.sets(st.integers(0, 12), min_size=1))
def test_unknown_words_read_back_through_moses_and_codes(model, transformer, sample, line, places):
    for which in (model, transformer):
        words = sample[1][line].split()
        lost = " ".join("<unk>" if place in places and word.isalpha() else word for place, word in enumerate(words))
        read = as_sentence(which, lost, "", target=True)
        assert read.pieces.count("<unk>") == lost.count("<unk>") and len(read.spans) == len(words)
        wrote = written(which, read.pieces, "")
        assert as_sentence(which, wrote.line, "", target=True).pieces == read.pieces


def test_unknown_inside_a_word_and_beside_punctuation(transformer):
    pieces = ["¿", "<unk>", "@-@", "<unk>", "es", "z@@", "<unk>", "?"]
    assert written(transformer, pieces, "").line == "¿<unk>-<unk> es z<unk>?"
    assert as_sentence(transformer, "¿<unk>-<unk> es z<unk>?", "", target=True).pieces == pieces
    assert list_words(transformer, "a <unk>.") == [("a", ["a"]), ("<unk>.", ["<unk>", "."])]


def test_a_models_own_output_scores_as_it_did_when_written(model):
    source = ["My aunt bought a harpsichord in Zagreb.", "The dog is black."]
    own = score_translations(model, source)
    assert "<unk>" in own[0].pieces
    given = score_translations(model, source, [" ".join(each.words) for each in own])
    assert [(each.pieces, each.total) for each in given] == [(each.pieces, each.total) for each in own]
