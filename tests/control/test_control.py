import csv
import json
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy.stats import norm
from support import ROOT, USER_DIR, printed, refusal, run, write_lines

from fairseq_neurons import (
    BUNDLE,
    TRANSFORMER,
    ControlSweep,
    InputError,
    Property,
    Ranking,
    SetNeurons,
    Steer,
    control_sweep,
    extract,
    intervene,
    load_controller,
    steer_and_check,
    write_report,
)
from fairseq_neurons.cli.control import main
from fairseq_neurons.control.fitting.network import ReachingNetwork
from fairseq_neurons.control.judging.aligning import Aligner
from fairseq_neurons.control.texts import ControlTexts
from fairseq_neurons.interventions.steering import SiteChange
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.settings import TextSettings
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import reading
from fairseq_neurons.runtime.origin import Origin

pytestmark = pytest.mark.slow

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--max-len-b", 25, "--cpu"]
QUICK = {"neurons": [5], "betas": [8], "strengths": [1], "trials": 20, "updates": 10, "beam": 1}
QUICK |= {"site": "encoder"}


@pytest.mark.parametrize(
    "name,word,source,before,after",
    [
        ("past", 2, "My sister lives in Paris.", "vive", "viv(ió|ía)"),
        ("present", 1, "She bought a new car.", "compró", "compra"),
        ("plural", 3, "I see the dog.", "perro", "perros"),
        ("singular", 3, "I read the books.", "libros", "libro"),
        ("feminine", 1, "My friend is here.", "amigo", "amiga"),
        ("masculine", 1, "The nurse is here.", "enfermera", "enfermero"),
    ],
)
def test_the_shipped_controllers_steer(name, word, source, before, after, model):
    assert re.search(before, model.translate(source))
    with intervene(model, Steer(BUNDLE / f"to-{name}.json", words=[word])):
        assert re.search(rf"\b{after}\b", model.translate(source))
    with intervene(model, Steer(BUNDLE / f"to-{name}.json", words=[word], strength=0)):
        assert re.search(before, model.translate(source))


@pytest.mark.parametrize(
    "name,word,source,after",
    [
        ("past", 2, "My sister lives in Paris.", "Mi hermana vivía en París."),
        ("present", 1, "Tom wrote a letter.", "Tom escribe una carta."),
        ("plural", 1, "The cat is black.", "Los gatos son negros."),
        ("singular", 1, "The cats are black.", "El gato es negro."),
        ("feminine", 4, "I need a good engineer.", "Necesito una buena ingeniera."),
        ("masculine", 3, "She is a nurse.", "Él es enfermero."),
    ],
)
def test_the_transformers_controllers_change_the_word_and_those_that_agree(name, word, source, after, transformer):
    assert transformer.translate(source) != after
    with intervene(transformer, Steer(TRANSFORMER / f"to-{name}.json", words=[word])):
        assert transformer.translate(source) == after


def test_the_stock_commands_steer_as_python_does_alone(model, tmp_path):
    lines = ["My sister lives in Paris.", "Go!", "The children eat bread and drink milk every day."]
    flags = [*MODEL, "-s", "en", "-t", "es", "--user-dir", USER_DIR, "--task", "neuron_translation"]
    flags += ["--controller", BUNDLE / "to-past.json", "--batch-size", 3]
    for words, more in ((None, []), ([2], ["--at-words", 2])):
        with intervene(model, Steer(load_controller(BUNDLE / "to-past.json"), words=words)):
            expected = [model.translate(line) for line in lines]
        result = run("fairseq-interactive", *flags, *more, "--buffer-size", 3, stdin="\n".join(lines))
        assert printed(result, "D") == expected != model.translate(lines)
    for side in ("en", "es"):
        write_lines(tmp_path / f"test.en-es.{side}", map(model.tokenize, lines))
        (tmp_path / f"dict.{side}.txt").symlink_to(BUNDLE / f"dict.{side}.txt")
    generated = run("fairseq-generate", tmp_path, *flags[1:], "--at-words", 2, "--dataset-impl", "raw")
    assert printed(generated, "D") == expected


def test_one_sentence_over_a_range_of_strengths(model, capsys):
    flags = ["--controller", BUNDLE / "to-past.json", "--sentence", "My sister lives in Paris.", "--strengths", "0,1"]
    main(list(map(str, [*MODEL, *flags])))
    said = capsys.readouterr()
    untouched, none, full = (line.split(maxsplit=1)[1] for line in said.out.splitlines()[1:])
    assert untouched == none == model.translate("My sister lives in Paris.") != full
    assert "the controller picks lives (2)" in said.err
    main(list(map(str, [*MODEL, *flags[:3], "She bought a car.", "--strengths", 1])))
    said = capsys.readouterr()
    assert "warning: the controller picks no word of this sentence as present" in said.err
    assert len(said.out.splitlines()) == 2  # the header and the untouched translation


def test_checking_keeps_the_weakest_clean_edit_or_else_the_untouched_translation(model, spanish, tmp_path, capsys):
    lines = ["My sister lives in Paris.", "", "She bought a car."]
    flags = [*MODEL, "--controller", BUNDLE / "to-past.json", "--check", "--input", write_lines(tmp_path / "in", lines)]
    main(list(map(str, [*flags, "--strengths", "1.2,0.01,1"])))
    steered, blank, past = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    with intervene(model, Steer(BUNDLE / "to-past.json", strength=1)):
        assert steered == [model.translate(lines[0]), "steered at strength 1, on lives (2)"]
    assert blank[0] == "" and past == [model.translate(lines[2]), "untouched: no word of the translation is present"]
    for options, reason in [
        ({"strengths": [0.01]}, "does not have the wanted form"),
        ({"strengths": [30]}, "no strength succeeds"),
        ({"words": [4]}, "the named word is not present"),
        ({"words": [9]}, "no such word"),
    ]:
        (checked,) = steer_and_check(model, BUNDLE / "to-past.json", lines[:1], **options)
        assert checked.translation == model.translate(lines[0]) and checked.strength is None and reason in checked.note
    assert steer_and_check(model, BUNDLE / "to-past.json", lines[:1], words=[2])[0].translation == steered[0]
    with pytest.raises(InputError, match="only a built-in property"):
        steer_and_check(model, replace(load_controller(BUNDLE / "to-past.json"), property="formality"), lines)


def test_a_shift_that_reaches_is_its_formula_in_any_batch(transformer):
    controller = load_controller(ROOT / "tests/released/format-2/reaching.json")
    shift, reach = controller.edit, controller.edit.reach
    lines = ["The crocodile sleeps in the garden.", "I see a very big and hungry old dog in the street."]

    def encoded(edits, size):
        batch = ParallelText(transformer, lines[:size]).batches()[0]
        with intervene(transformer, edits), reading(transformer.models, batch.rows):
            states = transformer.models[0].encoder(**batch.sample["net_input"])["encoder_out"][0]
        row = batch.lines.index(0)
        return batch.sentences[row], states[-len(batch.sentences[row].pieces) - 1 :, row].detach().double().numpy()

    def gelu(x):
        return x * norm.cdf(x)

    sentence, states = encoded([], 1)
    expected = states.copy()
    for word in (1, 5):
        last, span = sentence.pooled("last")[word][0], list(sentence.spans[word])
        expected[span] += 0.5 * (gelu(states[span] @ shift.down + shift.threshold) @ shift.up + shift.direction)
        distances = reach.distances[np.clip(np.arange(len(states)) - last, -4, 4) + 4]
        expected += 0.5 * gelu(states @ reach.down + states[last] @ reach.across + distances) @ reach.up
    assert len(sentence.spans[1]) > 1 and np.abs(expected - states).max(axis=1).min() > 0.01
    for size in (1, 2):
        assert encoded(Steer(controller, words=[1, 5], strength=0.5), size)[1] == pytest.approx(expected, abs=1e-3)


def test_the_saved_shift_is_the_network_that_was_trained():
    torch.manual_seed(1)
    states = 3 * torch.randn(2, 11, 8) + 2
    network = ReachingNetwork(states.flatten(0, 1).numpy(), rank=4).eval().requires_grad_(False)
    for weights in network.parameters():
        weights.normal_(std=0.3)
    saved, anchors = SiteChange.of(network.as_shift(), 1), torch.tensor([0, 7])
    assert torch.allclose(saved.change(states[0]), network.change.change(states[0]), atol=0.02)
    assert torch.allclose(saved.reach(states, anchors), network.change.reach(states, anchors), atol=0.02)


def test_the_aligner_finds_planted_links(transformer):
    nouns = {"dog": "perro", "car": "coche", "book": "libro", "cat": "gato", "hat": "sombrero", "horse": "caballo"}
    colours = {"black": "negro", "white": "blanco", "red": "rojo", "new": "nuevo"}
    verbs = {"have": "Tengo", "want": "Quiero", "need": "Necesito"}
    lines = [
        (f"I {v} a {c} {n}.", f"{verbs[v]} un {nouns[n]} {colours[c]}.") for v in verbs for c in colours for n in nouns
    ]
    sources = [as_sentence(transformer, source, "") for source, _ in lines]
    targets = [as_sentence(transformer, target, "", target=True) for _, target in lines]
    decoding, texts = Decoding(transformer), ControlTexts([])
    aligner = Aligner(decoding, texts, list(zip(sources, targets, strict=True)))
    found = aligner.untouched(0, dict(enumerate(sources)), dict(enumerate(targets)))
    right = np.array(found)[:, :, 0] == [1, 2, 4, 3]  # the diagonal gets neither the noun nor the adjective
    assert right.mean() > 0.8 and right[:, 2:].mean() > 0.7 and aligner.doubt(found) is None


@pytest.fixture(scope="module")
def finished(spanish, tmp_path_factory):
    folder = tmp_path_factory.mktemp("control")
    flags = ["--property", "tense", "--input", BUNDLE / "sample.en", "--reference", BUNDLE / "sample.es", "--beam", 1]
    flags += [
        "--neuron-site",
        "encoder",
        "--corpus",
        BUNDLE / "sample.en",
        BUNDLE / "sample.es",
        "--neurons",
        "1,5",
        "--betas",
        "1,8",
    ]
    flags += [
        "--strengths",
        "0.3,1,4",
        "--updates",
        100,
        "--method",
        "neurons,mean-difference,learned",
        "--trials",
        50,
        "--budget",
        0.3,
        "--output",
        folder,
    ]
    return folder, run("fairseq-neurons-control", *MODEL, *flags)


def test_the_sweep_chooses_on_dev_and_learning_beats_random_neurons(finished):
    folder, result = finished
    rows = list(csv.DictReader((folder / "control.csv").read_text("utf-8").splitlines()))
    assert "warning" not in result.stderr and "tense: present → past" in result.stdout
    assert not (folder / ".control.parts").exists() and (folder / "control.pdf").exists()
    for value in ("past", "present"):
        own = [row for row in rows if row["to_value"] == value]
        chosen = {row["method"]: row for row in own if (row["split"], row["chosen"]) == ("test", "True")}
        assert chosen["untouched"]["from"] == chosen["untouched"]["trials"] == "50"
        assert float(chosen["learned"]["faithful_low"]) > float(chosen["random"]["faithful"])
        assert float(chosen["rewritten"]["clean_low"]) > float(chosen["random"]["clean_high"])
        assert float(chosen["learned"]["faithful_low"]) > float(chosen["random-vector"]["faithful"])
        assert float(chosen["mean-difference"]["success"]) > float(chosen["random-vector"]["success"])
        assert [row["split"] for row in own if row["method"] == "learned"].count("test") == 1
        assert chosen["picked"]["strength"] == chosen["learned"]["strength"]
        dev = [x for x in own if (x["split"], x["method"]) == ("dev", "learned") and float(x["collateral"]) <= 0.3]
        best = max(dev, key=lambda row: float(row["clean"]))["strength"]
        assert (
            float(chosen["learned"]["strength"]) == float(best) == load_controller(folder / f"to-{value}.json").strength
        )


def test_a_saved_controller_gives_the_sweeps_own_translations(finished, model, tmp_path):
    rows = list(csv.DictReader((finished[0] / "control-trials.csv").read_text("utf-8-sig").splitlines()))
    assert Counter(row["method"] for row in rows)["learned"] == 100
    for method in ("learned", "picked", "rewritten"):
        for row in [row for row in rows if row["method"] == method][::12]:
            words = [int(row["word"])] if method == "learned" else None
            edits = [] if method == "rewritten" else [Steer(finished[0] / f"to-{row['to_value']}.json", words=words)]
            with intervene(model, edits):
                assert model.translate(row["source"], beam=1) == row["after"]
    write_report(finished[0], tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").count('<dl class="example">') == 12


def test_the_papers_edit_is_setting_neurons_and_work_is_not_repeated(spare_model, spanish, sample, monkeypatch):
    model, tagged, encoded = spare_model, [], []
    tag, lstm = Tagger.tag, model.models[0].encoder.lstm
    monkeypatch.setattr(Tagger, "tag", lambda self, x, **kw: tag(self, (tagged.append(y) or y for y in x), **kw))
    lstm.register_forward_hook(lambda *_: encoded.append(1))
    aligned = {"values": "Sing,Plur", "one_way": True, "corpus": sample, "methods": "neurons", "budget": 1}
    plural = Property.of_tokens("plural", lambda x: x.features.get("Number") if x.pos == "NOUN" else None)
    control_sweep(model, plural, sample[0][:300], **QUICK, **aligned)
    once, tagged[:], encoded[:] = len(encoded), [], []
    sweep = control_sweep(model, plural, sample[0][:300], **QUICK | {"betas": [2, 4, 8]}, **aligned)
    assert len(encoded) == once and len(tagged) == len(set(tagged))
    (direction,), controller = sweep.directions, sweep.controllers["to-Plur"]
    edit, beta = controller.edit, controller.strength
    alphas = dict(zip(direction.neurons, edit.means + beta * edit.differences, strict=True))
    for example in direction.examples:
        with intervene(model, SetNeurons(alphas, words=[example["word"]])):
            assert model.translate(example["source"], beam=1) == example["after"]["neurons"]["translation"]


def test_a_property_of_whole_sentences_needs_no_tagger(model, sample, monkeypatch):
    monkeypatch.delattr(Tagger, "__init__")
    article = Property.of_patterns("article", {"el": r"\bel\b", "la": r"\bla\b"})
    sweep = control_sweep(
        model, article, sample[0][:500], **QUICK | {"updates": 40, "methods": "learned", "one_way": True}
    )
    learned = sweep.directions[0].chosen()["learned"].rates
    assert learned.success.value > 0.2 and learned.faithful is None and sweep.controllers["to-la"].rule is None


def test_bad_input_gets_one_line(model, spanish, sample, tmp_path, capsys):
    text = ["--input", write_lines(tmp_path / "few", sample[0][:12]), "--output", tmp_path / "out"]
    damaged = json.loads((BUNDLE / "to-past.json").read_text()) | {"width": 5}
    sentence = ["--sentence", "I eat.", "--controller"]
    for flags, expected in [
        (["--property", "tense", "--values", "past,pluperfect", *text], "tense has no value 'pluperfect'"),
        (["--property", "tens", *text], "did you mean tense?"),
        (["--property", "x", "--pattern", "a=(", "--pattern", "b=c", *text], "regular expression"),
        ([*sentence, BUNDLE / "to-past.json", "--path", BUNDLE / "model2.pt"], "another model"),
        ([*sentence, write_lines(tmp_path / "to.json", [json.dumps(damaged)])], "to.json: a field is damaged"),
        ([*sentence, BUNDLE / "to-past.json", "--at-words", 2], "has 2 words"),
    ]:
        assert expected in refusal(main, [*MODEL, *flags], capsys)
    with pytest.raises(InputError, match="of .*few gives . test trials whose tense is past, and 10 are needed"):
        control_sweep(model, "tense", *text[1::2], beam=1)
    assert (tmp_path / "out/.control.parts").is_dir() and not any(tmp_path.glob("out/[!.]*"))  # kept for the next try


ARTICLE = Property.of_patterns("article", {"el": r"\bel\b", "la": r"\bla\b"})
BY_NEURONS = QUICK | {"methods": "neurons", "neurons": [2], "trials": 10, "budget": 1}


def test_a_direction_needs_trials_only_of_the_value_that_it_starts_from(model, sample, caplog):
    rare = Property.of_patterns("article", {"el": r"\bel\b", "aquel": r"\baquel\b"})
    with pytest.raises(InputError, match="model's translation of .* whose article is aquel.*--examples"):
        control_sweep(model, rare, sample[0][:40], values="aquel,el", **BY_NEURONS)
    with pytest.raises(InputError, match="the model seldom writes aquel"):
        control_sweep(model, rare, sample[0][:300], values="el,aquel", **BY_NEURONS)
    assert "aquel is not steered to el" in caplog.text


def test_a_ranking_chooses_the_neurons_and_a_second_property_deletes_no_controller(model, sample, tmp_path):
    ranking = Ranking(name="mine", method="patching", neurons=np.array([7, 3, 9]), scores=np.array([3.0, 2, 1]))
    references = {"reference": [sample[1][:500], sample[1][:500]], "language": "spa_Latn"}
    sweep = control_sweep(model, ARTICLE, sample[0][:500], tmp_path, ranking=ranking, **BY_NEURONS, **references)
    assert sweep.settings["references"] == 2 and 10 < sweep.directions[0].test[0].bleu.value < 90
    assert sweep.controllers["to-la"].edit.neurons.tolist() == [7, 3] and sweep.settings["ranking"] == "mine"
    again = ControlSweep.read(tmp_path / "control.json")
    assert again.directions == sweep.directions and again.controllers.keys() == {"to-el", "to-la"}
    sweep.save_figures(tmp_path)
    (tmp_path / "to-keep.json").touch()
    first = {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    decomposed = unicodedata.normalize("NFD", "está")
    verb = Property.of_patterns("verb", {"es": r"\b(es|el)\b", decomposed: rf"\b({decomposed}|la)\b"})
    second = partial(control_sweep, model, verb, sample[0][:500], tmp_path, values=[decomposed, "es"], **BY_NEURONS)
    with pytest.raises(InputError, match="control.json.*--overwrite"):
        second()
    assert first == {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    with intervene(model, SetNeurons({0: 0.0})):
        edited = second(overwrite=True)
    assert all((tmp_path / name).read_bytes() == first[name] for name in ("to-el.json", "to-la.json"))
    names = {"control.json", "control.csv", "control-trials.csv", "to-es.json", "to-está.json", "to-keep.json"}
    assert {path.name for path in tmp_path.glob("[!.]*")} == names | {"to-el.json", "to-la.json"}
    assert len(edited.origin.edits) == 1 and not sweep.origin.edits
    assert load_controller(tmp_path / "to-es.json").origin.edits == edited.origin.edits


def test_a_controller_over_its_budget_is_marked_wherever_it_is_used(model, sample, tmp_path, caplog):
    sweep = control_sweep(
        model, ARTICLE, sample[0][:500], tmp_path, one_way=True, **BY_NEURONS | {"budget": 0, "betas": [64]}
    )
    assert list(sweep.controllers) == ["to-la"]
    mark = "is over its budget: it changed"
    assert mark in sweep.findings()[0] and mark in ControlSweep.read(tmp_path / "control.json").tables()[0].note
    controller = load_controller(tmp_path / "to-la.json")
    assert mark in controller.findings()[0] and mark in controller.to_latex()
    for number in range(2):
        with intervene(model, Steer(controller)):
            assert mark in extract(model, ["Go."], tmp_path / f"{number}.store").origin.edits[0]
    assert caplog.text.count(f"to-la.json {mark}") == 1
    assert not any(load_controller(path).cautions for path in BUNDLE.parent.glob("*/to-*.json"))


def test_the_papers_choice_is_the_most_successes_on_dev_at_any_cost(model, sample):
    sweep = control_sweep(
        model,
        ARTICLE,
        sample[0][:500],
        **BY_NEURONS | {"one_way": True, "choose_by": "success", "budget": 0, "betas": [0, 16]},
    )
    for direction in sweep.directions:
        best = max(direction.dev, key=lambda each: each.rates.success.value)
        assert best.chosen and direction.chosen()["neurons"].strength == best.strength == 16


def test_bad_alignments_are_refused_or_else_marked(model, spanish, sample, tmp_path, monkeypatch):
    lines = sample[0][:800]  # such links label few plurals
    backwards = []
    for source, target in zip(lines, model.translate(lines, beam=1), strict=True):
        last = len(source.split()) - 1
        backwards.append(" ".join(f"{max(last - word, 0)}-{word}" for word in range(len(target.split()))))
    options = BY_NEURONS | {"one_way": True, "alignments": [write_lines(tmp_path / "links", backwards)]}
    with pytest.raises(InputError, match=r"alignments \(files\) are unreliable.*--skip-text-checks"):
        control_sweep(model, "number", lines, **options)
    monkeypatch.setattr(model, "text_settings", TextSettings(skip_text_checks=True), raising=False)
    control_sweep(model, "number", lines, tmp_path, **options)
    assert "made on unreliable alignments" in load_controller(tmp_path / "to-plural.json").cautions[0]


def test_what_cannot_be_honoured_is_refused_before_any_work(model, sample):
    ranking = Ranking(name="mine", method="x", neurons=np.array([7, 3]), scores=np.array([2.0, 1]))
    for options, message in [
        ({"ranking": ranking, "neurons": [3]}, "lists only 2 neurons"),
        ({"ranking": ranking, "methods": "learned"}, "add that method"),
        ({"ranking": replace(ranking, origin=Origin(model="other"))}, "another model"),
        ({"ranking": replace(ranking, origin=Origin(site="encoder.0")), "site": "encoder"}, "the site 'encoder.0'"),
        ({"ranking": ROOT / "tests/released/format-1/model1.svcca.model2.json"}, "not rank the neurons of one site"),
        ({"aligner": "giza"}, "--aligner cannot be 'giza'"),
        ({"aligner": "attention", "corpus": (["Go."], ["Ve."])}, "makes no use of --corpus"),
        ({"corpus": (sample[1][:40], sample[0][:40])}, "the corpus"),
        ({"corpus": (sample[0][:200], sample[1][1:201])}, "the corpus"),
        ({"controllers": [BUNDLE / "to-past.json"]}, "add that, or leave it out"),
    ]:
        with pytest.raises(InputError, match=message):
            control_sweep(model, ARTICLE, ["Go."], **BY_NEURONS | options)
    by_line = SetNeurons({0: 0.0}, lines=[0])
    with pytest.raises(InputError, match="outside any edit that has `lines`"), intervene(model, by_line):
        control_sweep(model, ARTICLE, ["Go."], **BY_NEURONS)


def _without_newer_fields(fields):
    """Those that an older file leaves empty."""
    if isinstance(fields, list):
        return list(map(_without_newer_fields, fields))
    if not isinstance(fields, dict):
        return fields
    empty = [("clean", None), ("lost", None), ("disagreeing", None), ("trials", []), ("cautions", []), ("sites", [])]
    return {name: _without_newer_fields(value) for name, value in fields.items() if (name, value) not in empty}


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_sweep_opens_whole(version):
    path = ROOT / f"tests/released/format-{version}/control.json"
    saved = json.loads(path.read_text("utf-8"))
    sweep = ControlSweep.read(path)
    assert _without_newer_fields(sweep.to_fields()["control"]) == saved["control"]
    assert sweep.settings == saved["settings"]
    assert sweep.origin.checkpoint == "model1.pt" and r"el $\rightarrow$ la" in sweep.to_latex()
    assert "Random neurons succeed in" in sweep.findings()[0]
