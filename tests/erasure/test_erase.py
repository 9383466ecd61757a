import csv
import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
import torch
from sklearn.decomposition import PCA
from support import refusal, run, write_lines

from fairseq_neurons import (
    BUNDLE,
    Erase,
    InputError,
    ProjectOut,
    Ranking,
    Store,
    erasure_sweep,
    evaluate,
    extract,
    intervene,
    load_ranking,
    load_result,
    plot_erasure,
    rank,
)
from fairseq_neurons.cli.erase import main
from fairseq_neurons.model.inputs.settings import TextSettings
from fairseq_neurons.model.running.decoding import Decoding

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--beam", 2, "--max-len-b", 25, "--cpu"]
QUICK = {"amounts": ["30%"], "random_rankings": 0, "beam": 1}


def lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


@pytest.fixture(scope="module")
def command(rankings, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    source, reference = (write_lines(folder / name, side[:12]) for name, side in zip(("en", "es"), sample, strict=True))
    files = [rankings / "model1.maxcorr.json", rankings / "model1.svcca.model2.json"]
    options = ["--amounts", "10,30%", "--random-rankings", 2]
    return [*MODEL, "--ranking", *files, "--source", source, "--reference", reference, *options]


@pytest.fixture(scope="module")
def finished(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return folder, run("fairseq-neurons-erase", *command, "--output", folder)


@pytest.mark.slow
def test_every_score_is_sacrebleus_for_the_saved_translation(finished, sample):
    folder, result = finished
    saved, references = json.loads((folder / "erasure.json").read_text()), [sample[1][:12]]
    assert (
        len(saved["points"]) == 2 * 2 + 2 * 3 + 2 * 2 + 2 * 2 + 2
    )  # the last: random directions, and principal components
    metric = sacrebleu.BLEU()
    for point in [saved["untouched"], *saved["points"]]:
        translations = lines(folder / point["translations"])
        bleu = metric.corpus_score(translations, references)
        assert (point["bleu"], point["length_ratio"]) == pytest.approx((bleu.score, bleu.ratio))
        assert point["chrf"] == pytest.approx(sacrebleu.corpus_chrf(translations, references).score)
        assert point["bleu_change"] == pytest.approx(bleu.score - saved["untouched"]["bleu"])
    assert saved["signatures"]["bleu"] == str(metric.get_signature())
    assert saved["signatures"]["bleu"] in result.stdout and "[21/21]" in result.stderr
    for band in saved["random_band"]:
        bleu = [
            point["bleu"]
            for point in saved["points"]
            if (point["end"], point["unit"], point["count"]) == ("random", "neurons", band["count"])
        ]
        assert [band["lowest"], band["mean"], band["highest"]] == pytest.approx([min(bleu), np.mean(bleu), max(bleu)])
    assert saved["random_band"][-1]["lowest"] < saved["random_band"][-1]["highest"]


@pytest.mark.slow
def test_the_table_and_figures_are_written(finished):
    folder = finished[0]
    saved = json.loads((folder / "erasure.json").read_text())
    rows = list(csv.DictReader(lines(folder / "erasure.csv")))
    expected = [point["bleu"] for point in [saved["untouched"], *saved["points"]]]
    assert [float(row["bleu"]) for row in rows] == pytest.approx(expected, abs=1e-4)
    assert (folder / "erasure.png").read_bytes().startswith(b"\x89PNG")
    assert b"/FontFile2" in (folder / "erasure.pdf").read_bytes()  # TrueType, not Type 3


@pytest.mark.slow
def test_an_interrupted_sweep_resumes_to_the_same_result(command, finished, tmp_path, capsys, monkeypatch):
    arguments, calls, translate = [str(part) for part in [*command, "--output", tmp_path]], [], Decoding.search

    def terminated_at_the_fifth(self, batch):
        calls.append(self)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGTERM)
        return translate(self, batch)

    monkeypatch.setattr(Decoding, "search", terminated_at_the_fifth)
    with pytest.raises(SystemExit, match="130"):
        main(arguments)
    assert capsys.readouterr().err.endswith("interrupted\n")
    assert not (tmp_path / "erasure.json").exists() and not list(tmp_path.rglob("*.partial"))
    untouched, *_ = sorted(tmp_path.glob(".erasure.parts/*"), key=lambda path: path.stat().st_mtime_ns)
    untouched.write_text("damaged\n")
    main(arguments)
    steps = [line for line in capsys.readouterr().err.splitlines() if line.startswith("[")]
    assert ["(reused)" in step for step in steps[:4]] == [False, True, True, True]
    assert (tmp_path / "erasure.json").read_text() == (finished[0] / "erasure.json").read_text()


def test_a_sweep_is_added_to_and_never_replaced_unasked(model, rankings, sample, tmp_path, monkeypatch):
    calls, search = [], Decoding.search
    monkeypatch.setattr(Decoding, "search", lambda self, batch: calls.append(1) or search(self, batch))

    def translations_needed(*methods, **options):
        calls.clear()
        files = [rankings / f"model1.{method}.json" for method in methods]
        erasure_sweep(model, files, sample[0][:5], sample[1][:5], tmp_path, **QUICK | options)
        return len(calls)

    assert [translations_needed("maxcorr") for _ in range(2)] == [3, 0]
    both = "maxcorr", "random"
    more = {"amounts": ["30%", 3], "metrics": "bleu,chrf,loss"}
    assert [translations_needed(*both), translations_needed(*both, **more)] == [2, 4]
    first = (tmp_path / "erasure.json").read_bytes()
    for methods, options, message in [
        (["variance"], more, "rankings that this run leaves out"),
        (both, more | {"amounts": [3]}, "amounts that this run leaves out"),
        (both, more | {"beam": 2}, "beam 1, not 2.*--overwrite"),
        (both, more | {"overwrite": True, "bleu_tokenizer": "moses"}, "no tokenizer"),
    ]:
        with pytest.raises(InputError, match=message):
            translations_needed(*methods, **options)
        assert not calls and (tmp_path / "erasure.json").read_bytes() == first
    assert translations_needed(*both, **more) == 0  # the refused commands discarded nothing
    assert translations_needed("random", beam=2, overwrite=True) == len(list(tmp_path.glob("translations/*"))) == 3


def test_mean_replacement(model, rankings, sample, tmp_path):
    ranking, source = load_ranking(rankings / "model1.variance.json"), sample[0][:20]
    sweep = erasure_sweep(model, [ranking], source, sample[1][:20], tmp_path, replacement="mean", **QUICK)
    mean = extract(model, source, tmp_path / "s.store").activations.mean(axis=0)
    expected = {}
    for name, values in {"mean": mean, "zero": None}.items():
        with intervene(model, Erase(ranking.top("30%"), mean=values)):
            expected[name] = model.translate(source, beam=1)
    assert lines(tmp_path / sweep.curve(ranking.name, "top")[0].translations) == expected["mean"] != expected["zero"]
    assert "replaced by their means" in sweep.tables()[0].note


def test_blank_and_over_long_lines_shift_nothing(spare_model, rankings, sample, tmp_path):
    files, (source, reference) = [rankings / "model1.maxcorr.json"], (side[:6] for side in sample)
    clean = erasure_sweep(spare_model, files, source, reference, tmp_path / "clean", **QUICK)
    gappy = erasure_sweep(spare_model, files, ["", *source, " "], ["", *reference], tmp_path / "gappy", **QUICK)
    assert [point.score for point in gappy.points] == [point.score for point in clean.points]
    spare_model.cfg.dataset.skip_invalid_size_inputs_valid_test = True
    texts = ["the " * 2000, "", *source], ["la " * 2000, "", *reference]
    long = erasure_sweep(spare_model, files, *texts, tmp_path / "long", **QUICK)
    assert [point.score for point in long.points] == [point.score for point in clean.points]
    assert (
        "1 of 7 lines is left out: 1 because a sentence is too long"
        in load_result(tmp_path / "long/erasure.json").findings()[-1]
    )
    for point in clean.points:
        assert lines(tmp_path / "long" / point.translations) == [
            "",
            "",
            *lines(tmp_path / "clean" / point.translations),
        ]


def test_a_rerun_leaves_one_result_and_the_users_files(model, rankings, sample, tmp_path):
    def sweep(method, **options):
        ranking = rankings / f"model1.{method}.json"
        return erasure_sweep(model, [ranking], sample[0][:3], sample[1][:3], tmp_path, **QUICK | options)

    sweep("maxcorr").save_figures(tmp_path)
    mine = [write_lines(tmp_path / name, ["mine"]) for name in ("notes.txt", "translations/mine.txt")]
    second = sweep("variance", beam=2, overwrite=True)
    expected = {*mine, *(tmp_path / name for name in ("erasure.json", "erasure.csv"))}
    expected |= {tmp_path / point.translations for point in (second.untouched, *second.points)}
    assert {path for path in tmp_path.rglob("[!.]*.*") if path.parent.name != ".erasure.parts"} == expected
    assert load_result(tmp_path / "erasure.json") == second


def test_directions_stand_beside_principal_components_and_random_ones(model, rankings, sample, tmp_path):
    source, reference = (side[:40] for side in sample)
    options = {"amounts": [5], "random_rankings": 1, "metrics": "loss"}
    sweep = erasure_sweep(model, [rankings / "model1.svcca.model2.json"], source, reference, tmp_path, **options)
    ranked = Store(rankings / "model1.store").activations  # and not the states of the scored text
    components = PCA(svd_solver="full").fit(np.array(ranked, dtype=float)).components_
    kept = sweep.points[0].total
    with intervene(model, ProjectOut(np.vstack([components[:5], components[kept:]]))):
        expected = evaluate(model, source, reference, metrics="loss")["loss"].value
    (principal,), (band,) = sweep.principal("directions at encoder"), sweep.random_band
    assert principal.score.loss == pytest.approx(expected, abs=1e-3) and band.count == 5 and band.mean < expected
    assert [row[0] for row in sweep.table()[-2:]] == ["principal components", "random directions"]
    own = load_ranking(rankings / "model1.pca.json")
    stock = PCA(3, svd_solver="full").fit(Store(rankings / "model1.store").activations)
    assert own.scores[:3] == pytest.approx(stock.explained_variance_, rel=1e-3)


def test_directions_that_were_fitted_apart_get_baselines_of_their_own(model, rankings, sample, tmp_path):
    stores = [rankings / f"model{number}.store" for number in (1, 2)]
    fewer = replace(rank(stores, methods="svcca", kept_variance=0.9)["model1.svcca.model2"], name="fewer")
    given = [rankings / "model1.svcca.model2.json", rankings / "model1.pca.json", fewer]
    options = {"amounts": ["10%"], "random_rankings": 1, "metrics": "loss"}
    sweep = erasure_sweep(model, given, sample[0][:5], sample[1][:5], tmp_path, **options)
    first, other = (sweep.curve(name, "top")[-1] for name in ("model1.svcca.model2", "fewer"))
    for point, principal in ((first, "model1.pca"), (other, "pca2")):
        beside = sweep.principal(point.pool)[-1]
        assert (beside.ranking, beside.count, sweep.band(point.pool)[0].count) == (principal, point.count, point.count)
    assert other.count < first.count and sweep.table()[-1][0] == "random directions like fewer"


def test_an_amount_is_a_share_of_the_site_however_few_neurons_are_listed(model, sample, tmp_path):
    def sweep(amounts):
        ranking = Ranking(name="mine", method="mine", neurons=np.arange(30), scores=np.zeros(30))
        options = {"amounts": amounts, "random_rankings": 1, "metrics": "loss"}
        return erasure_sweep(model, [ranking], sample[0][:3], sample[1][:3], tmp_path, **options)

    found = sweep(["10%", 30])
    assert {(point.amount, point.count, point.total) for point in found.points} == {("10%", 19, 192), ("30", 30, 192)}
    assert max(plot_erasure(found).axes[0].lines[0].get_xdata()) == 100 * 30 / 192
    assert "mine lists 30 of 192 neurons" in found.findings()[-1]
    with pytest.raises(InputError, match="20% is 38 of the 192 neurons, and mine lists only 30"):
        sweep(["20%"])


def test_a_ranking_is_not_scored_on_its_own_text_unasked(spare_model, sample, tmp_path):
    source, reference = (side[:30] for side in sample)
    (ranking,) = rank([extract(spare_model, source, tmp_path / "a.store")], methods="variance").values()
    with pytest.raises(InputError, match="a.variance was made from the source.*--skip-text-checks"):
        erasure_sweep(spare_model, [ranking], source, reference, tmp_path, **QUICK)
    spare_model.text_settings = TextSettings(skip_text_checks=True)
    sweep = erasure_sweep(spare_model, [ranking], source, reference, tmp_path, metrics="loss", **QUICK)
    assert sweep.origin.unchecked and "also made a.variance" in sweep.findings()[-1]


def test_a_sweep_under_an_edit_is_never_the_untouched_models(model, rankings, sample, tmp_path):
    def sweep(**options):
        files = [rankings / "model1.maxcorr.json"]
        return erasure_sweep(model, files, sample[0][:5], sample[1][:5], tmp_path, **QUICK | options)

    for _ in range(2):  # the second time all is reused, and the edit still counts as applied
        with intervene(model, Erase(range(170), site="encoder.0")):
            damaged = sweep()
    assert damaged.origin.edits and damaged.untouched.score.bleu < 5
    with pytest.raises(InputError, match="a difference in the edits"):
        sweep()
    assert sweep(overwrite=True).untouched.score.bleu > 15


def test_one_sweep_erases_at_several_sites_or_compares_them(transformer, sample, tmp_path):
    ranking = Ranking(name="mine", method="mine", neurons=np.arange(150), scores=np.zeros(150))
    source, reference = (side[:4] for side in sample)
    sites = ["encoder.0", "decoder.1", "encoder.0,decoder.1"]
    options = {"site": sites, "amounts": [60], "random_rankings": 1, "metrics": "loss"}
    sweep = erasure_sweep(transformer, [ranking], source, reference, tmp_path, **options)
    for group in sites:
        with intervene(transformer, [Erase(range(60), site=site) for site in group.split(",")]):
            expected = evaluate(transformer, source, reference, metrics="loss")["loss"]
        (point,) = sweep.curve(f"mine@{group}", "top")
        assert point.score.interval("loss") == expected and point.score.loss_change > 0
        assert len(sweep.band(point.pool)) == 1
    assert not (tmp_path / "translations").exists() and len(sweep.to_pandas()) == 1 + 3 * 3


def test_ctrl_c_while_a_figure_is_drawn_gets_one_line(command, tmp_path, capsys, monkeypatch, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def interrupted(*args, **kwargs):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ValueError("as matplotlib's compiled code reports it") from None

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupted)
    with pytest.raises(SystemExit, match="130"):
        main(list(map(str, [*command, "--amounts", 1, "--random-rankings", 0, "--beam", 1, "--output", tmp_path])))
    assert capsys.readouterr().err.endswith("interrupted\n") and not list(tmp_path.glob("*.partial"))


def test_a_rankings_name_stays_text(model, rankings, sample, tmp_path):
    name = r"=SUM(1) $\oops$"
    ranking = shutil.copy(rankings / "model1.maxcorr.json", tmp_path / f"{name}.json")
    sweep = erasure_sweep(model, [ranking], sample[0][:3], sample[1][:3], tmp_path, **QUICK)
    (axes,) = plot_erasure(sweep, tmp_path).axes
    assert axes.get_title() == name
    assert list(axes.lines[0].get_ydata()) == [sweep.untouched.score.bleu, sweep.curve(name, "top")[0].score.bleu]
    assert list(csv.DictReader(lines(tmp_path / "erasure.csv")))[1]["ranking"] == f"'{name}"
    assert r"=SUM(1) \$\textbackslash{}oops\$ & top" in sweep.to_latex()


def test_bad_input_gets_one_line(command, rankings, sample, tmp_path, capsys):
    def refused(*changes):
        return refusal(main, [*command, "--output", tmp_path / "out", *changes], capsys)

    wide = {"format": 1, "method": "mine", "neurons": [500, 1], "scores": [2, 1]}
    assert "has 12 lines but" in refused("--reference", write_lines(tmp_path / "short", sample[1][:11]))
    assert "empty is empty" in refused("--source", write_lines(tmp_path / "empty", []))
    assert "model2.svcca.model1.json ranks another model" in refused("--ranking", rankings / "model2.svcca.model1.json")
    assert "neuron 500 is out of range" in refused("--ranking", write_lines(tmp_path / "w.json", [json.dumps(wide)]))
    assert "cannot take 500 of the 192 neurons" in refused("--amounts", "5,500")
    assert "no tokenizer 'moses'" in refused("--bleu-tokenizer", "moses")
    assert "--seed" in refused("--seed=-1")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_sweep_of_t5_gives_what_transformers_gives(hub, tiny_t5, tmp_path):
    source, reference = ["The dog is black.", "I am tired."], ["El perro es negro.", "Estoy cansado."]
    ranking = Ranking(name="mine", method="mine", neurons=np.arange(24), scores=np.zeros(24))
    options = {"amounts": [6], "random_rankings": 0, "metrics": "loss"}
    sweep = erasure_sweep(tiny_t5, [ranking], source, reference, tmp_path, **options)
    theirs, tokenizer = hub.theirs("t5")
    prompted = [f"translate English to Spanish: {line}" for line in source]
    batch = tokenizer(prompted, text_target=reference, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    kept = torch.arange(24) >= 6
    with theirs.encoder.final_layer_norm.register_forward_hook(lambda *call: call[-1] * kept), torch.no_grad():
        expected = theirs(**batch).loss.item() / np.log(2)
    assert sweep.curve("mine", "top")[0].score.loss == pytest.approx(expected, abs=1e-3) != sweep.untouched.score.loss
