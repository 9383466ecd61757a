"""The flags for errors of translation."""

import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_neurons import BUNDLE, trace_relevance
from fairseq_neurons.relevance.errors.evidence import CountedWords, Evidence, Negations
from fairseq_neurons.relevance.errors.flags import KINDS, flags_of, scores_of
from fairseq_neurons.relevance.settings import RelevanceSettings


def evidence(source, target, owed, negations=None):
    """Each target word is certain, and owes everything to one source word; or to none, if that is past the end."""
    negations = negations or Negations(("en", "es"))
    source = CountedWords.of(source.split(), negations, target=False)
    target = CountedWords.of(target.split(), negations, target=True)
    matrix = np.eye(len(source) + 1)[owed][:, :-1]
    cores = [range(place, place + 1) for place in target.places]
    certain = np.zeros(max(target.places, default=0) + 2)
    return Evidence(source, target, matrix, matrix, cores, certain, certain)


def flagged(*arguments):
    return {(flag.kind, flag.word) for flag in flags_of(evidence(*arguments), "lrp")}


def test_each_flag_on_a_planted_matrix():
    assert flagged("I never eat", "yo nunca como", [0, 1, 2]) == set() == flagged("very very", "muy muy", [0, 1])
    assert flagged("I eat bread", "yo como", [0, 1]) == {("omitted", 2)}
    assert flagged("« I eat bread", "yo como", [0, 1]) == {("omitted", 3)}
    assert flagged("I eat", "yo como como", [0, 1, 1]) == {("repeated", 2)}
    assert flagged("I eat", "yo como pan", [0, 1, 2]) == {("unrelated", 2)}
    assert flagged("I don't eat", "yo sí como", [0, 1, 2]) == {("lost negation", 1)}
    assert flagged("I eat", "yo no como", [0, 1, 1]) == {("added negation", 1)}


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
    assert flagged("I eat", f"x {negation} y", [0, 1, 1], Negations(languages)) == {("added negation", 1)}


def test_a_code_that_only_starts_like_another_gets_no_list():
    assert not Negations(("en", "est_Latn")).known and not Negations(("en", None)).known


def test_decomposed_negations():
    settings = RelevanceSettings(negations=unicodedata.normalize("NFD", "nikdy, žádný,"))
    negations = Negations(("en", "cs"), settings.negations)
    assert flagged("I eat", "já žádný jím", [0, 1, 1], negations) == {("added negation", 1)}


WORDS = st.lists(st.sampled_from(["no", "not", "a", "b", "?"]), max_size=5)


@given(WORDS, WORDS, st.integers(0, 99))
def test_every_word_gets_a_score_from_0_to_1(source, target, seed):
    plain = evidence(" ".join(source), " ".join(target), [0] * (len(target) - target.count("?")))
    random = np.random.default_rng(seed)
    surprise = random.exponential(10, len(plain.surprise))
    matrix = random.normal(size=plain.relevance.shape)
    odd = replace(plain, relevance=matrix, attention=np.abs(matrix), surprise=surprise, regret=surprise / 2)
    for name, kind in KINDS.items():
        scores = scores_of(name, odd, "a method of the user's")
        assert len(scores) == len(kind.words(odd)) and ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lrp", "occlusion"])
def test_punctuation_that_clings_to_a_word_does_not_hide_its_omission(method, model):
    sources = ["Who chose the music for the party?", "Who chose the music for the party ?"]
    targets = ["¿Quién eligió la música?", "¿ Quién eligió la música ?"]
    clinging, apart = trace_relevance(model, sources, target=targets, method=method).traces
    assert [flag.score for flag in clinging.flags] == pytest.approx([flag.score for flag in apart.flags], abs=1e-3)
    assert "omitted: party?" in clinging.described_flags()


@pytest.mark.slow
def test_the_demos_sentences_get_their_flags(model):
    traces = trace_relevance(model, BUNDLE / "errors.en", method="lrp", beam=1).traces
    assert all(kind in trace.described_flags() for kind, trace in zip(KINDS, traces, strict=True))
    assert "omitted: party?" in traces[0].described_flags()


@pytest.mark.slow
def test_errors_in_a_given_translation_are_named(transformer):
    source = "My brother bought a red car yesterday."
    targets = {
        "": "Mi hermano compró un coche rojo ayer.",
        "omitted: red": "Mi hermano compró un coche ayer.",
        "repeated: hermano": "Mi hermano compró un coche hermano rojo ayer.",
        "unrelated: quieres": "Mi hermano quieres compró un coche rojo ayer.",
    }
    intact, *wrong = trace_relevance(transformer, [source] * 4, target=list(targets.values()), method="alti").traces
    assert not intact.flags
    for trace, expected in zip(wrong, list(targets)[1:], strict=True):
        assert expected in trace.described_flags()
