"""The rules that find a property in a translation, the aligners, and the counting of outcomes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from support import ROOT, run, toy_pairs, write_lines

from fairseq_neurons import InputError
from fairseq_neurons.control.examples.properties import property_named
from fairseq_neurons.control.judging.outcomes import KINDS, Outcome, Rate, Rates, judge
from fairseq_neurons.linguistics import alignment
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.linguistics.parses import Parse, SentenceParser
from fairseq_neurons.text.reading import as_text
from fairseq_neurons.text.tags import Token, as_rows, features_of, from_rows


@pytest.mark.parametrize("counts,published", [((85, 820, 9, 311), "67%"), ((256, 1586, 30, 1363), "49%")])
def test_the_published_counts_give_the_published_rates(counts, published):
    outcomes = [Outcome(kind, False, 1, 4) for kind, count in zip(KINDS, counts, strict=True) for _ in range(count)]
    rates = Rates.of(outcomes)
    assert str(rates.success).startswith(published) and (rates.trials, rates.collateral.value) == (sum(counts), 0.25)


@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals_are_scipys_wilson_intervals(successes, failures):
    rate, expected = Rate.of(successes, successes + failures), binomtest(successes, successes + failures)
    assert (rate.low, rate.high) == pytest.approx(expected.proportion_ci(method="wilson"), abs=1e-6)


def parse(analysis):
    """From word/lemma/pos/relation/head/features, with heads from 0."""
    rows = [(*item.split("/"), "")[:6] for item in analysis.split()]
    tokens = [
        [Token(text, lemma, pos, "", dep, features_of(features), index=place, head=int(head) if head else None)]
        for place, (text, lemma, pos, dep, head, features) in enumerate(rows)
    ]
    assert from_rows(as_rows(tokens)) == tokens
    return Parse.of([row[0] for row in rows], tokens)


PRESENT, PARTICIPLE = "Mood=Ind|Tense=Pres|VerbForm=Fin", "VerbForm=Part"


@pytest.mark.parametrize(
    "language,name,analysis,expected",
    [
        ("es", "tense", f"ha/haber/AUX/aux/1/{PRESENT} comido/comer/VERB/ROOT//{PARTICIPLE}", "past comer"),
        ("es", "finite-tense", f"ha/haber/AUX/aux/1/{PRESENT} comido/comer/VERB/ROOT//{PARTICIPLE}", "present haber"),
        ("es", "tense", "comía/comer/VERB/ROOT//Mood=Ind|Tense=Imp|VerbForm=Fin", "past comer"),
        ("fr", "tense", f"a/avoir/AUX/aux:tense/1/{PRESENT} mangé/manger/VERB/ROOT//{PARTICIPLE}", "past manger"),
        ("fr", "tense", f"est/être/AUX/aux:pass/1/{PRESENT} aimé/aimer/VERB/ROOT//{PARTICIPLE}", "present être"),
        ("de", "tense", f"hat/haben/AUX/ROOT//{PRESENT} gemacht/machen/VERB/oc/0/{PARTICIPLE}", "past machen"),
        ("de", "tense", f"wird/werden/AUX/ROOT//{PRESENT} gehen/gehen/VERB/oc/0/VerbForm=Inf", "future gehen"),
        ("de", "tense", "hat/haben/AUX/aux/1/Mood=Ind|Tense=Pres gesagt/sagen/VERB/root//Tense=Past", "past sagen"),
        ("deu_Latn", "tense", "wird/werden/AUX/aux/1/Mood=Ind|Tense=Pres gehen/gehen/VERB/root/", "future gehen"),
        ("fr_XX", "gender", "chanteuse/chanteur/NOUN/ROOT//Gender=Fem", "feminine chanteur"),
        ("de", "gender", "Lehrerin/Lehrerin/NOUN/ROOT//Gender=Fem", "feminine lehrer"),
        ("es", "gender", "la/el/DET/det/1/Gender=Fem estudiante/estudiante/NOUN/ROOT/", "feminine estudiante"),
        ("es", "gender", "mesa/mesa/NOUN/ROOT//Gender=Fem", ""),
        ("de", "number", "Kinder/Kind/NOUN/ROOT//Number=Plur", "plural kind"),
        ("de", "Case", "dem/der/DET/ROOT//Case=Dat", "Dat der"),
    ],
)
def test_the_rules(language, name, analysis, expected):
    assert " ".join(f"{x.value} {x.lemma}" for x in property_named(name, language).find(parse(analysis))) == expected


@pytest.mark.slow
def test_the_rules_agree_with_a_treebanks_gold_features(corpora, spanish, tmp_path):
    (treebank,) = (corpora / "ud").glob("es_pud*.conllu")
    (tmp_path / "part.conllu").write_text("\n\n".join(treebank.read_text("utf-8").split("\n\n")[:150]), "utf-8")
    table = run("python", ROOT / "recipes/tatoeba/control/rules.py", tmp_path / "part.conllu").stdout
    rows = {cells[1].strip(): cells for cells in (line.split("|") for line in table.splitlines()) if len(cells) > 4}
    assert all(float(rows[name][4].strip(" %")) > 95 for name in ("tense", "number", "gender"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "after,expected",
    [
        ("Los perros negros quieren pan.", ("to", True, 0)),
        ("Los gatos negros quieren pan.", ("to", False, 0)),
        ("Los perros negros beben agua.", ("to", True, 2)),
        ("El perro negro quiere pan.", ("from", False, 0)),
    ],
)
def test_agreement_is_free_and_other_changes_are_collateral(after, expected, spanish):
    old, new = SentenceParser(spanish, []).parse(["El perro negro quiere pan.", after])
    number = property_named("number", "es")
    (mark, *_), (found, *_) = map(number.find, (old, new))
    outcome = judge(number, old, [mark], new, [found], "plural")
    assert (outcome.kind, outcome.faithful, outcome.changed, outcome.words) == (*expected, 5)
    assert judge(number, old, [mark], new, [], "plural").kind == "neither"
    assert judge(number, old, [mark], new, [found, mark], "plural").kind == expected[0].replace("to", "both")


@pytest.mark.slow
def test_a_runaway_translation_counts_as_one_changed_sentence(spanish):
    number = property_named("number", "es")
    old, new = SentenceParser(spanish, []).parse(["Veo el perro.", "Veo " + "y " * 30])
    outcome = judge(number, old, list(number.find(old)), new, [], "plural")
    assert outcome.changed == outcome.words == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "name,value,sentence,expected",
    [
        ("number", "plural", "Hablo del perro negro.", "Hablo de los perros negros."),
        ("gender", "feminine", "Veo al abogado.", "Veo a la abogada."),
        ("tense", "past", "Ella vive en Madrid.", "Ella vivió en Madrid."),
    ],
)
def test_the_wanted_translation_is_built_from_known_forms(name, value, sentence, expected, spanish):
    subject = property_named(name, "es")
    parses = SentenceParser(spanish, []).parse([sentence, "Los perros negros comen en la casa.", "Él vivió en París."])
    marked = [(each, list(subject.find(each))) for each in parses]
    assert Inflector(marked, subject.feature, subject.language).inflect(parses[0], marked[0][1][0], value) == expected


def test_a_french_target_gains_and_loses_its_elision():
    number = property_named("number", "fr")
    nouns = (("le", "chat", "Sing"), ("les", "hommes", "Plur"), ("l'", "homme", "Sing"))
    cat, men, man = (
        parse(f"{x}/le/DET/det/1/Number={z} {y}/{y.rstrip('s')}/NOUN/ROOT//Number={z}") for x, y, z in nouns
    )
    man = Parse(["l'homme"], man.tokens, [0, 0])
    inflector = Inflector([(each, list(number.find(each))) for each in (cat, men, man)], "Number", number.language)
    assert inflector.inflect(men, *number.find(men), "singular") == "l'homme"
    assert inflector.inflect(man, *number.find(man), "plural") == "les hommes"


def test_fast_align_recovers_a_planted_order_and_is_trained_once(monkeypatch):
    source, target = toy_pairs(400, seed=3)
    corpus = as_text(source), as_text(target)
    expected = [[[1], [0], [2]]]
    assert alignment.FastAlign.cached(*corpus).align(["red cat sees"], ["gato rojo ve"]) == expected
    monkeypatch.delattr(alignment, "_trained")
    assert alignment.FastAlign.cached(*corpus).align(["red cat sees"], ["gato rojo ve"]) == expected


def test_pharaoh_files(tmp_path):
    def read(*lines):
        file = alignment.PharaohFile.read(write_lines(tmp_path / "links", lines), as_text(["a b", "", "c"]))
        return [file.links(line, translation) for line, translation in enumerate(["x y", "", "z"])]

    assert read("\ufeff0-1\u00a01-0 1-1\r", "\r", "0-0\r", "") == [[[1], [0, 1]], [], [[0]]]
    for lines, message in [
        (["links", "0-0", "", "0-0"], "has 4 lines but"),
        (["0-0", "", "1-1"], "line 3: 1-1 is past"),
        (["0-0,1-1", "", ""], "line 1: '0-0,1-1' is not a link"),
    ]:
        with pytest.raises(InputError, match=message):
            read(*lines)
    assert alignment.carried_over([[0], [1], [2]], "él ha comido", "él come") == [[0], [1, 2]]
