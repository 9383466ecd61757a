"""French targets, against right answers; and the second judge's verdicts on them. The sentences are model-written."""

import shutil

import pytest
from support import ROOT

from fairseq_neurons.control.examples.properties import property_named
from fairseq_neurons.control.judging.verdicts import verdict_on
from fairseq_neurons.linguistics.french import FrenchInflector
from fairseq_neurons.linguistics.french_tags import retagged
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.text.tags import Token, features_of

FEATURES = {
    "pres": "Mood=Ind|Tense=Pres|VerbForm=Fin|Person=3|Number=Sing",
    "imp": "Mood=Ind|Tense=Imp|VerbForm=Fin|Person=3|Number=Plur",
    "part": "Tense=Past|VerbForm=Part",
    "ms": "Gender=Masc|Number=Sing",
    "fs": "Gender=Fem|Number=Sing",
    "fp": "Gender=Fem|Number=Plur",
    "s": "Number=Sing",
    "p": "Number=Plur",
    "": "",
}
# Each token is text/lemma/part of speech/relation/head/features. As spaCy does, these give every verb the third person.
LIVES = "J'/je/PRON/nsubj/1/s habite/habiter/VERB/ROOT//pres ici/ici/ADV/advmod/1/"
CASES = [  # the parse, the token to change, to what, and the right sentence
    (LIVES, 1, "past", "J'habitais ici"),
    ("Je/je/PRON/nsubj/1/s suis/être/VERB/ROOT//pres là/là/ADV/advmod/1/", 1, "past", "J'étais là"),
    ("Nous/nous/PRON/nsubj/1/p mangeons/manger/VERB/ROOT//pres", 1, "past", "Nous mangions"),
    (
        "Je/je/PRON/nsubj/4/s n'/ne/ADV/advmod/4/ ai/avoir/AUX/aux:tense/4/pres pas/pas/ADV/advmod/4/ "
        "pris/prendre/VERB/ROOT//part",
        2,
        "present",
        "Je ne prends pas",
    ),
    (
        "La/le/DET/det/1/fs porte/porte/NOUN/nsubj/3/fs est/être/AUX/cop/3/pres ouverte/ouvert/ADJ/ROOT//fs",
        1,
        "plural",
        "Les portes sont ouvertes",
    ),
    (
        "Ses/son/DET/det/1/p amies/amie/NOUN/nsubj/3/fp étaient/être/AUX/cop/3/imp belles/beau/ADJ/ROOT//fp",
        1,
        "singular",
        "Son amie était belle",
    ),
    ("Voici/voici/VERB/ROOT// un/un/DET/det/2/ms cheval/cheval/NOUN/obj/0/ms", 2, "plural", "Voici des chevaux"),
    (
        "Il/il/PRON/nsubj/4/ms est/être/AUX/cop/4/pres un/un/DET/det/4/ms bon/bon/ADJ/amod/4/ "
        "chanteur/chanteur/NOUN/ROOT//ms",
        4,
        "feminine",
        "Elle est une bonne chanteuse",
    ),
    ("Voici/voici/VERB/ROOT// deux/deux/NUM/nummod/2/ portes/porte/NOUN/obj/0/fp", 2, "singular", None),
]
PROPERTY_OF = {"past": "tense", "present": "tense", "plural": "number", "singular": "number", "feminine": "gender"}


def parsed(spelled):
    tokens, words, word_of = [], [], []
    for index, entry in enumerate(spelled.split()):
        text, lemma, pos, dep, head, features = entry.split("/")
        place = {"index": index, "head": int(head) if head else None}
        tokens.append(Token(text, lemma, pos, "", dep, features_of(FEATURES[features]), **place))
        words.append(words.pop() + text if words and words[-1].endswith("'") else text)
        word_of.append(len(words) - 1)
    return Parse(words, retagged(tokens), word_of)


@pytest.mark.parametrize("spelled,token,wanted,expected", CASES)
def test_a_target_has_the_dictionarys_forms(spelled, token, wanted, expected):
    subject = property_named(PROPERTY_OF[wanted], "fr")
    parse = parsed(spelled)
    (mark,) = [each for each in subject.find(parse) if each.tokens[0].index == token]
    assert FrenchInflector(subject.language).inflect(parse, mark, wanted) == expected


@pytest.mark.parametrize(
    "before,verb,expected",
    [
        ("Je", "savais", ["past"]),
        ("Vous", "devrez", ["future"]),
        ("Vous", "prenez", ["present"]),
        ("Vous", "deviez", ["past"]),
        ("Il", "aimerait", []),
        ("Alors", "prenez", []),
        ("Il", "blorque", ["present"]),
    ],
)
def test_the_dictionary_overrules_a_tagger_that_sees_the_present_everywhere(before, verb, expected):
    parse = parsed(f"{before}/x/PRON/nsubj/1/ {verb}/x/VERB/ROOT//pres")
    assert [mark.value for mark in property_named("tense", "fr").find(parse)] == expected


def test_she_may_become_he():
    spelled = "{}/PRON/nsubj/2/{} est/être/AUX/cop/2/pres {}/NOUN/ROOT//{}"
    before = parsed(spelled.format("Elle/lui", "fs", "chanteuse/chanteuse", "fs"))
    after = parsed(spelled.format("Il/il", "ms", "chanteur/chanteur", "ms"))
    subject = property_named("gender", "fr")
    assert verdict_on(subject, before, list(subject.find(before)), after, "masculine") == "clean"


JUDGED = [  # the untouched translation, the word to change, to what, the result, and whether that is clean
    ("J'ai lavé la voiture.", 3, "plural", "J'ai lavé les voitures.", True),
    ("J'ai lavé la voiture.", 3, "plural", "J'ai lavé la voitures.", False),
    ("La route est étroite.", 1, "plural", "Les routes sont étroites.", True),
    ("La route est étroite.", 1, "plural", "Les routes est étroite.", False),
    ("La route est étroite.", 1, "plural", "Les routes sont étroite.", False),
    ("C'est mon affaire.", 2, "plural", "Ce sont mes affaires.", True),
    ("Existe-t-il une route?", 0, "past", "Existait-il une route?", True),
    ("Je vois mon expert.", 3, "feminine", "Je vois mon experte.", True),
    ("Je vois mon voisin.", 3, "feminine", "Je vois mon voisine.", False),
    ("Je vois un bon ingénieur.", 4, "feminine", "Je vois une bonne ingénieure.", True),
    ("Je vois un très bon ingénieur.", 5, "feminine", "Je vois un très bonne ingénieure.", False),
    ("Je vois un voisin fâcheux.", 3, "feminine", "Je vois une voisine fâcheuse.", True),
    ("Je vois un voisin fâcheux.", 3, "feminine", "Je vois une voisine fâcheux.", False),
]


@pytest.mark.slow
def test_the_second_judge_reads_french(monkeypatch):
    pytest.importorskip("simplemma")
    monkeypatch.syspath_prepend(ROOT)
    from recipes.tatoeba.control import apertium, judging

    if not (shutil.which("lt-proc") and (apertium.FOLDER / apertium.ANALYSERS["fr"]).exists()):
        pytest.skip("apertium-fr-es is not installed")
    judge = judging.Judge("fr", [line for case in JUDGED for line in (case[0], case[3])])
    for before, word, wanted, after, is_clean in JUDGED:
        assert (judge(judging.Case("", before, after, [word], wanted)).verdict == "clean") == is_clean, after
