"""The model and the text must fit, and text that looks the same gives the same result."""

import shutil
import unicodedata

import numpy as np
import pytest
from support import write_lines

from fairseq_neurons import BUNDLE, InputError, Steer, evaluate, extract, intervene, load_model, score_translations
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.inputs.checks import check_fit, check_scorable
from fairseq_neurons.text.reading import as_text

SUBWORDS = {"bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}


def decomposed(lines):
    return [unicodedata.normalize("NFD", line) for line in lines]


def transformer_with(**flags):
    return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", cpu=True, beam=1, max_len_b=30, **flags)


def test_decomposed_text_gives_the_same_result(model, sample):
    source, reference = (side[:10] for side in sample)
    assert decomposed(reference) != reference
    options = {"metrics": "bleu,chrf,loss", "beam": 1}
    assert evaluate(model, source, decomposed(reference), **options) == evaluate(model, source, reference, **options)


def test_a_decomposed_dictionary_reads_and_writes_the_same_text(model, sample, tmp_path):
    shutil.copy(BUNDLE / "dict.en.txt", tmp_path)
    write_lines(tmp_path / "dict.es.txt", decomposed((BUNDLE / "dict.es.txt").read_text("utf-8").splitlines()))
    other = load_model(tmp_path, BUNDLE / "model1.pt", tokenizer="moses", cpu=True)
    (scored,) = score_translations(other, ["The garden"], ["El jardín"])
    assert scored.pieces[1] in other.tgt_dict and scored.pieces[1] != "jardín"
    assert score_translations(other, ["The garden."])[0].words == ["El", "jardín."]


def test_a_target_is_tokenised_by_its_own_language(tmp_path):
    shutil.copy(BUNDLE / "dict.en.txt", tmp_path)
    shutil.copy(BUNDLE / "dict.es.txt", tmp_path / "dict.fr.txt")
    french = load_model(tmp_path, BUNDLE / "model1.pt", tokenizer="moses", target_lang="fr", cpu=True)
    assert as_sentence(french, "l'homme", "", target=True).pieces == ["l&apos;", "homme"]


def test_text_that_is_prepared_twice_or_not_at_all_is_refused(model, transformer, sample):
    plain, reference = (side[:60] for side in sample)
    tokenised = [transformer.tokenize(line) for line in plain]
    pieces = [transformer.apply_bpe(line) for line in tokenised]
    for which, source, message in [
        (transformer, pieces, "--bpe would split them again"),
        (transformer, tokenised, "tokenised already.*leave out --tokenizer"),
        (model, pieces, "the model reads whole words"),
        (model, reference, "seems to be in the target language.*en-es"),
        (transformer_with(), pieces, "pieces, which would be scored as words.*--remove-bpe"),
        (transformer_with(**SUBWORDS), plain, "add --tokenizer moses"),
        (transformer_with(tokenizer="moses"), plain, "add --bpe subword_nmt"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(which, source, reference)
    with pytest.raises(InputError, match="the reference is in subword pieces"):
        evaluate(transformer, plain, pieces)


def test_what_is_not_certain_gets_a_warning(sample, tmp_path, caplog):
    untokenised = transformer_with(**SUBWORDS)
    extract(untokenised, ["The dog is black."], tmp_path / "a.store")
    assert "add --tokenizer moses" in caplog.text
    as_it_is = transformer_with(tokenizer="space", **SUBWORDS)
    caplog.clear()
    check_fit(as_it_is, as_text(sample[0]))
    assert not caplog.text


@pytest.mark.slow
def test_ordinary_text_raises_no_alarm(corpora, model, transformer, caplog):
    def column(name, number):
        return [line.split("\t")[number] for line in (corpora / name).read_text("utf-8").splitlines()[::20]]

    english = [column(f"tatoeba/en-{language}.tsv", 0) for language in ("es", "fr", "zh")]
    english += [column("winomt/en.txt", 2), corpora / "un/UNv1.0.devset.en", corpora / "ud/en_ewt-ud-dev.conllu"]
    spanish = [column("tatoeba/en-es.tsv", 1), corpora / "un/UNv1.0.devset.es", corpora / "ud/es_pud-ud-test.conllu"]
    for which in (model, transformer):
        for text in english:
            check_fit(which, as_text(text))
        for text in spanish:
            check_fit(which, as_text(text), target=True)
            check_scorable(which, [as_text(text, as_written=True)])
    others = [column("tatoeba/en-fr.tsv", 1), column("tatoeba/en-zh.tsv", 1), *corpora.glob("un/*devset.*")]
    check_scorable(transformer, [as_text(text) for text in others])
    assert "WARNING" not in caplog.text


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"prefix_size": 1}, "--prefix-size works in fairseq-generate but not here"),
        ({"replace_unk": "@@"}, "--replace-unk"),
        ({"sampling": True}, "--sampling"),
        ({"temperature": 0}, "--temperature 0: give more than 0"),
        ({"diverse_beam_groups": 2, "beam": 5}, "does not divide --beam 5"),
        ({"min_len": 50}, "past --max-len-b"),
    ],
)
def test_a_setting_is_honoured_or_refused(model, setting, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, ["Go."], ["Ve."], **setting)


def test_a_sentence_is_not_taken_for_a_file_in_silence(model, tmp_path):
    with pytest.raises(InputError, match="or in Python a list of sentences"):
        extract(model, "One sentence.", tmp_path / "a.store")


def test_conllu_keeps_its_own_tokens_whatever_it_is_called(model, tmp_path):
    rows = [f"{number}\t{form}" + "\t_" * 7 + "\tSpaceAfter=No" for number, form in enumerate(["我", "妹妹", "。"], 1)]
    store = extract(model, write_lines(tmp_path / "a.txt", ["# text = 我妹妹。", *rows]), tmp_path / "a.store")
    assert store.sentences() == [["我", "妹妹", "。"]] and np.shape(store.activations) == (3, 192)


def test_a_controller_fits_its_model_in_bfloat16(spare_model):
    with intervene(spare_model.bfloat16(), Steer(BUNDLE / "to-past.json")):
        assert "vivía" in spare_model.translate("My sister lives in Paris.", beam=1)
