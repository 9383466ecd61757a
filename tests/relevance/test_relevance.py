import csv
import functools
import json

import numpy as np
import pytest
import torch
from recursion import Recursion
from support import SENTENCES, refusal, run, write_lines
from zoo import LINES

from fairseq_neurons import (
    BUNDLE,
    Erase,
    InputError,
    ScaleNeurons,
    SetNeurons,
    erasure_sweep,
    extract,
    intervene,
    load_model,
    load_relevance,
    trace_relevance,
    write_report,
)
from fairseq_neurons.cli.relevance import main

pytestmark = pytest.mark.slow
MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--cpu", "--max-len-b", 30]
UNROLLED = ["lstm", "post-norm", "pre-norm"]
by_lrp = functools.partial(trace_relevance, method="lrp")


def stock_logits(model, source, target):
    tokens, wanted = model.encode(source)[None], model.tgt_dict.encode_line(model.apply_bpe(model.tokenize(target)))
    with torch.no_grad():
        logits = model.models[0](tokens, torch.tensor([tokens.shape[1]]), wanted.roll(1)[None].long())[0][0]
    return logits.gather(1, wanted.long()[:, None])[:-1, 0].numpy()


def membership(model, line):
    counts = [len(model.apply_bpe(model.tokenize(word)).split()) for word in line.split()]
    return np.repeat(np.eye(len(counts)), counts, axis=0)


def unscaled(shares):
    return np.hstack([shares.source, shares.target]) * shares.scale[:, None]


@pytest.mark.parametrize("kind", [*UNROLLED, "charcnn"])
def test_the_values_explained_are_stock_fairseqs_logits(kind, zoo, model):
    model, pair = (model, (SENTENCES[2], "A mi hermana no le gusta.")) if kind == "charcnn" else (zoo.model(kind), None)
    source, target = pair or (LINES[0], "el grande ave ve")
    (trace,) = by_lrp(model, [source], target=[target]).traces
    expected = stock_logits(model, source, target) @ membership(model, target)
    np.testing.assert_allclose(trace.output.value, expected, atol=2e-4)


@pytest.mark.parametrize("kind", UNROLLED)
@pytest.mark.parametrize("gates,biases,epsilon", [("signal", "absorb", 1e-20), ("half", "conserve", 0.01)])
def test_it_equals_the_recursion_neuron_by_neuron(kind, gates, biases, epsilon, zoo):
    model, source, target = zoo.model(kind), "red cat", "el gato"
    rules = {"gate_rule": gates, "bias_rule": biases, "epsilon": epsilon}
    (trace,) = by_lrp(model, [source], target=[target], states="all", neuron=3, **rules).traces
    wanted = model.tgt_dict.encode_line(model.apply_bpe(target)).tolist()
    net = Recursion(model.models[0], model.encode(source).tolist(), wanted, gates, biases, epsilon)
    words = membership(model, source), membership(model, target)
    vectors = {**net.states, "encoder:3": [[state[3]] for state in net.states["encoder"]], "output": net.logits}
    assert {*trace.states, "output"} == {*vectors}
    for name, shares in {**trace.states, "output": trace.output}.items():
        rows = words[name in ("output", "context", "decoder")]
        to_source, to_target = (np.array(side) for side in zip(*map(net.relevance, vectors[name][:-1]), strict=True))
        expected = rows.T @ np.hstack([to_source[:, :-1] @ words[0], to_target[:, 1:] @ words[1]])
        np.testing.assert_allclose(unscaled(shares), expected, atol=2e-3 * np.abs(expected).max(), err_msg=name)


@pytest.mark.parametrize("kind", [*UNROLLED, "tagged"])
@pytest.mark.parametrize("gates", ["signal", "half"])
def test_dings_rule_conserves_relevance_and_the_other_does_not(kind, gates, zoo):
    def errors(rule):
        options = {"target": ["gato", "rojo ave"], "states": "all", "gate_rule": gates, "bias_rule": rule}
        traces = by_lrp(zoo.model(kind), LINES[1:3], **options).traces
        return [rounding(each) for trace in traces for each in (trace.output, *trace.states.values())]

    def rounding(shares):
        """Huge shares of either sign may cancel, and their sum is only as exact as they are."""
        return shares.conservation_error / max(shares.scale.sum() / np.abs(shares.value).sum(), 1)

    assert max(errors("conserve")) < 1e-6 and max(errors("absorb")) > 1e-3


def test_the_half_rule_is_usable_with_its_default_epsilon(model):
    pair = {"text": ["My dog drinks milk."], "target": ["Mi perro bebe leche."], "gate_rule": "half"}
    (default,), (tiny,) = (by_lrp(model, **pair, **more).traces for more in ({}, {"epsilon": 1e-20}))
    assert default.output.source.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert default.output.conservation_error < 10 < tiny.output.conservation_error


def test_later_words_give_nothing_to_earlier_ones(model):
    (trace,) = by_lrp(model, SENTENCES[:1], states="forward,decoder").traces
    forward = trace.states["forward"].source
    assert not np.triu(forward, 1).any() and forward[np.tril_indices(len(forward))].all()
    assert not np.triu(trace.output.target, 1).any() and np.diagonal(trace.output.target, -1).all()
    np.testing.assert_allclose(np.abs(np.hstack([trace.output.source, trace.output.target])).sum(axis=1), 1)


@pytest.mark.parametrize("kind", ["lstm", "pre-norm"])
def test_a_sentence_gets_the_same_result_alone_and_among_others(kind, zoo):
    together = by_lrp(zoo.model(kind), ["", *LINES]).traces
    assert [trace.line for trace in together] == list(range(6)) and together[0].source == []
    for line, among in zip(LINES[1:3], together[2:4], strict=True):
        (alone,) = by_lrp(zoo.model(kind), [line]).traces
        assert alone.target == among.target and np.array_equal(alone.output.source, among.output.source)


def test_words_owe_most_to_the_words_that_they_translate(model):
    (trace,) = by_lrp(model, ["My dog drinks milk."], target=["Mi perro bebe leche."]).traces
    assert trace.output.source.argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_a_contrast_is_the_difference_of_two_words_relevance(model):
    source, ours, theirs = ["My sister is tired"], ["Mi hermana está cansada"], ["Mi hermana está cansado"]
    (trace,) = by_lrp(model, source, target=ours, contrast=theirs).traces
    (other,) = by_lrp(model, source, target=theirs).traces
    assert (trace.contrast.word, trace.contrast.instead_of) == (3, "cansado")
    expected = unscaled(trace.output)[3] - unscaled(other.output)[3]
    np.testing.assert_allclose(unscaled(trace.contrast.shares)[0], expected, atol=1e-3)
    with pytest.raises(InputError, match="cannot write 'glorpada'"):
        by_lrp(model, source, target=ours, contrast=["Mi hermana está glorpada"])


def test_a_neurons_values_are_those_of_its_store(model, tmp_path):
    (trace,) = by_lrp(model, ["we like green tea"], site="encoder.0", neuron=7).traces
    stored = extract(model, ["we like green tea"], tmp_path / "a.store", site="encoder.0").activations[:, 7]
    np.testing.assert_allclose(trace.states["encoder.0:7"].value, stored, atol=1e-5)


def test_under_an_edit(model):
    source, target = "we like green tea", "Nos gusta el té verde"
    with intervene(model, [Erase(range(50)), ScaleNeurons({60: 3}, words=[1]), SetNeurons({70: 0.5})]):
        result, expected = by_lrp(model, [source], target=[target]), stock_logits(model, source, target)
    np.testing.assert_allclose(result.traces[0].output.value, expected, atol=2e-4)
    assert set(result.ranking.neurons[result.ranking.scores == 0]) == set(range(50))


def test_the_ranking_finds_the_only_neurons_that_the_decoder_reads(spare_model):
    with torch.no_grad():
        weights = spare_model.models[0].decoder.attention.output_proj.weight
        weights[:, :100] = weights[:, 110:192] = 0
    ranking = by_lrp(spare_model, SENTENCES, output_words=[0, 1]).ranking
    assert set(ranking.neurons[ranking.scores != 0]) == set(range(100, 110)) and ranking.words <= 12


def test_the_last_layers_ranking_follows_from_the_stock_output_layer(model, tmp_path):
    """Only a linear map follows this site, so relevance is activation × gradient."""
    pair = {"text": ["My sister is tired"], "target": ["Mi hermana está cansada"]}
    ranking = by_lrp(model, **pair, site="decoder", output_words=[3]).ranking
    state = torch.tensor(extract(model, **pair, output=tmp_path / "a.store", site="decoder").activations[2])
    logits, word = model.models[0].decoder.output_layer(state.requires_grad_()), model.tgt_dict.index("cansada")
    supplied, decided = (
        (torch.autograd.grad(each[word], state, retain_graph=True)[0] * state).detach().numpy()
        for each in (logits, logits.log_softmax(0))
    )
    expected = sum(figure / figure.std() for figure in (supplied, decided.clip(min=0) ** 2))
    np.testing.assert_allclose(ranking.scores, expected[ranking.neurons], atol=1e-3)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relevance")
    source = write_lines(folder / "en", ["My dog drinks milk.", "", "I do not like <script>$x$ tea."])
    target = write_lines(folder / "es", ["Mi perro bebe leche.", "", "Me gusta el té."])
    flags = ["--input", source, "--target", target, "--output", folder / "out", "--erase-neurons", 3, "--states", "all"]
    return folder / "out", run("fairseq-neurons-relevance", *MODEL, *flags, "--pictures", 1)


def test_the_commands_files(written, model, sample, tmp_path):
    folder, result = written
    records = [json.loads(line) for line in (folder / "relevance.jsonl").read_text("utf-8").splitlines()]
    assert [np.shape(record["source_relevance"]) for record in records] == [(4, 4), (0,), (4, 6)]
    assert load_relevance(folder / "relevance.jsonl").traces[2].output.source.tolist() == records[2]["source_relevance"]
    first, _ = csv.DictReader((folder / "suspicion.csv").read_text("utf-8").splitlines())
    assert first["line"] == "3" and "lost negation: not" in first["flags"] and "line 3, suspicion 0." in result.stdout
    assert (folder / "pictures/line-3.png").exists() and (folder / "pictures/line-3.pdf").exists()
    options = {"amounts": ["50%"], "random_rankings": 0, "beam": 1}
    sweep = erasure_sweep(model, [folder / "model1.relevance.json"], sample[0][:6], sample[1][:6], tmp_path, **options)
    assert [(point.method, point.count) for point in sweep.points] == [("relevance", 96)] * 2


def test_pointing_at_a_word_lights_up_its_causes(written, open_page, tmp_path):
    write_report(written[0], tmp_path / "report.html")
    traces = open_page(tmp_path / "report.html").locator(".trace")
    assert "<script>$x$" in traces.first.inner_text()
    expected = load_relevance(written[0] / "relevance.jsonl").traces[0].shown().output
    for word in (3, 1):
        traces.last.locator(".target span").nth(word).hover()
        lit = traces.last.locator(".source span, .target span").evaluate_all("all => all.map(x => +x.dataset.value)")
        np.testing.assert_allclose(lit, [*expected.source[word], *expected.target[word]], atol=0.01)


def test_bad_input_gets_one_line(zoo, tmp_path, capsys):
    text, long = write_lines(tmp_path / "en", ["Hello.", "Bye."]), write_lines(tmp_path / "long", ["Hi.", "a " * 600])
    for flags, expected in [
        ([*zoo.flags("fconv"), "--input", text, "--method", "lrp"], "; use --method attention or gradient"),
        ([*MODEL, "--input", long], "long, line 2 is longer than this command's limit of 512"),
        ([*MODEL, "--input", text, "--target", write_lines(tmp_path / "es", ["Hola."])], "has 2 lines but"),
        ([*MODEL, "--input", text, "--states", "backward"], "no backward state"),
        ([*MODEL, "--input", text, "--neuron", 192], "use 0 to 191"),
        ([*MODEL, "--input", text, "--set-neurons", "1=1", "--at-words", 9], "never applied"),
    ]:
        assert expected in refusal(main, [*flags, "--output", tmp_path / "out"], capsys)
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_a_model_that_computes_something_else_is_refused():
    model = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True, max_len_b=10)
    model.models[0].decoder.attention.register_forward_hook(lambda module, args, output: (-output[0], output[1]))
    with pytest.raises(InputError, match="does not compute what"):
        by_lrp(model, ["Hello."])


def test_the_default_is_occlusion_unless_an_option_asks_for_lrp(model):
    pair = {"text": ["I run."], "target": ["Corro."]}
    assert trace_relevance(model, **pair).method == "occlusion"
    assert trace_relevance(model, **pair, site="encoder").ranking is not None
