"""Scores are sacreBLEU's and fairseq's."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
import sacrebleu
from fairseq.models.lstm import LSTMModel
from hypothesis import given
from hypothesis import strategies as st
from support import USER_DIR, blocks, printed, run, write_lines

from fairseq_neurons import (
    BUNDLE,
    Erase,
    InputError,
    Ranking,
    erasure_sweep,
    evaluate,
    intervene,
    score_translations,
)
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.scoring import metrics
from fairseq_neurons.scoring.metrics import Bleu, ChrF, Material
from fairseq_neurons.text.reading import Text, as_text

SENTENCE = st.lists(st.sampled_from(["el", "gato", "ve,", "a", "猫", "<unk>"]), min_size=1, max_size=6).map(" ".join)
EXAMPLES = [
    ["She is tired.", "Ella está cansada.", "Ella está cansado.", "Él está cansada."],
    ["The dogs are black.", "El perro son negros.", "Los perros son negros."],  # the wrong one comes first
    ["I have two cats.", "Tengo dos gatos.", "Tengo dos gato."],
]


def material(*references, language="es"):
    texts = [Text("a reference", tuple(lines)) for lines in references]
    return Material(as_text(["a"] * len(references[0])), texts, language=language)


@given(st.lists(st.tuples(SENTENCE | st.just(""), SENTENCE, SENTENCE | st.just("")), min_size=1, max_size=5))
def test_two_references_score_as_in_sacrebleu(rows):
    hypotheses, *references = zip(*rows, strict=True)
    streams = [[line or None for line in stream] for stream in references]
    for ours, theirs in ((Bleu, sacrebleu.BLEU()), (ChrF, sacrebleu.CHRF())):
        metric = ours(material(*references))
        sums = metric.statistics(SimpleNamespace(translations=hypotheses)).sum(axis=0, keepdims=True)
        assert metric.score(sums)[0] == pytest.approx(theirs.corpus_score(hypotheses, streams).score)
        assert metric.signature == str(theirs.get_signature())


def test_intervals_match_sacrebleus_own_bootstrap(sample):
    references = sample[1][:300]
    hypotheses = [" ".join(line.split()[number % 5 :]) for number, line in enumerate(references)]
    worse = [line if number % 20 else "" for number, line in enumerate(hypotheses)]
    for ours, theirs in ((Bleu, sacrebleu.BLEU()), (ChrF, sacrebleu.CHRF())):
        metric = ours(material(references))
        before, after = (metric.resampled(SimpleNamespace(translations=each), 1) for each in (hypotheses, worse))
        own, change = Interval.of_resamples(after), Interval.of_resamples(after - before)
        expected = theirs.corpus_score(worse, [references], n_bootstrap=1000)._ci
        assert (own.high - own.low) / 2 == pytest.approx(expected, rel=0.15)
        assert change.low < change.value < change.high < 0 and change.high - change.low < own.high - own.low  # paired


@pytest.mark.parametrize(
    ("language", "tokenizer"),
    [("zh", "zh"), ("zh_CN", "zh"), ("zho_Hant", "zh"), ("yue_Hant", "zh"), ("spa_Latn", "13a"), ("target", "13a")],
)
def test_a_language_code_chooses_the_tokenizer(language, tokenizer):
    assert f"tok:{tokenizer}|" in Bleu(material(["猫"], language=language)).signature


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lstm", "pre-norm", "fconv", "tagged"])
def test_log_probabilities_are_those_of_score_reference(kind, zoo, tmp_path):
    flags = [zoo.data, "--path", zoo.checkpoint(kind), "-s", "en", "-t", "es", "--score-reference"]
    task = "neuron_translation"
    if kind == "tagged":
        task += "_multi_simple_epoch"
        flags += ["--lang-pairs", "en-es,en-fr", "--decoder-langtok", "--encoder-langtok", "src"]
    stock = run("fairseq-generate", *flags, "--user-dir", USER_DIR, "--task", task, "--erase-neurons", "0-4")
    source, target = ((zoo.folder / f"test.{x}").read_text().replace("@@ ", "").splitlines() for x in ("en", "es"))
    with intervene(zoo.model(kind), Erase(range(5))):
        ours = score_translations(zoo.model(kind), source, target)
        loss = evaluate(zoo.model(kind), source, target, metrics="loss")["loss"].value
    theirs = [np.array(line.split(), float)[kind == "tagged" :] for line in printed(stock, "P")]
    for scored, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(scored.log_probabilities / math.log(2), expected, atol=2e-4)
    assert loss == pytest.approx(-np.concatenate(theirs).mean(), abs=2e-4)


def test_the_own_translation_is_scored_with_its_alternatives(transformer):
    (found,) = transformer.generate([transformer.encode("The dog is black.")], beam=5)
    scored, blank = score_translations(transformer, ["The dog is black.", ""], alternatives=3)
    np.testing.assert_allclose(scored.log_probabilities, found[0]["positional_scores"], atol=1e-4)
    assert [best for (best, _), *_ in scored.alternatives] == scored.pieces and scored.pieces[-1] == "</s>"
    assert scored.word_of[:3] + scored.word_of[-2:] == [0, 1, 2, 3, None] and blank.total == 0


def test_contrastive_files_of_every_form_give_one_accuracy(transformer, tmp_path):
    def entry(row, source, reference):
        return {source: row[0], reference: row[1], "errors": [{"contrastive": wrong} for wrong in row[2:]]}

    forms = [EXAMPLES, write_lines(tmp_path / "a.tsv", ["Source\tright\twrong", "", *map("\t".join, EXAMPLES)])]
    for names in (("source", "reference"), ("src segment", "ref segment")):
        text = json.dumps([entry(row, *names) for row in EXAMPLES], indent=1)
        forms.append(write_lines(tmp_path / f"{names[0]}.json", [text]))
    for form in forms:
        found = evaluate(transformer, contrastive=form, metrics="contrastive,contrastive-sum")
        assert [each.value for each in found.values()] == pytest.approx([200 / 3] * 2)


def test_any_function_is_a_metric_with_the_same_intervals(model, sample):
    def words(sources, outputs, references):
        return [len(output.split()) for output in outputs]

    def mean_words(sources, outputs, references):
        return np.mean(words(sources, outputs, references))

    source, reference = (side[:8] for side in sample)
    found = evaluate(model, source, reference, metrics=[words, mean_words], beam=1)
    assert found["words"].value == np.mean([len(line.split()) for line in model.translate(source, beam=1)])
    assert found["words"] == found["mean_words"] and found["words"].low < found["words"].high
    with pytest.raises(InputError, match="one for each of the 8 sentences"):
        evaluate(model, source, reference, metrics=lambda *texts: [1, 2], beam=1)


def test_the_metric_that_the_architecture_page_adds(model, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(metrics, "METRICS", list(metrics.METRICS))
    defined = {}
    exec("\n".join(blocks("docs/architecture.md", "python")), defined)
    ranking = Ranking(name="mine", method="mine", neurons=np.arange(192), scores=np.zeros(192))
    options = {"metrics": "unknown", "amounts": [9], "random_rankings": 0, "beam": 1}
    sweep = erasure_sweep(model, [ranking], sample[0][:20], sample[1][:20], tmp_path, **options)
    expected = 100 * np.mean(["<unk>" in line for line in model.translate(sample[0][:20], beam=1)])
    assert sweep.untouched.score.unknown == pytest.approx(expected) != 0
    assert "with <unk>" in sweep.findings()[0] and "unknown_high" in (tmp_path / "erasure.csv").read_text()


def test_every_metric_scores_the_same_lines_and_says_how_many(model, sample):
    source, reference = (side[:12] for side in sample)
    blank = {1, 6, 11}
    options = {"metrics": ["bleu", "chrf", "loss", lambda sources, *_: len(sources)], "beam": 1}
    kept = [[line for number, line in enumerate(side) if number not in blank] for side in (source, reference)]
    found = evaluate(
        model, source, ["" if number in blank else line for number, line in enumerate(reference)], **options
    )
    assert found == evaluate(model, *kept, **options) and found["metric"].value == 9
    assert (found.sentences.scored, found.sentences.left_out) == (9, {"the reference is blank": 3})


def test_a_reference_too_long_for_the_loss_is_left_out_of_bleu_too(spare_model, sample):
    spare_model.cfg.dataset.skip_invalid_size_inputs_valid_test = True
    source, reference = (side[:4] for side in sample)
    options = {"metrics": "bleu,loss", "beam": 1}
    texts = [*source, "The house."], [*reference, "la " * 2000]
    assert evaluate(spare_model, *texts, **options) == evaluate(spare_model, source, reference, **options)
    assert math.isnan(score_translations(spare_model, *texts)[-1].total)


def test_pairs_are_counted_as_lingeval97_counts_them(transformer, tmp_path):
    source, right, *wrong = EXAMPLES[0]
    turned = {"source": source, "reference": wrong[0]}  # it loses to the right one, and beats nonsense
    rivals = [("gender", right), ("order", "Cansado ella está está."), ("order", "Está ella cansado cansado el.")]
    entries = [turned | {"errors": [{"type": kind, "contrastive": text} for kind, text in rivals]}]
    entries.append({"source": EXAMPLES[2][0], "reference": EXAMPLES[2][1], "errors": []})
    entries.append(entries[1] | {"errors": [{"type": "gender", "contrastive": EXAMPLES[2][2]}]})
    ranking = Ranking(name="mine", method="mine", neurons=np.arange(3), scores=np.zeros(3))
    options = {
        "contrastive": write_lines(tmp_path / "set", [json.dumps(entries)]),
        "amounts": [1],
        "random_rankings": 0,
    }
    sweep = erasure_sweep(transformer, [ranking], None, None, tmp_path, **options)
    figures = sweep.untouched.score.figures
    assert (figures["contrastive"], figures["contrastive_pairs"]) == (50, 75)
    assert (figures["contrastive_pairs.gender"], figures["contrastive_pairs.order"]) == (50, 100)
    assert sweep.findings()[-2] == "1 of 3 contrastive examples is left out: 1 because a translation is missing."


def test_candidates_that_differ_only_in_unknown_words_are_left_out(model):
    unknown = ["I have a harpsichord.", "Tengo un clavicémbalo.", "Tengo un clavicémbala."]
    found = evaluate(model, contrastive=[unknown, EXAMPLES[2], [*unknown, "Tengo una un."]])
    assert found["contrastive"].value == 100 and list(found) == ["contrastive"]
    assert found.examples.left_out == {"the translations differ only in words that the model does not know": 1}


def test_an_ensemble_is_scored_as_fairseq_scores_it(sample):
    ensemble = LSTMModel.from_pretrained(str(BUNDLE), "model1.pt:model2.pt", tokenizer="moses", beam=2).eval()
    source = sample[0][:3]
    found = [best for best, *_ in ensemble.generate(list(map(ensemble.encode, source)), beam=2)]
    for scored, expected in zip(score_translations(ensemble, source, alternatives=2), found, strict=True):
        np.testing.assert_allclose(scored.log_probabilities, expected["positional_scores"], atol=1e-4)
        assert scored.alternatives[-1][0] == ("</s>", pytest.approx(scored.log_probabilities[-1], abs=1e-5))
    scores = evaluate(ensemble, source, sample[1][:3], metrics="bleu,loss")
    given = np.concatenate([each.log_probabilities for each in score_translations(ensemble, source, sample[1][:3])])
    assert scores["loss"].value == pytest.approx(-given.mean() / math.log(2))
    assert scores["bleu"].value == pytest.approx(
        sacrebleu.corpus_bleu(ensemble.translate(source, beam=2), [sample[1][:3]]).score
    )


def test_a_reference_with_unknown_words_has_a_loss_but_no_bleu(model, sample):
    source, reference = sample[0][:4], [line.replace(line.split()[0], "<unk>", 1) for line in sample[1][:4]]
    assert evaluate(model, source, reference, metrics="loss")["loss"].value > 0
    with pytest.raises(InputError, match="<unk>"):
        evaluate(model, source, reference, beam=1)
