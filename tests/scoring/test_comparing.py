"""Comparing edits, against sacreBLEU on fairseq's own translations and a bootstrap written out."""

import json

import numpy as np
import pytest
import sacrebleu
from support import counting, refusal, write_lines

from fairseq_neurons import (
    BUNDLE,
    Apply,
    Erase,
    InputError,
    SetNeurons,
    Steer,
    compare_edits,
    evaluate,
    intervene,
    load_result,
    write_report,
)
from fairseq_neurons.cli.evaluate import main
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.intervals import draws
from fairseq_neurons.scoring.metrics.base import Material
from fairseq_neurons.scoring.metrics.off_target import OffTarget
from fairseq_neurons.text.reading import Text

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--cpu", "--beam", 1, "--max-len-b", 30]
EDITS = {"half": Erase(range(96)), "past": Steer(BUNDLE / "to-past.json"), "nothing": Apply(lambda states: states)}


@pytest.fixture(scope="module")
def text(sample):
    return [side[:30] for side in sample]


def test_scores_and_paired_intervals(model, text):
    def words(sources, outputs, references):
        return [len(output.split()) for output in outputs]

    found = compare_edits(model, EDITS, *text, metrics=["bleu", "loss", words], beam=1)
    lengths = {}
    for name, edit in {"untouched": [], **EDITS}.items():
        with intervene(model, edit):
            translations = model.translate(text[0], beam=1)
            loss = evaluate(model, *text, metrics="loss")["loss"]
        assert found.translations[name] == translations and found.scores[name]["loss"] == loss
        assert found.scores[name]["bleu"].value == pytest.approx(sacrebleu.corpus_bleu(translations, text[1:]).score)
        lengths[name] = np.array(words(None, translations, None))
    differences = lengths["half"] - lengths["untouched"]
    change = found.changes["half"]["words"]
    expected = np.percentile([differences[drawn].mean() for drawn in draws(30, seed=1)], [2.5, 97.5])
    assert [change.value, change.low, change.high] == pytest.approx([differences.mean(), *expected])
    assert tuple(vars(found.changes["nothing"]["bleu"]).values()) == (0, 0, 0) and found.changed["nothing"] == 0
    assert "The edit 'half' takes BLEU from" in found.findings()[0]
    other = compare_edits(model, {"half": EDITS["half"]}, *text, baseline="half", beam=1)
    assert other.changes["untouched"]["bleu"].value == pytest.approx(-found.changes["half"]["bleu"].value)


def test_the_command_its_files_and_a_later_run(text, tmp_path, monkeypatch, capsys):
    source, reference = (write_lines(tmp_path / name, lines) for name, lines in zip("st", text, strict=True))
    edits = write_lines(tmp_path / "50%_of & $x$.jsonl", [json.dumps({"op": "erase", "neurons": list(range(96))})])
    out = tmp_path / "out"
    flags = [*MODEL, "--source", source, "--reference", reference, "--output", out, "--interventions", edits]
    main(list(map(str, flags)))
    searches = counting(monkeypatch, Decoding, "search")
    main(list(map(str, [*flags, BUNDLE / "to-past.json", "--metric", "bleu,chrf", "--metric", "off-target"])))
    assert len(searches) == 1 and "Off-target translations (%) by edit" in capsys.readouterr().out
    found = load_result(out / "comparison.json")
    assert list(found.scores) == ["untouched", edits.stem, "to-past"] == found.to_pandas()["edit"].tolist()
    for name, file in found.translation_files.items():
        lines = (out / file).read_text("utf-8").splitlines()
        assert found.scores[name]["chrf"].value == pytest.approx(sacrebleu.corpus_chrf(lines, text[1:]).score)
    assert r"50\%\_of \& \$x\$ &" in (out / "comparison.tex").read_text("utf-8") and (out / "comparison.pdf").exists()
    write_report(out, tmp_path / "report.html")
    assert "Edits compared" in (tmp_path / "report.html").read_text("utf-8")
    assert "edits that this run leaves out" in refusal(main, flags, capsys)


def test_a_function_is_never_taken_for_an_earlier_one(model, text, tmp_path):
    factor = [1.0]
    edits = {"scaled": Apply(lambda states: states * factor[0])}
    assert compare_edits(model, edits, *text, tmp_path, beam=1).changed["scaled"] == 0
    factor[0] = 0.1
    assert compare_edits(model, edits, *text, tmp_path, beam=1, overwrite=True).changed["scaled"] > 50


@pytest.mark.parametrize(
    ("edits", "options", "message"),
    [
        ({"fine": Erase([1]), "far": Erase([9999])}, {}, "the edit 'far': neuron 9999 is out of range"),
        ({"Untouched": Erase([1])}, {}, "cannot be called 'Untouched'"),
        ([Erase([1])], {}, "give each edit a name"),
        ({"numbers": [1, 2]}, {}, "'numbers' is no edit"),
        ({"a": Erase([1])}, {"baseline": "b"}, "choose from untouched, a"),
        ({"a": Erase([1], lines=[0])}, {"contrastive": [("Run!", "¡Corre!", "¡Come!")]}, "not of the contrastive set"),
    ],
)
def test_bad_edits_are_refused_before_any_is_scored(model, text, edits, options, message, monkeypatch):
    searches = counting(monkeypatch, Decoding, "search")
    with pytest.raises(InputError, match=message):
        compare_edits(model, edits, *text, **options)
    assert not searches


def test_an_edit_that_never_acts_and_a_ranking_are_refused(model, text, rankings):
    with pytest.raises(InputError, match=r"the edit 'late': .*never applied"):
        compare_edits(model, {"late": SetNeurons({1: 1.0}, lines=[99])}, *text, beam=1)
    with pytest.raises(InputError, match="name it in an edits file"):
        compare_edits(model, [rankings / "model1.maxcorr.json"], *text)


def test_off_target_counts_wrong_languages_and_keeps_no_language_apart():
    class Outputs:
        translations = (
            "Le chat dort sur le canapé.",
            "Merci beaucoup !",
            "Die Katze schläft auf dem Sofa.",
            "Der Hund ist sehr\x07 müde.",
            "",
            "The cat is sleeping on the sofa.",
            "▁Pis ica ▁do arme ▁pe ▁can ape a ▁și ▁este ▁foarte ▁fer ici tă .",
            "12 345",
            "",
        )

    source = Text("the source", ("a", "b", "c", "d", "", "e", "f", "g", "h"))
    metric = OffTarget(Material(source, language="fra_Latn"))
    assert metric.resampled(Outputs(), seed=1)[0] == 50
    shares = {"de": 25, "unidentified": 25, "en": 12.5, "ro": 12.5}
    assert metric.extras(Outputs()) == {f"off_target.{language}": share for language, share in shares.items()}
    with pytest.raises(InputError, match="cannot identify the target language 'tgt'"):
        OffTarget(Material(source, language="tgt"))


def test_only_off_target_goes_without_a_reference(model, text):
    found = evaluate(model, [*text[0][:9], "", text[0][9]], metrics="off-target", beam=1)
    assert found["off_target"].value <= 10 and found.sentences.scored == 10
    for metrics, message in {None: "go together", "off-target,bleu": "BLEU needs a source and its translation"}.items():
        with pytest.raises(InputError, match=message):
            evaluate(model, text[0], metrics=metrics)
