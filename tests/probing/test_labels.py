"""Labels from spelling, spaCy, CoNLL-U and the user's files."""

import gzip
import io
import os
import re
import unicodedata

import numpy as np
import pytest
from labelled import array_for, spelled, store_of
from support import write_lines

from fairseq_neurons import InputError, extract, label_words, load_labels, load_ranking, probe
from fairseq_neurons.cli.probe import main
from fairseq_neurons.text.reading import as_text

TEXT = ["The cats slept.", "", "It doesn't work"]
CONLLU = """# text = Vamos al mar.
1	Vamos	ir	VERB	_	Mood=Ind|Tense=Pres|VerbForm=Fin	0	root	_	_
1.1	fue	ir	VERB	_	Tense=Past|VerbForm=Fin	_	_	_	_
2-3	al	_	_	_	_	_	_	_	_
2	a	a	ADP	_	_	4	case	_	_
3	el	el	DET	_	Number=Sing	4	det	_	_
4	mar	mar	NOUN	_	Number=Sing	1	obl	_	SpaceAfter=No
5	.	.	PUNCT	_	_	1	punct	_	_
"""


@pytest.mark.parametrize(
    ("name", "sentence", "wanted"),
    [
        ("parentheses", "a (b (c) d) e (f", "no yes yes yes no no"),
        ("brackets", "a &#91; b &#93; c", "no . yes . no"),
        ("quotes", "Tom's \"big dog\" isn't «here»", "no yes yes no yes"),
        ("quotes", "Er sagt »ja so« und »nein«.", "no no yes yes no yes"),
        ("quotes", "Il dit « oui » et « non »", "no no . yes . no . yes ."),
        ("numbers", "In 1999, 3.5 or B2", "no yes yes no no"),
        ("list-items", "Buy eggs, fresh milk and bread today", "no yes yes yes no yes no"),
        ("position", "a b c d e f", "0 1 2 3-4 3-4 5-9"),
        ("tense", "She didn't know that he sings.", ". past . . . present"),
        ("number", "The dog chased two cats.", ". singular . . plural"),
        ("noun-phrase", "The old man sleeps.", "begin inside inside outside"),
        ("negation", "I don't know.", "no yes no"),
        ("dates", "We left in March 1999.", "no no no yes yes"),
        ("pos=ADJ", "The old man", "no yes no"),
    ],
)
def test_built_in_properties(tmp_path, name, sentence, wanted):
    (labels,) = label_words(array_for([sentence], tmp_path), name, text=[sentence], language="en")
    assert spelled(labels) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (None, "VERB ADP NOUN PUNCT"),
        (["Vamos al mar."], "VERB ADP NOUN"),
        (["Vamos a el mar ."], "VERB ADP DET NOUN PUNCT"),
    ],
)
def test_conllu_with_a_multi_word_token_and_an_empty_node(tmp_path, text, wanted):
    path = write_lines(tmp_path / "a.conllu", [CONLLU])
    pos, tense = label_words(array_for(text or path, tmp_path), "pos,tense", text=text or path, conllu=path)
    assert spelled(pos) == wanted and tense.counts == {"present": 1}


def test_conllu_of_another_text_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a.conllu, line 2: .*\(3 words\) is not line 1 .*\(2 words\)"):
        path = write_lines(tmp_path / "a.conllu", [CONLLU])
        label_words(array_for(["Vamos ya"], tmp_path), "pos", text=["Vamos ya"], conllu=path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["en_ewt-ud-dev", "es_pud-ud-test"])
def test_a_real_treebank_gives_its_own_sentences(corpora, name):
    path = corpora / "ud" / f"{name}.conllu"
    lines = path.read_text("utf-8").split("\n")
    written = as_text([line[9:] for line in lines if line.startswith("# text = ")])
    assert as_text(path, as_written=True).lines == written.lines


@pytest.mark.parametrize(
    "content",
    [
        "a b a\n\nb b a\n",
        "\ufeffa\tb a\r\nb\u00a0b  a\r\n\r\n",
        "a\nb\na\n\nb\nb\na",
        '"a b a"\n"b b a "\n',
        '"a"\t"b"\t"a"\nb "b" a\n',
        '"a"\n"b"\n"a"\n"b"\n"b"\n"a"\n',
        "a b a\n\ufeffb b\u200b a\n",
        'id,labels\n1,a b a\n2,"b b a"\n',
    ],
    ids=repr,
)
def test_label_files_as_people_save_them(tmp_path, content):
    (tmp_path / "labels").write_bytes(content.encode())
    labels = load_labels(array_for(TEXT, tmp_path), tmp_path / "labels", text=TEXT)
    assert spelled(labels) == "a b a b b a" and spelled(labels.without(["B"])) == "a . a . . a"


def test_one_label_a_sentence(tmp_path):
    labels = load_labels(array_for(TEXT, tmp_path), ["x", "y"], per="sentence", text=TEXT)
    assert spelled(labels) == "x x x y y y"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a b a", "a b"], "labels, line 2 has 2 labels, but line 3 of .* has 3 words"),
        (["a b a"], "labels for 1 sentences, but .* has 2"),
        (["a,b,a", "a,b,a"], "not ','"),
        (["a, b, a", "a, b, a"], "line 1: 'a' differs from the label 'a,' only in a quotation mark, separator"),
        (["['a', 'b', 'a']"] * 2, "line 1 is a Python list"),
        (["a b a", '"b b a'], "line 2: its quotation marks do not enclose whole labels"),
        (["1.1 2 2", "2 1.10 2"], "line 2: '1.10' differs from the label '1.1'"),
        (["a b a", "A b a"], "line 2: 'A' differs .* only in letter case"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        load_labels(array_for(TEXT, tmp_path), write_lines(tmp_path / "labels", lines), text=TEXT)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("lines", [['" a "', 'a " a'], ['""" a """', '"a "" a"'], ['"""" a """"', 'a """" a']])
def test_a_lone_quotation_mark_is_a_label(tmp_path, lines):
    labels = load_labels(array_for(TEXT, tmp_path), write_lines(tmp_path / "labels", lines), text=TEXT)
    assert spelled(labels) == '" a " a " a'


@pytest.mark.parametrize(
    "content",
    [
        "no\nsí, tal\nno\n",
        '"no"\n"sí, tal"\n"no"\n',
        decomposed("\ufeffno\nsí, tal\n\ufeffno\n"),
        '0,no\n1,"sí, tal"\n2,no\n',
        ',0\n0,no\n1,"sí, tal"\n2,no\n',
        "id;label\r\n1;no\r\n2;sí, tal\r\n3;no\r\n",
        "label\nno\nsí, tal\nno\n",
        "1\tno\n2\tsí, tal\n3\tno\n",
    ],
    ids=repr,
)
def test_sentence_labels_as_people_save_them(tmp_path, content):
    text = ["a", "b c", "d"]
    (tmp_path / "labels").write_bytes(content.encode())
    labels = load_labels(array_for(text, tmp_path), tmp_path / "labels", per="sentence", text=text)
    assert labels.classes == ("no", "sí, tal") and labels.codes.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("lines", [["2,x", "0,y", "1,x"], ["x\ta", "y\tb c", "x\td"]])
def test_another_column_beside_sentence_labels_is_refused(tmp_path, lines):
    text = ["a", "b c", "d"]
    with pytest.raises(InputError, match="line 1 has 2 columns, and column . is different in every line"):
        load_labels(array_for(text, tmp_path), write_lines(tmp_path / "labels", lines), per="sentence", text=text)


def test_composed_and_decomposed_letters_give_one_result(tmp_path):
    lines = ["el niño comió", "la niña come"]
    store = store_of([decomposed(line) for line in lines], tmp_path)
    for text in (None, lines):
        (found,) = label_words(store, re.compile(decomposed("[ñ]")), text=text)
        assert spelled(found) == "no yes no no yes no"
    labels = load_labels(store, [["é", "ñ", "x"], decomposed("é ñ x")])
    assert spelled(labels.without([decomposed("é")]).only(decomposed("ñ"))) == ". ñ x . ñ x"
    assert len(probe(store, labels)) == 1


def test_a_treebank_that_was_extracted_as_written_is_still_labelled(tmp_path):
    path = write_lines(tmp_path / "a.conllu", [CONLLU])
    for store in (store_of(["Vamos al mar."], tmp_path), array_for(["Vamos al mar."], tmp_path)):
        assert spelled(label_words(store, "pos", text=path, conllu=path)[0]) == "VERB ADP NOUN"


def test_standard_input_pipes_and_gzip_are_each_read_once(tmp_path, monkeypatch):
    treebank = "\n".join(CONLLU.replace("mar", f"mar{number}") for number in range(8))
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(32, 2)))

    def probed(*flags, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        main([str(tmp_path / "a.npy"), "--output", str(tmp_path), "--name", "x", "--overwrite", *map(str, flags)])

    def counts():
        classes = load_ranking(tmp_path / "a.probe.x.json").probe["classes"]
        return {name: sum(sizes.values()) for name, sizes in classes.items()}

    probed("--input", "-", "--conllu", "-", "--property", "pos", stdin=treebank)
    assert counts() == dict.fromkeys(["ADP", "NOUN", "PUNCT", "VERB"], 8)
    (tmp_path / "tags.gz").write_bytes(gzip.compress(treebank.encode()))
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write("a b b b\n" * 8)
    probed("--input", tmp_path / "tags.gz", "--labels", f"/dev/fd/{reader}")
    os.close(reader)
    assert counts() == {"a": 8, "b": 24}
    ranking = tmp_path / "a.probe.x.json"
    probed("--input", tmp_path / "tags.gz", "--conllu", "-", "--property", "pos", "--explain", ranking, stdin=treebank)
    assert "noun-phrase" in (tmp_path / "a.probe.x.catalogue.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["1", "0", "1.0", "0.0"], ("0", "1")), ([1, 0.0, 1.0, 0.0], ("0.0", "1")), (["1.0", "0.0"] * 2, ("0.0", "1.0"))],
)
def test_a_whole_number_is_one_class_however_it_is_written(tmp_path, labels, classes):
    text = ["a", "b", "c", "d"]
    for given in (labels, write_lines(tmp_path / "labels", labels)):
        found = load_labels(array_for(text, tmp_path), given, per="sentence", text=text)
        assert (found.classes, found.codes.tolist(), found.positive) == (classes, [1, 0, 1, 0], 1)
        assert found.only("0.00").positive == 0


@pytest.mark.parametrize(
    "lines",
    [
        ["sentence,label,tags", "a,x,A", "b c,y,B A", "d,x,B"],
        ['{"label": "x", "tags": "A"}', '{"label": "y", "tags": "B A"}', '{"label": "x", "tags": "B"}'],
    ],
)
def test_labels_are_a_named_column_of_a_table(tmp_path, lines):
    text = ["a", "b c", "d"]
    array, path = array_for(text, tmp_path), write_lines(tmp_path / "labels", lines)
    assert spelled(load_labels(array, f"{path}#label", per="sentence", text=text)) == "x y y x"
    assert spelled(load_labels(array, f"{path}#tags", text=text)) == "A B A B"
    with pytest.raises(InputError, match="name that of the labels, as in .*labels#label"):
        load_labels(array, path, per="sentence", text=text)


SPACED = [("We", "PRON"), ("sold", "VERB"), ("10 000", "NUM"), ("ice creams", "NOUN"), (".", "PUNCT")]


def spaced_treebank(folder):
    rows = [f"{n}\t{form}\t{form}\t{pos}\t_\t_\t0\troot\t_\t_" for n, (form, pos) in enumerate(SPACED, 1)]
    return write_lines(folder / "spaced.conllu", rows)


def test_a_token_with_a_space_in_it_is_one_word(tmp_path):
    path = spaced_treebank(tmp_path)
    array = array_for(path, tmp_path)
    for tags in ({"conllu": path}, {"language": "en"}):
        pos, numbers = label_words(array, "pos,numbers", text=path, **tags)
        assert (spelled(pos), spelled(numbers)) == ("PRON VERB NUM NOUN PUNCT", "no no yes no no")
    split = array_for(["We sold 10 000 ice creams ."], tmp_path)
    assert spelled(label_words(split, "pos", text=path, conllu=path)[0]) == "PRON VERB NUM NUM NOUN NOUN PUNCT"


def test_the_model_reads_the_space_within_a_token(model, tmp_path):
    spaced = extract(model, spaced_treebank(tmp_path), tmp_path / "spaced.store")
    plain = extract(model, ["We sold 10 000 ice creams ."], tmp_path / "plain.store")
    np.testing.assert_allclose(spaced.activations, plain.activations[[0, 1, 3, 5, 6]], atol=1e-6)
