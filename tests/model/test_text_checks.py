"""The model and the text must fit, and text that looks the same gives the same result."""

import re
import shutil
import unicodedata
from dataclasses import fields

import numpy as np
import pytest
from support import ROOT, run, write_lines
from zoo import learn_subword_nmt

from fairseq_neurons import BUNDLE, InputError, Steer, evaluate, extract, intervene, load_model, score_translations
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.loading.arguments import parse
from fairseq_neurons.plugin.tasks.edit_flags import EditFlags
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


@pytest.fixture(scope="module")
def prepared(transformer, sample):
    """The first 60 lines of each side: plain, tokenised, and in pieces."""
    plain = [side[:60] for side in sample]
    tokenised = [list(map(transformer.tokenize, side)) for side in plain]
    return plain, tokenised, [list(map(transformer.apply_bpe, side)) for side in tokenised]


def test_text_that_is_prepared_twice_or_not_at_all_is_refused(model, transformer, prepared):
    (plain, reference), (tokenised, _), (pieces, reference_pieces) = prepared
    for which, source, message in [
        (transformer, pieces, "--bpe would split them again"),
        (transformer, tokenised, "tokenised already.*leave out --tokenizer"),
        (model, pieces, "the model reads whole words"),
        (model, reference, "seems to be in Spanish, the target language.*en-es"),
        (transformer_with(), pieces, "pieces, which would be scored as words.*--remove-bpe"),
        (transformer_with(**SUBWORDS), plain, "add --tokenizer moses"),
        (transformer_with(tokenizer="moses"), plain, "add --bpe subword_nmt"),
        (load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", **SUBWORDS), plain, "leave out --bpe"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(which, source, reference)
    with pytest.raises(InputError, match="the reference is in subword pieces"):
        evaluate(transformer, plain, reference_pieces)


def test_one_line_is_enough_to_show_it(transformer):
    for which, line, message in [
        (transformer_with(**SUBWORDS), "The dog is black.", "add --tokenizer moses"),
        (transformer_with(tokenizer="moses"), "My aunt bought a harpsichord.", "add --bpe"),
        (transformer, "I don &apos;t know .", "tokenised already"),
        (transformer, "A well @-@ known dog .", "tokenised already"),
        (transformer, "I like sou@@ p .", "would split them again"),
    ]:
        with pytest.raises(InputError, match=message):
            ParallelText(which, [line])


def test_text_that_is_prepared_by_hand_is_read_as_it_is(prepared):
    (plain, reference), (tokenised, tokenised_reference), (pieces, _) = prepared
    ParallelText(transformer_with(tokenizer="space", **SUBWORDS), plain)
    references = [as_text(tokenised_reference)]
    ParallelText(transformer_with(remove_bpe=True), pieces, references=references)
    ParallelText(transformer_with(**SUBWORDS), tokenised, tokenised_reference, references=references)
    with pytest.raises(InputError, match="the translations stay tokenised"):
        ParallelText(transformer_with(**SUBWORDS), tokenised, references=[as_text(reference)])


@pytest.mark.parametrize("merges", ["short", "other"])
def test_the_wrong_codes_are_refused(sample, tmp_path, merges):
    codes = tmp_path / "codes"
    if merges == "short":
        write_lines(codes, (TRANSFORMER / "bpecodes").read_text("utf-8").splitlines()[:3000])
    else:
        learn_subword_nmt(sample[0][600:], codes, 4000)
    wrong = transformer_with(tokenizer="moses", bpe="subword_nmt", bpe_codes=codes)
    with pytest.raises(InputError, match="give the --bpe-codes that split its training text"):
        ParallelText(wrong, sample[0][:9])


def test_languages_are_told_apart_by_the_dictionaries_where_they_have_other_names(sample, tmp_path):
    for language, name in {"en": "source", "es": "target"}.items():
        shutil.copy(BUNDLE / f"dict.{language}.txt", tmp_path / f"dict.{name}.txt")
    renamed = load_model(tmp_path, BUNDLE / "model1.pt", tokenizer="moses", source_lang="source", target_lang="target")
    ParallelText(renamed, sample[0][:6], sample[1][:6])
    with pytest.raises(InputError, match="seems to be in the target language"):
        ParallelText(renamed, sample[1][:6], sample[0][:6])


def test_a_text_whose_words_are_nearly_all_unknown_is_refused(model, sample):
    unsegmented = [line.replace(" ", "").rstrip(".") for line in sample[1][:80]]
    with pytest.raises(InputError, match="of the words of the target are unknown to the model"):
        ParallelText(model, sample[0][:80], unsegmented)


def test_the_flag_lets_a_user_go_on_and_the_origin_says_so(sample, tmp_path):
    trusting = transformer_with(tokenizer="moses", skip_text_checks=True, **SUBWORDS)
    store = extract(trusting, sample[1][:20], tmp_path / "a.store", site="decoder", target=sample[0][1:21])
    assert store.origin.settings["skip_text_checks"] is True


def test_only_lines_with_both_sides_are_read_and_the_others_are_counted():
    skipping = transformer_with(tokenizer="moses", skip_invalid_size_inputs_valid_test=True, **SUBWORDS)
    source = ["Go.", "", "I am here.", "Run.", "no " * 2000, "Yes."]
    target = ["Ve.", "", "", "Corre.", "No.", "sí " * 2000, ""]
    text = ParallelText(skipping, source, target, gaps=True)
    assert list(text.sources) == list(text.given) == [0, 3] and text.left_out == 3
    assert list(text.part([3, 4]).sources) == [3]
    (batch,) = text.batches()
    assert [each.line for each in text.targets(batch, search=None)] == [target[line] for line in batch.lines]
    with pytest.raises(InputError, match="the target, line 3 is blank"):
        ParallelText(skipping, source, target)


def test_no_edit_flag_of_the_stock_commands_is_ignored():
    stock = {field.name for field in fields(EditFlags)} - {"_name", "source_prefix", "features"}  # which are no edits
    for name in stock:
        value = "" if name == "erase_decoder_start" else "=1"
        with pytest.raises(InputError, match="works in fairseq-generate but not here"):
            parse([str(BUNDLE), "--task=neuron_translation", f"--{name.replace('_', '-')}{value}"])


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


@pytest.mark.slow
@pytest.mark.parametrize("models", ["lstm transformer", "t5-fr"])
def test_ordinary_text_raises_no_alarm(corpora, models, request):
    """Slices of 1 to 200 lines of every corpus."""
    if "t5" in models:
        request.getfixturevalue("t5_small")  # it skips without the network
    rates = run("python", ROOT / "recipes/text-checks/rates.py", corpora, "--slices=2", "--models", *models.split())
    assert "false alarm" not in rates.stdout
    assert re.search(r"^swapped .* (\d+)/\1$", rates.stdout, re.MULTILINE)


@pytest.mark.slow
def test_t5_refuses_its_prompt_in_the_text_and_the_wrong_languages(t5_small, sample):
    english, spanish = (side[:20] for side in sample)
    french = ["Le chien est noir.", "Ma sœur habite à Paris.", "Nous mangeons du pain tous les jours."]
    for source, target, message in [
        ([f"translate English to French: {line}" for line in english], None, "start with a prompt"),
        ([f"translate English to German: {line}" for line in english], None, "adds its own, 'translate English to Fr"),
        (french, None, "seems to be in French, the target language"),
        (english, spanish, "seems to be in Spanish, and the model translates en-fr"),
        (["I don &apos;t know ."], None, "the model reads raw text"),
    ]:
        with pytest.raises(InputError, match=message):
            ParallelText(t5_small, source, target)
    with pytest.raises(InputError, match="the source is tokenised, and the reference is not"):
        evaluate(t5_small, ["The dog is black .", "My sister lives in Paris .", "We eat bread daily ."], french)
