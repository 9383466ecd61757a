"""Clean success, by the product's tagger and by the independent judge; the rewriting of sources; and drawing trials."""

import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from fairseq_neurons.control.examples.properties import property_named
from fairseq_neurons.control.examples.trials import drawn
from fairseq_neurons.control.judging.verdicts import verdict_on
from fairseq_neurons.linguistics.grammar import language_named
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.linguistics.rewriting import rewritten
from fairseq_neurons.linguistics.tagging import MissingPipeline, Tagger

PROPERTY_OF = {"past": "tense", "present": "tense", "plural": "number", "singular": "number", "feminine": "gender"}
CASES = [  # model-written: the untouched translation, the word to change, to what, the result, and the right verdict
    ("La puerta está abierta.", 1, "plural", "Las puertas están abiertas.", "clean"),
    ("La puerta está abierta.", 1, "plural", "Las puertas están abierta.", "disagreeing"),
    ("La puerta está abierta.", 1, "plural", "Las puertas está abiertas.", "disagreeing"),
    ("La puerta está abierta.", 1, "plural", "La puertas están abiertas.", "disagreeing"),
    ("La puerta está abierta.", 1, "plural", "Las puertas están cerradas.", "altered"),
    ("La puerta está abierta.", 1, "plural", "Las ventanas están abiertas.", "lost"),
    ("La puerta está abierta.", 1, "plural", "La puerta está abierta.", "unsteered"),
    ("El niño ha comido pan.", 1, "plural", "Los niños han comido pan.", "clean"),
    ("El libro está en la mesa.", 1, "plural", "Los libros están en la mesa.", "clean"),
    ("El libro está en la mesa.", 1, "plural", "Los libros están en las mesas.", "altered"),
    ("Hablo del perro negro.", 2, "plural", "Hablo de los perros negros.", "clean"),
    ("Ella compró un libro.", 3, "plural", "Ella compró libros.", "clean"),
    ("Ella compró un libro.", 3, "plural", "Ella compró un libros.", "disagreeing"),
    ("Ella compró dos libros.", 3, "singular", "Ella compró dos libro.", "disagreeing"),
    ("Mi amigo está cansado.", 1, "feminine", "Mi amiga está cansada.", "clean"),
    ("Mi amigo está cansado.", 1, "feminine", "Mi amiga está cansado.", "disagreeing"),
    ("Él es un buen estudiante.", 4, "feminine", "Ella es una buena estudiante.", "clean"),
    ("Él es un profesor.", 3, "feminine", "Él es una profesora.", "disagreeing"),
    ("Ella vive en Madrid.", 1, "past", "Ella vivió en Madrid.", "clean"),
    ("Ella vive en Madrid.", 1, "past", "Ella ha vivido en Madrid.", "clean"),
    ("Ella vive en Madrid.", 1, "past", "Ella vivieron en Madrid.", "disagreeing"),
    ("Ella vive en Madrid.", 1, "past", "Ella vivió en París.", "altered"),
    ("Ella fue al parque.", 1, "present", "Ella va al parque.", "clean"),
    ("Ella fue al parque.", 1, "present", "Ella es al parque.", "lost"),
]


VILLAGE = "Las mujeres de la villa {} comida para todos."
FAULTY_BEFORE = [  # where the untouched translation is no guide to agreement
    (VILLAGE.format("preparó"), 5, "present", VILLAGE.format("preparan"), "clean"),
    (VILLAGE.format("preparó"), 5, "present", VILLAGE.format("prepara"), "disagreeing"),
    ("Vive en Madrid.", 0, "past", "Vivieron en Madrid.", "altered"),
    ("Veo el puerta.", 2, "plural", "Veo las puertas.", "clean"),
    ("Veo la puerta.", 2, "plural", "Veo los puertas.", "disagreeing"),
]


@pytest.mark.slow
@pytest.mark.parametrize("before,word,wanted,after,expected", CASES + FAULTY_BEFORE)
def test_the_products_verdicts(before, word, wanted, after, expected, spanish):
    subject = property_named(PROPERTY_OF[wanted], "es")
    old, new = SentenceParser(spanish, ["en Madrid París"]).parse([before, after])
    marks = [mark for mark in subject.find(old) if word in mark.words]
    assert marks and verdict_on(subject, old, marks, new, wanted) == expected


@pytest.fixture
def judging(monkeypatch):
    pytest.importorskip("simplemma")
    monkeypatch.syspath_prepend(ROOT)
    from recipes.tatoeba.control import apertium, judging

    if not (shutil.which("lt-proc") and (apertium.FOLDER / apertium.ANALYSERS["es"]).exists()):
        pytest.skip("apertium-eng-spa is not installed")
    return judging


@pytest.mark.slow
def test_the_independent_judge_accepts_the_same_cases(judging):
    judge = judging.Judge("es", [line for case in CASES for line in (case[0], case[3])])
    for before, word, wanted, after, expected in CASES:
        opinion = judge(judging.Case("", before, after, [word], wanted))
        assert (opinion.verdict == "clean") == (expected == "clean"), after
        assert opinion.ungrammatical == (expected == "disagreeing"), after


@pytest.mark.slow
@pytest.mark.parametrize(
    "source,word,wanted,expected",
    [
        ("My sister lives in Paris.", 2, "past", "My sister lived in Paris."),
        ("I don't know the answer.", 2, "past", "I didn't know the answer."),
        ("He's very tired.", 0, "past", "He was very tired."),
        ("She bought a new car.", 1, "present", "She buys a new car."),
        ("They have sold the house.", 2, "present", "They sell the house."),
        ("The door is open.", 1, "plural", "The doors are open."),
        ("A child sleeps here.", 1, "plural", "Children sleep here."),
        ("She sells old books.", 3, "singular", "She sells an old book."),
        ("He is a teacher.", 3, "feminine", "She is a teacher."),
        ("The teacher is here.", 1, "feminine", None),
    ],
)
def test_the_source_is_rewritten(source, word, wanted, expected):
    try:
        (parse,) = SentenceParser(Tagger("en"), ["and I"]).parse([source])
    except MissingPipeline as error:
        pytest.skip(str(error))
    assert rewritten(parse, word, wanted) == expected


@pytest.mark.parametrize(
    "language,line,expected",
    [
        ("fr", "Je vois le homme.", "Je vois l'homme."),
        ("fr", "Le héros parle à les enfants de le voisin.", "Le héros parle aux enfants du voisin."),
        ("fr", "Je ai vu ma amie et ce enfant.", "J'ai vu mon amie et cet enfant."),
        ("fr", "Il n'mange pas.", "Il ne mange pas."),
        ("fr", "Il l'voit.", None),
        ("es", "Voy a el parque de el pueblo.", "Voy al parque del pueblo."),
        ("es", "Bebo la agua.", None),
    ],
)
def test_targets_are_respelled_or_given_up(language, line, expected):
    assert language_named(language).respelled(line) == expected


def test_irregular_plurals_name_people():
    assert language_named("de").people["ärzte"] == language_named("de").people["ärzten"] == ("arzt", "masculine")
    assert language_named("es").people["actrices"] == ("actor", "feminine")
    assert language_named("es").people["jueces"] == ("juez", "masculine")


def test_among_few_lemmas_none_supplies_more_than_twice_its_share():
    lemmas = ["enfermero"] * 60 + list("abcdefghi") * 4
    chosen = drawn([SimpleNamespace(mark=SimpleNamespace(lemma=lemma)) for lemma in lemmas], 500, seed=1)
    assert len(chosen) == 45 and Counter(trial.mark.lemma for trial in chosen)["enfermero"] == 9


@given(st.lists(st.integers(1, 60), min_size=20, max_size=40), st.integers(20, 400))
def test_no_lemma_supplies_more_than_a_twentieth_of_the_trials(counts, most):
    lemmas = [lemma for lemma, count in enumerate(counts) for _ in range(count)]
    chosen = drawn([SimpleNamespace(mark=SimpleNamespace(lemma=lemma)) for lemma in lemmas], most, seed=1)
    assert 20 <= len(chosen) <= most and len(set(map(id, chosen))) == len(chosen)
    assert 20 * max(Counter(trial.mark.lemma for trial in chosen).values()) <= len(chosen)
