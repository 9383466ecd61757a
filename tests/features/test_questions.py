"""Every question that takes a site, asked of `encoder.features`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from autoencoders import with_drawn_features
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB
from support import USER_DIR, printed, run

import fairseq_neurons as fn
from fairseq_neurons import TRANSFORMER, InputError
from fairseq_neurons.model.architectures import features_of
from fairseq_neurons.plugin.tasks.edit_flags import EditFlags, edits_from_flags

pytestmark = pytest.mark.slow

SITE = "encoder.features"
SENTENCE = "The dog sleeps."


@dataclass
class Asked:
    model: object
    store: fn.Store
    partner: fn.Store
    ranking: fn.Ranking
    text: list
    reference: list
    folder: Path


@pytest.fixture(scope="module")
def asked(trained, model, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("asked")
    flags = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes", "beam": 1}
    own = fn.load_model(TRANSFORMER, TRANSFORMER / "model1.pt", cpu=True, max_len_b=20, features=[trained], **flags)
    text = sample[0][700:1000]
    store = fn.extract(own, text, folder / "a.store", site=SITE)
    partner = fn.extract(with_drawn_features(model, "encoder"), text, folder / "b.store", site=SITE)
    ranking = fn.rank([store, partner], folder, methods="maxcorr")["a.maxcorr"]
    return Asked(own, store, partner, ranking, *sample, folder)


def extract(asked, folder):
    lines = ["The windowsill is wet.", "", SENTENCE]
    stores = fn.extract_sites(asked.model, lines, folder / "a.store", "encoder,*.features", pool="mean")
    assert [store.sparse for store in stores.values()] == [False, True]
    expected = np.vstack(
        [each.values for each in fn.read_states(asked.model, lines, site=SITE, per="word", pool="mean")]
    )
    np.testing.assert_allclose(stores[SITE].activations[:], expected, atol=1e-4)


def convert(asked, folder):
    fn.export_neurox([asked.store], folder / "a.hdf5")
    (back,) = fn.import_neurox(folder / "a.hdf5", folder / "back.store")
    np.testing.assert_array_equal(back.activations[:], asked.store.activations[:])


def rank(asked, folder):
    best = asked.ranking.neurons[0], asked.ranking.partners["b"].neurons[0]
    correlation = np.corrcoef(asked.store.neuron(best[0]), asked.partner.neuron(best[1]))[0, 1]
    assert asked.ranking.scores[0] == pytest.approx(abs(correlation)) and abs(correlation) > 2 * asked.ranking.chance


def similarity(asked, folder):
    assert 0 < fn.similarity([asked.store, asked.partner], methods="cka").scores["cka"][0, 1] < 1


def probe(asked, folder):
    (labels,) = fn.label_words(asked.store, "last-word")
    best = fn.probe(asked.store, labels, methods="gaussian,linear,means", split="none")["a.probe.last-word"]
    assert f"feature {best.neurons[0]} alone" in best.findings()[0]
    values, is_last = asked.store.activations[:, best.neurons[:1]], labels.codes == labels.positive
    assert best.scores[0] == pytest.approx(f1_score(is_last, GaussianNB().fit(values, is_last).predict(values)))


def explain(asked, folder):
    (entry,) = fn.explain(asked.store, asked.ranking, folder, top=1).entries
    assert entry.fires == (asked.store.neuron(entry.neuron) > 0).mean()
    assert f"feature {entry.neuron}" in fn.heatmap(asked.store, entry.neuron).svg()


def concept(asked, folder):
    (labels,) = fn.label_words(asked.store, "last-word")
    with fn.intervene(asked.model, fn.EraseConcept(fn.fit_eraser(asked.store, labels))):
        rows = fn.extract(asked.model, asked.text[700:1000], folder / "a.store", site=SITE).activations[:]
    np.testing.assert_allclose(rows[labels.codes == 0].mean(axis=0), rows[labels.codes == 1].mean(axis=0), atol=0.01)


def erase(asked, folder):
    options = {"amounts": ["100%"], "random_rankings": 0, "metrics": "loss"}
    sweep = fn.erasure_sweep(asked.model, [asked.ranking], asked.text[:8], asked.reference[:8], folder, **options)
    untouched, *erased = sweep.to_pandas()["loss"]
    assert erased and min(erased) > untouched + 1


def patch(asked, folder):
    pairs = [line.split("\t") for line in (TRANSFORMER / "gender.tsv").read_text("utf-8").splitlines()[:6]]
    result = fn.patch_activations(asked.model, pairs, folder, sites=SITE, ranking_site=SITE, confirm=2)
    assert 0.2 < result.sites[0].effect < 1.2
    assert fn.load_ranking(folder / f"patching.{SITE}.json").origin.features == asked.store.origin.features


def steer(asked, folder):
    article = fn.Property.of_patterns("article", {"el": r"\bel\b", "la": r"\bla\b"})
    options = {"neurons": [1], "betas": [8], "strengths": [1], "trials": 10, "updates": 2, "budget": 1}
    controller = fn.control_sweep(asked.model, article, asked.text[:500], site=SITE, **options).controllers["to-la"]
    with fn.intervene(asked.model, fn.Steer(controller, words=[0])):
        (steered,) = fn.read_states(asked.model, [SENTENCE], site=SITE)
    (untouched,) = fn.read_states(asked.model, [SENTENCE], site=SITE)
    assert controller.width == 256 and (steered.values != untouched.values).any(axis=1).nonzero()[0].tolist() == [0]


def relevance(asked, folder):
    def traced(edit):
        with fn.intervene(asked.model, edit):
            fn.trace_relevance(asked.model, [SENTENCE], method="lrp", target=["El perro duerme."])
            return fn.score_translations(asked.model, [SENTENCE], ["El perro duerme."])[0].total

    direction = features_of(asked.model.models[0])["encoder"].decoder[3]
    assert traced(fn.AddToNeurons({3: 9}, site=SITE)) == pytest.approx(traced(fn.AddToNeurons(9 * direction)), abs=1e-3)


def report(asked, folder):
    fn.write_report([asked.folder / "a.maxcorr.json", asked.store.path], folder / "report.html")
    assert f'data-neuron="{asked.ranking.neurons[0]}"' in (folder / "report.html").read_text("utf-8")


QUESTIONS = [extract, convert, rank, similarity, probe, explain, concept, erase, patch, steer, relevance, report]


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.__name__)
def test_a_question_works_on_features(question, asked, tmp_path):
    question(asked, tmp_path)


def test_a_stock_command_edits_features(asked, trained, transformer_flags):
    flags = ["--user-dir", USER_DIR, "--task", "neuron_translation", "-s", "en", "-t", "es", "--beam", 1]
    flags += ["--max-len-b", 20, "--features", trained, "--erase-ranking", asked.folder / "a.maxcorr.json"]
    result = run("fairseq-interactive", *transformer_flags, *flags, "--erase-top", "80%", stdin=f"{SENTENCE}\n")
    with fn.intervene(asked.model, fn.Erase(asked.ranking.top("80%"))):
        erased = asked.model.translate(SENTENCE, beam=1)
    assert printed(result, "D") == [erased] != [asked.model.translate(SENTENCE, beam=1)]
    with pytest.raises(InputError, match=r"add --neuron-site SITE\.features"):
        edits_from_flags(EditFlags(features=str(trained), erase_neurons="3"))


def test_a_ranking_of_other_features_is_refused(asked, transformer, tmp_path):
    other = with_drawn_features(transformer, "encoder", width=256)
    with (
        pytest.raises(InputError, match="ranks other features of this site"),
        fn.intervene(other, fn.Erase(asked.ranking.top(1))),
    ):
        pass
    with pytest.raises(InputError, match="differ in their features"):
        fn.explain(fn.extract(other, [SENTENCE], tmp_path / "a.store", site=SITE), asked.ranking)
