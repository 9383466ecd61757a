"""Suspicion, and the flags for errors of translation."""

import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_neurons import BUNDLE, score_suspicion
from fairseq_neurons.relevance.errors.evidence import CountedWords, Evidence
from fairseq_neurons.relevance.errors.lexicon import Lexicon
from fairseq_neurons.relevance.errors.verdict import verdict_on
from fairseq_neurons.relevance.settings import RelevanceSettings


def evidence(source, target, looked_at, lexicon=None, regrets=None):
    """Each target word is the model's own choice, unless it has a regret, and looks at one source word."""
    lexicon = lexicon or Lexicon(("en", "es"))
    source = CountedWords.of(source.split(), lexicon, target=False)
    target = CountedWords.of(target.split(), lexicon, target=True)
    looking = np.zeros((len(target.words) + 1, len(source)))
    looking[target.places[: len(looked_at)], looked_at] = 1
    regret = np.zeros(len(looking))
    for place, amount in (regrets or {}).items():
        regret[place] = amount
    cores = [range(place, place + 1) for place in target.places]
    return Evidence(source, target, cores, regret + 0.2, regret, looking, lexicon.translates)


def flagged(*arguments, **keywords):
    return {(flag.kind, flag.word) for flag in verdict_on(evidence(*arguments, **keywords))[1]}


def test_each_flag_on_planted_evidence():
    assert flagged("I never sing", "yo nunca canto", [0, 1, 2]) == set() == flagged("bread bread", "pan pan", [0, 1])
    assert flagged("I sing songs", "yo canto", [0, 1]) == {("omitted", 2)}
    assert flagged("« I sing songs", "yo canto", [0, 1]) == {("omitted", 3)}
    assert flagged("I eat bread", "yo como pan pan", [0, 1, 2, 2]) == {("repeated", 3)}
    assert flagged("I do sing", "yo gato canto", [0, 1, 2], regrets={1: 14, 2: 5}) == {("unrelated", 1)}
    assert flagged("I don't sing", "yo sí canto", [0, 1, 2]) == {("lost negation", 1)}
    assert flagged("I sing", "yo no canto", [0, 1, 1]) == {("added negation", 1)}


def test_a_function_word_is_repeated_only_if_it_stutters():
    assert flagged("going to Lima", "a viajar a Lima", [1, 0, 1, 2]) == set()
    assert flagged("to Lima", "a a Lima", [0, 0, 1]) == {("repeated", 1)}


def test_the_lost_noun_is_named_and_not_its_article_or_preposition():
    assert flagged("I sing for a friend", "yo canto", [0, 1]) == {("omitted", 4)}


@pytest.mark.parametrize(
    "language,words,content",
    [
        ("en", "it's the three dogs of tom's 2", "three dogs tom's 2"),
        ("fra_Latn", "qu'il l'homme de", "l'homme"),
        ("cy", "y ci a'r gath 7", "a'r gath 7"),  # spaCy has no list for Welsh
        (None, "of 狗 house", "狗 house"),
    ],
)
def test_content_words(language, words, content):
    found = Lexicon((language, "es")).content(words.split(), target=False)
    assert np.compress(found, words.split()).tolist() == content.split()


@pytest.mark.parametrize(
    "languages,negation",
    [
        (("eng_Latn", "spa_Latn"), "no"),
        (("en_XX", "zh_CN"), "不"),
        (("EN", "zho_Hans"), "不"),
        (("en", "deu"), "nicht"),
    ],
)
def test_language_codes_as_published_models_spell_them(languages, negation):
    assert flagged("I eat", f"x {negation} yyyy", [0, 1, 1], Lexicon(languages)) == {("added negation", 1)}


def test_a_code_that_only_starts_like_another_gets_no_list():
    assert not Lexicon(("en", "est_Latn")).knows_negations and not Lexicon(("en", None)).knows_negations


def test_decomposed_negations():
    settings = RelevanceSettings(negations=unicodedata.normalize("NFD", "nikdy, žádný,"))
    lexicon = Lexicon(("en", "cs"), settings.negations)
    assert flagged("I sing", "já žádný zpívám", [0, 1, 1], lexicon) == {("added negation", 1)}


def test_the_abbreviation_of_number_negates_nothing():
    assert flagged("Law No. 5", "Ley número 5", [0, 1, 2]) == set()


def test_no_word_is_called_omitted_without_attention_or_without_spaces():
    plain = evidence("dogs eat bread", "perros", [0])
    assert verdict_on(plain)[1]
    assert not verdict_on(replace(plain, looking=plain.looking * 0))[1]
    steps = {"surprise": np.full(13, 0.2), "regret": np.zeros(13), "looking": np.tile([1.0, 0, 0], (13, 1))}
    assert not verdict_on(replace(plain, cores=[range(12)], **steps))[1]


def test_a_copy_is_suspicious_only_between_two_languages():
    text = "the mayor opened the bridge last week"
    same, other = (verdict_on(evidence(text, text, range(7), Lexicon(("en", to))))[0] for to in ("en", "de"))
    assert same + 0.05 < other


WORDS = st.lists(st.sampled_from(["no", "not", "a", "bread", "?"]), max_size=5)


@given(WORDS.filter(bool), WORDS, st.integers(0, 99), st.sampled_from([0.1, 10, 1000]))
def test_only_an_empty_translation_reaches_1(source, target, seed, scale):
    plain = evidence(" ".join(source), " ".join(target), [])
    random = np.random.default_rng(seed)
    surprise = random.exponential(scale, len(plain.surprise))
    odd = replace(plain, looking=random.random(plain.looking.shape), surprise=surprise, regret=surprise / 2)
    suspicion, flags = verdict_on(odd)
    empty = not target or ({*target} == {"?"} != {*source})
    assert suspicion == 1 and flags if empty else 0 < suspicion < 1
    assert all(0.5 < flag.score <= 1 and flag.word < len(getattr(odd, flag.side).words) for flag in flags)


def test_punctuation_that_clings_to_a_word_does_not_hide_its_omission(model):
    sources = ["Who chose the music for the party?", "Who chose the music for the party ?"]
    targets = ["¿Quién eligió la música?", "¿ Quién eligió la música ?"]
    clinging, apart = score_suspicion(model, sources, target=targets).lines
    assert clinging.suspicion == pytest.approx(apart.suspicion, abs=1e-4)
    assert [flag.word for flag in clinging.flags if flag.kind == "omitted"] == [6]


def test_the_demos_sentences_get_their_flags(model):
    lines = score_suspicion(model, BUNDLE / "errors.en", beam=1).lines
    kinds = ["omitted", "repeated", "unrelated", "lost negation", "added negation"]
    assert all(kind in line.described_flags() for kind, line in zip(kinds, lines, strict=True))


def test_errors_in_a_given_translation_are_named(transformer):
    source = "My brother bought a red car yesterday."
    targets = {
        "": "Mi hermano compró un coche rojo ayer.",
        "omitted: red": "Mi hermano compró un coche ayer.",
        "repeated: hermano": "Mi hermano compró un coche hermano rojo ayer.",
        "unrelated: quieres": "Mi hermano quieres compró un coche rojo ayer.",
    }
    intact, *wrong = score_suspicion(transformer, [source] * 4, target=list(targets.values())).lines
    assert not intact.flags
    for line, expected in zip(wrong, list(targets)[1:], strict=True):
        assert expected in line.described_flags() and line.suspicion > intact.suspicion
