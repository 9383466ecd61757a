"""Each built-in property finds what it names, whoever tagged the text. The parses are model-written."""

import pytest
from labelled import array_for, spelled, store_of
from support import write_lines

from fairseq_neurons import InputError, label_words
from fairseq_neurons.linguistics.dates import dates
from fairseq_neurons.linguistics.negation import negating
from fairseq_neurons.linguistics.tagging import Tagger


def treebank(analysis, folder):
    """From form/pos/relation/head/features, with heads from 1."""
    lines = []
    for number, item in enumerate(analysis.split(), 1):
        form, pos, relation, head, features = [*item.split("/"), "_", "_", "_"][:5]
        lines.append("\t".join([str(number), form, form, pos, "_", features, head, relation, "_", "_"]))
    return write_lines(folder / "a.conllu", lines)


@pytest.mark.parametrize(
    ("name", "analysis", "wanted"),
    [
        ("past", "Sie/PRON kam/VERB/root/0/Mood=Ind|Person=3|Tense=Past", "no yes"),
        ("tense", "hat/AUX/aux/2/Mood=Ind|Tense=Pres gemacht/VERB/root/0/Tense=Past", "present ."),
        ("negation", "kam/VERB nicht/PART/ng/1 kein/DET Not/NOUN nein/INTJ", "no yes yes no no"),
        ("negation", "ne/ADV rien/PRON pas/ADV pas/NOUN personne/PRON personne/NOUN", "yes yes yes no yes no"),
        ("negation", "nada/PRON nada/VERB nunca/ADV sin/ADP", "yes no yes no"),
        ("negation", "не/PART никто/PRON 没有/ADV 非常/ADV لم/PART", "yes yes yes no yes"),
    ],
)
def test_properties_of_a_treebank(tmp_path, name, analysis, wanted):
    path = treebank(analysis, tmp_path)
    assert spelled(label_words(array_for(path, tmp_path), name, text=path, conllu=path)[0]) == wanted


def test_negation_in_a_language_without_a_list_is_refused_with_a_way_forward(tmp_path):
    path = treebank("aldrig/ADV inte/PART/advmod/1/Polarity=Neg", tmp_path)
    array, options = array_for(path, tmp_path), {"text": path, "conllu": path, "language": "swe_Latn"}
    with pytest.raises(InputError, match="no list of them for sv: .*--property Polarity=Neg"):
        label_words(array, "negation", **options)
    assert spelled(label_words(array, "Polarity=Neg", **options)[0]) == "no yes"


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, "NOUN VERB PART"),
        ({"tokenizer": "moses", "bpe": None, "pool": "last"}, "NOUN VERB PART"),
        ({"tokenizer": "moses", "bpe": None, "pool": "first"}, "DET VERB NOUN"),
        ({"tokenizer": "moses", "bpe": None, "pool": "mean"}, "NOUN VERB NOUN"),
        ({"tokenizer": None, "bpe": None, "pool": "last"}, "NOUN VERB NOUN"),
    ],
)
def test_pos_is_that_of_the_piece_that_the_row_stands_for(tmp_path, settings, wanted):
    analysis = "l'/DET/det/2 homme/NOUN/nsubj/3 ver/VERB/root/0 lo/PRON/obj/3 cat/NOUN/obj/3 's/PART/case/5 ./PUNCT"
    store = store_of(["l'homme verlo cat's."], tmp_path, **settings)
    pos, noun = label_words(store, "pos,pos=NOUN", conllu=treebank(analysis, tmp_path))
    assert spelled(pos) == wanted
    assert spelled(noun).split() == ["yes" if each == "NOUN" else "no" for each in wanted.split()]


@pytest.mark.parametrize("name", ["dates", "entities", "noun-phrase", "entity=PERSON"])
def test_what_a_treebank_cannot_tell_is_refused(tmp_path, name):
    path = treebank("Ana/PROPN came/VERB", tmp_path)
    with pytest.raises(InputError, match=f"{name} cannot be computed, because a.conllu marks no .*leave out --conllu"):
        label_words(array_for(path, tmp_path), name, text=path, conllu=path, language="en")


@pytest.mark.parametrize("name", ["past", "gender", "quotes"])
def test_a_property_that_marks_no_word_says_so(tmp_path, caplog, name):
    path = treebank("Ana/PROPN came/VERB", tmp_path)
    label_words(array_for(path, tmp_path), name, text=path, conllu=path)
    assert f"the property {name} marks no word" in caplog.text


@pytest.mark.parametrize(
    ("language", "sentence", "wanted"),
    [
        ("es", "Vino el 3 de mayo de 1999 con 3 de ellos.", "3 de mayo de 1999"),
        ("fr", "Le 1er avril, ou fin d'août, 20 amis", "1er avril, d'août,"),
        ("de", "Am Montag, 3. Mai 2021 kamen 300", "Montag, 3. Mai 2021"),
    ],
)
def test_dates_by_their_spelling(language, sentence, wanted):
    words = sentence.split()
    assert [word for word, label in zip(words, dates(language, words), strict=True) if label == "yes"] == wanted.split()


@pytest.mark.slow
def test_spanish_gets_its_tagger_and_its_dates_however_it_is_spelled(spanish, tmp_path):
    assert Tagger("spa_Latn").name == Tagger("es_XX").name == Tagger("ES").name == spanish.name
    text = ["Nadie vino ayer."]
    found = label_words(array_for(text, tmp_path), "dates,negation", text=text, language="spa_Latn")
    assert [spelled(labels) for labels in found] == ["no no yes", "yes no no"]
    with pytest.raises(InputError, match="marks no PERSON, only LOC"):
        label_words(array_for(text, tmp_path), "entity=PERSON", text=text, language="es")


@pytest.mark.parametrize(
    ("language", "places"), [("deu_Latn", [0]), ("DE", [0]), ("spa", [1]), ("est", []), (None, [])]
)
def test_language_codes_choose_the_list_of_negations(language, places):
    assert negating(["nicht", "nunca"], language) == places
