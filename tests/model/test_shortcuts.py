"""The shortcuts of a search, its batches and resuming give what stock fairseq-interactive gives.

Two translations may differ only where their scores tie within rounding: fairseq itself orders those by the batch.
"""

import numpy as np
import pytest
from support import USER_DIR, WORDS, counting, printed, run
from zoo import LINES

from fairseq_neurons import BUNDLE, Controller, Erase, Ranking, Steer, erasure_sweep, intervene, list_sites
from fairseq_neurons.interventions.controller import NeuronSetting
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.running import decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import as_text

pytestmark = pytest.mark.slow

ARCHITECTURES = [
    "bundled",
    "lstm",
    "post-norm",
    "fconv",
    "lightconv",
]
EDITS = [("erasure", "encoder"), ("erasure", "decoder.1"), ("control", "encoder")]
ROUNDING = 1e-4


@pytest.fixture(params=ARCHITECTURES)
def subject(request, zoo, model, sample):
    """The model, its flags for fairseq-interactive, and lines of several lengths."""
    if request.param != "bundled":
        return zoo.model(request.param), zoo.flags(request.param), LINES
    flags = [BUNDLE, "--path", BUNDLE / "model1.pt", "-s", "en", "-t", "es", "--tokenizer", "moses", "--max-len-b", 30]
    return model, flags, sample[0][:8]


def spanish():
    return (BUNDLE / "sample.es").read_text("utf-8").splitlines()[:8]


def erased(model, lines, site, beam, folder):
    """By a sweep that has cached the encoder on other points, and is then resumed."""
    width = list_sites(model)[site]
    ranking = Ranking(name="r", method="mine", neurons=np.arange(width), scores=np.zeros(width))
    options = {"site": site, "amounts": [width // 3], "random_rankings": 0, "beam": beam}
    references = [" ".join(map(WORDS.get, line.split())) for line in lines] if lines is LINES else spanish()
    first, resumed = (erasure_sweep(model, [ranking], lines, references, folder, **options) for _ in range(2))
    assert first == resumed
    translations = (folder / resumed.curve("r", "top")[0].translations).read_text("utf-8").splitlines()
    flags = ["--neuron-site", site, "--erase-neurons", f"0-{width // 3 - 1}"]
    return translations, Erase(range(width // 3), site=site), flags


def steered(model, lines, site, beam, folder):
    """As a control sweep does it: the same batches at one strength after another."""
    width = list_sites(model)[site]
    setting = NeuronSetting(np.arange(width // 2), np.zeros(width // 2), np.ones(width // 2))
    names = {"name": "c", "property": "p", "from_value": "a", "to_value": "b"}
    controller = Controller(**names, edit=setting, strength=2, rule=None, width=width, origin=Origin(site=site))
    controller.save(folder / "c.json")
    translator, encoded = Translator(model, as_text(lines), beam=beam), {}
    for strength in (-1, 2):
        edit = Steer(controller, words=[0], strength=strength)
        with encoding_once(model, encoded, edited=site), intervene(model, edit):
            translations = translator.translate()
    assert encoded
    return translations, edit, ["--controller", folder / "c.json", "--at-words", 0]


def tie(model, line, edit, ours, theirs, beam):
    """Whether the search could have gone either way: where the two part, or as wholes."""
    translator = Translator(model, as_text([line]))
    scores, tokens = [], []
    for text in (ours, theirs):
        with intervene(model, edit):
            followed = translator.decoding.follow(translator.batches[0], [as_sentence(model, text, "", target=True)])
        scores.append(followed.log_probabilities()[0].detach().numpy())
        tokens.append(followed.tokens[0].tolist())
    part = next(step for step, pair in enumerate(zip(*tokens, strict=False)) if pair[0] != pair[1])
    as_wholes = beam > 1 and abs(scores[0].mean() - scores[1].mean()) < ROUNDING
    return as_wholes or abs(scores[0][part] - scores[1][part]) < ROUNDING


@pytest.mark.parametrize("beam", [1, 5])
@pytest.mark.parametrize(("experiment", "site"), EDITS)
def test_every_shortcut_equals_stock_interactive(subject, experiment, site, beam, tmp_path):
    model, flags, lines = subject
    ours, edit, edit_flags = {"erasure": erased, "control": steered}[experiment](model, lines, site, beam, tmp_path)
    stock = ["fairseq-interactive", *flags, "--beam", beam, "--user-dir", USER_DIR, "--task", "neuron_translation"]
    theirs = printed(run(*stock, *edit_flags, stdin="\n".join(lines)), "D")
    for line, one, other in zip(lines, ours, theirs, strict=True):
        assert one == other or tie(model, line, edit, one, other, beam)


def test_a_worse_translation_is_no_tie(model):
    assert not tie(model, "The dog is black.", Erase([0]), "El perro es negro.", "El gato es negro.", beam=5)


@pytest.mark.parametrize("beam", [1, 3])
def test_hypotheses_that_share_their_source_score_as_fairseqs_do(transformer, sample, beam):
    """Sentences end at different steps, so rows are dropped as the search goes on."""
    translator = Translator(transformer, as_text(sample[0][:8]), beam=beam)
    (batch,) = translator.batches
    stock = transformer.generate([transformer.encode(sentence.line) for sentence in batch.sentences], beam=beam)
    for ours, theirs in zip(translator.decoding._hypotheses(batch), stock, strict=True):
        assert [each["tokens"].tolist() for each in ours] == [each["tokens"].tolist() for each in theirs]
        np.testing.assert_allclose(
            *([float(each["score"]) for each in found] for found in (ours, theirs)), atol=ROUNDING
        )


def test_a_wide_beam_is_searched_a_few_sentences_at_a_time(transformer, sample, monkeypatch):
    whole = Translator(transformer, as_text(sample[0][:5]), beam=4).translate()
    monkeypatch.setattr(decoding, "_MOST_HYPOTHESES", 8)
    searches = counting(monkeypatch, transformer.task, "inference_step")
    assert Translator(transformer, as_text(sample[0][:5]), beam=4).translate() == whole
    assert [len(batch["id"]) for _, _, batch in searches] == [2, 2, 1]


@pytest.mark.parametrize(
    "settings", [{"beam": 1}, {"beam": 4, "unkpen": 3, "min_len": 9, "lenpen": 0.5}, {"no_repeat_ngram_size": 1}]
)
def test_the_search_finds_what_stock_fairseq_finds(settings, model, sample):
    lines, settings = sample[0][100:115], {"beam": 3, "max_len_b": 11, **settings}
    assert Translator(model, as_text(lines), **settings).translate() == model.translate(lines, **settings)


def test_a_length_limit_does_not_depend_on_the_batch(model, sample):
    lines, settings = ["Go away now.", *sample[0][:4]], {"beam": 2, "max_len_a": 0.5, "max_len_b": 1}
    alone = [model.translate(line, **settings) for line in lines]
    assert Translator(model, as_text(lines), **settings).translate() == alone != model.translate(lines, **settings)
