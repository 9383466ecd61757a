"""Labels from spelling, spaCy, CoNLL-U and the user's files."""

import numpy as np
import pytest
from support import write_lines

from fairseq_neurons import InputError, label_words, load_labels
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


def array_for(text, folder):
    np.save(folder / "a.npy", np.zeros((sum(len(line.split()) for line in as_text(text).lines), 1)))
    return folder / "a.npy"


def spelled(labels):
    return " ".join("." if code < 0 else labels.classes[code] for code in labels.codes)


@pytest.mark.parametrize(
    ("name", "sentence", "wanted"),
    [
        ("parentheses", "a (b (c) d) e (f", "no yes yes yes no no"),
        ("brackets", "a &#91; b &#93; c", "no . yes . no"),
        ("quotes", "Tom's \"big dog\" isn't «here»", "no yes yes no yes"),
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
    ("text", "wanted"), [(None, "VERB ADP NOUN"), (["Vamos a el mar ."], "VERB ADP DET NOUN PUNCT")]
)
def test_conllu_with_a_multi_word_token_and_an_empty_node(tmp_path, text, wanted):
    path = write_lines(tmp_path / "a.conllu", [CONLLU])
    pos, tense = label_words(array_for(text or path, tmp_path), "pos,tense", text=text or path, conllu=path)
    assert spelled(pos) == wanted and tense.counts == {"present": 1}


def test_conllu_of_another_text_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a.conllu, line 2: .*\(3 words\) is not line 1 .*\(2 words\)"):
        path = write_lines(tmp_path / "a.conllu", [CONLLU])
        label_words(array_for(["Vamos ya"], tmp_path), "pos", text=["Vamos ya"], conllu=path)


@pytest.mark.parametrize("name", ["en_ewt-ud-dev", "es_pud-ud-test"])
def test_a_real_treebank_gives_its_own_sentences(corpora, name):
    path = corpora / "ud" / f"{name}.conllu"
    lines = path.read_text("utf-8").split("\n")
    assert as_text(path).lines == as_text([line[9:] for line in lines if line.startswith("# text = ")]).lines


@pytest.mark.parametrize(
    "content", ["a b a\n\nb b a\n", "\ufeffa\tb a\r\nb\u00a0b  a\r\n\r\n", "a\nb\na\n\nb\nb\na"], ids=repr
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
        (["a b a", "A b a"], "line 2: 'A' differs .* only in letter case"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        load_labels(array_for(TEXT, tmp_path), write_lines(tmp_path / "labels", lines), text=TEXT)
