"""The six methods of attribution, against stopes, captum and stock fairseq."""

import functools
from argparse import Namespace
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from lookalikes import RECIPES, SOURCES, TARGETS, Lookalikes

from fairseq_neurons import Apply, Erase, EraseHeads, InputError, ScaleNeurons, intervene, trace_relevance
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.relevance.methods import METHODS, usable

pytestmark = pytest.mark.slow
POST_NORM = "WMT19"
WIDER = "post-norm"  # stopes fails its own check on a narrow one
SOURCE, TARGET = "Tom bought a car.", "Tom compró un coche."
EVERYWHERE = ["attention", "gradient", "integrated-gradients", "occlusion"]


@pytest.fixture(scope="module")
def load(tmp_path_factory, model, transformer):
    """A bundled model, or a tiny random one that is built like a published one."""
    lookalikes = Lookalikes(tmp_path_factory.mktemp("attribution"))
    bundled = {"LSTM": model, "Transformer": transformer}

    @functools.cache
    def load(name):
        if name != WIDER:
            return bundled.get(name) or lookalikes[name].load()
        recipe = RECIPES[POST_NORM]
        wider = lookalikes.build(name, replace(recipe, model=recipe.model.replace("dim 16", "dim 128"))).load()
        draw = torch.Generator().manual_seed(1)
        with torch.no_grad():  # biases start at 0 and gains at 1, which would hide a mistake
            for weights in wider.parameters():
                weights += 0.1 * (weights.dim() == 1) * torch.randn(weights.shape, generator=draw)
        return wider

    return load


def traced(model, method, source=SOURCE, target=TARGET, **keywords):
    return trace_relevance(model, [source], target=[target], method=method, **keywords).traces[0]


def amounts(shares):
    return np.hstack([shares.source, shares.target]) * shares.scale[:, None]


def pieces_of(model, line):
    """Pieces × words."""
    counts = [len(model.apply_bpe(model.tokenize(word)).split()) for word in line.split()]
    return np.repeat(np.eye(len(counts)), counts, axis=0)


class Stock:
    """fairseq's own forward pass, as a function of what its two `embed_tokens` return."""

    def __init__(self, model, source=SOURCE, target=TARGET):
        self.member = model.models[0]
        self.source = model.encode(source)[None]
        self.wanted = model.tgt_dict.encode_line(model.apply_bpe(model.tokenize(target)), add_if_not_exist=False).long()
        self.words = (pieces_of(model, source), pieces_of(model, target))
        with torch.no_grad():
            read = self.wanted.roll(1)[None]
            self.inputs = (self.member.encoder.embed_tokens(self.source), self.member.decoder.embed_tokens(read))

    def __call__(self, source, target):
        """The log-probability of each word."""
        copies = len(source)
        with returning(self.member.encoder.embed_tokens, source):
            lengths = torch.full([copies], self.source.size(1))
            encoded = self.member.encoder(self.source.repeat(copies, 1), src_lengths=lengths)
        with returning(self.member.decoder.embed_tokens, target):
            logits = self.member.decoder(self.wanted.roll(1).repeat(copies, 1), encoder_out=encoded)[0]
        chosen = logits.log_softmax(dim=2)[:, range(len(self.wanted)), self.wanted]
        return chosen[:, :-1] @ torch.tensor(self.words[1]).float()

    def blank(self):
        source, target = (side.clone() for side in self.inputs)
        source[:, :-1] = target[:, 1:] = 0
        return source, target

    def by_word(self, source, target):
        return np.hstack([source[:-1] @ self.words[0], target[1:] @ self.words[1]])


@contextmanager
def returning(module, value):
    hook = module.register_forward_hook(lambda *_: value.clone())
    yield
    hook.remove()


@pytest.mark.parametrize("name", ["Transformer", WIDER])
def test_alti_equals_stopes(name, load):
    wrapper = pytest.importorskip("stopes.eval.alti.wrappers.transformer_wrapper")
    model = load(name)
    member = model.models[0]
    theirs = wrapper.FairseqTransformerHub(model.cfg, model.task, model.models)
    norm_first = member.encoder.layers[0].normalize_before
    theirs.cfg = {"model": Namespace(encoder_normalize_before=norm_first, decoder_normalize_before=norm_first)}
    traces = trace_relevance(model, [SOURCE, *SOURCES], target=[TARGET, *TARGETS], method="alti").traces
    for trace in traces:
        stock = Stock(model, " ".join(trace.source), " ".join(trace.target))
        with torch.no_grad():
            matrix = theirs.get_contribution_rollout(stock.source[0], stock.wanted.roll(1))["total"][-1].numpy()
        length = stock.source.size(1)
        by_piece = np.array([stock.by_word(row[:length], row[length:]) for row in matrix[:-1]])
        expected = stock.words[1].T @ by_piece
        np.testing.assert_allclose(amounts(trace.output), expected, atol=1e-4)
        assert trace.output.conservation_error < 1e-5
    for module in member.modules():  # stopes switches off torch's fused attention
        if hasattr(module, "skip_embed_dim_check"):
            module.skip_embed_dim_check = False


@pytest.mark.parametrize("name", ["Transformer", POST_NORM, "LSTM", "LightConv"])
def test_gradient_methods_equal_captum(name, load):
    captum = pytest.importorskip("captum.attr")
    source, target = "Tom runs.", "Tom corre."
    stock = Stock(load(name), source, target)
    integrated = captum.IntegratedGradients(stock)
    expected = []
    for word in range(2):
        found = integrated.attribute(stock.inputs, stock.blank(), target=word, n_steps=6)
        expected.append(stock.by_word(*(side[0].sum(dim=1).detach().numpy() for side in found)))
    ours = traced(load(name), "integrated-gradients", source, target, steps=6)
    np.testing.assert_allclose(amounts(ours.output), expected, atol=1e-3)
    if name == "LSTM":  # whose input vectors are its embeddings, with no codes for positions
        found = captum.InputXGradient(stock).attribute(tuple(x.requires_grad_() for x in stock.inputs), target=1)
        expected = stock.by_word(*(side[0].sum(dim=1).detach().numpy() for side in found))
        np.testing.assert_allclose(
            amounts(traced(load(name), "gradient", source, target).output)[1], expected, atol=1e-3
        )


@pytest.mark.parametrize("name", ["Transformer", "LSTM", "ConvS2S", "LightConv"])
def test_occlusion_is_the_fall_when_a_words_embeddings_are_zero(name, load):
    stock = Stock(load(name))
    falls = []
    with torch.no_grad():
        for side, start in enumerate((0, 1)):
            for pieces in stock.words[side].T:
                inputs = [each.clone() for each in stock.inputs]
                inputs[side][0, start + np.flatnonzero(pieces)] = 0
                falls.append((stock(*stock.inputs) - stock(*inputs))[0].numpy())
        values = stock(*stock.inputs)[0].numpy()
    trace = traced(load(name), "occlusion")
    np.testing.assert_allclose(amounts(trace.output), np.transpose(falls), atol=1e-3)
    np.testing.assert_allclose(trace.output.value, values, atol=1e-3)
    np.testing.assert_allclose(trace.probability, np.exp(values), rtol=1e-3)


@pytest.mark.parametrize(
    "name,methods",
    [
        ("ConvS2S", EVERYWHERE),
        ("DynamicConv", EVERYWHERE),
        ("mBART50", list(METHODS)),
        ("mBART25, fine-tuned", list(METHODS)),
        ("BART, fine-tuned", list(METHODS)),
    ],
)
def test_every_method_works_or_names_those_that_do(name, methods, load):
    model = load(name)
    assert usable(model) == methods
    for method in METHODS:
        if method not in methods:
            with pytest.raises(InputError, match=f"use --method {' or '.join(methods)}$"):
                traced(model, method)
            continue
        output = traced(model, method, "We ate", "Comimos allí").output
        np.testing.assert_allclose(np.abs(np.hstack([output.source, output.target])).sum(axis=1), 1)
        assert output.source.any(axis=1).all() and not np.triu(output.target, 1).any()
        if method == "integrated-gradients":  # which fconv's own scaling of gradients would spoil
            assert output.conservation_error < 0.05


@pytest.mark.parametrize("method", ["alti", "attention"])
@pytest.mark.parametrize("name", ["mBART50", POST_NORM])
def test_a_batch_makes_no_difference(method, name, load):
    together = trace_relevance(load(name), SOURCES, target=TARGETS, method=method).traces
    for among, source, target in zip(together[:2], SOURCES, TARGETS, strict=False):
        np.testing.assert_allclose(
            amounts(among.output), amounts(traced(load(name), method, source, target).output), atol=1e-5
        )


@pytest.mark.parametrize("method", METHODS)
def test_edits_of_heads_equal_the_same_change_to_the_weights(method, load):
    model = load(POST_NORM)
    member = model.models[0]
    mixing = torch.randn(16, 16, generator=torch.Generator().manual_seed(1)) / 4
    edits = [
        EraseHeads([1], site="encoder.0.heads"),
        ScaleNeurons({3: 2.0}, site="decoder.1.heads"),
        Apply(lambda states: states @ mixing.T, site="decoder.0.cross_heads"),
    ]
    steps = {"steps": 3} if method == "integrated-gradients" else {}
    with intervene(model, edits):
        edited = traced(model, method, **steps)
    untouched = traced(model, method, **steps)
    before = {name: value.clone() for name, value in member.state_dict().items()}
    with torch.no_grad():
        member.encoder.layers[0].self_attn.out_proj.weight[:, 8:] = 0
        member.decoder.layers[1].self_attn.out_proj.weight[:, 3] *= 2
        weight = member.decoder.layers[0].encoder_attn.out_proj.weight
        weight.copy_(weight @ mixing)
    expected = traced(model, method, **steps)
    torch.nn.Module.load_state_dict(member, before)
    np.testing.assert_allclose(amounts(edited.output), amounts(expected.output), atol=1e-4)
    assert np.abs(amounts(edited.output) - amounts(untouched.output)).max() > 1e-3


def test_with_every_cross_head_erased_nothing_comes_from_the_source(load):
    model = load(POST_NORM)
    with intervene(model, [EraseHeads([0, 1], site=f"decoder.{layer}.cross_heads") for layer in (0, 1)]):
        outputs = [traced(model, method).output for method in ("lrp", "alti", "gradient", "occlusion")]
        conserving = traced(model, "lrp", bias_rule="conserve").output
    assert all(np.abs(amounts(output)[:, :4]).max() < 1e-4 for output in outputs)
    assert conserving.conservation_error < 1e-4


def test_a_function_need_not_be_linear(load):
    model = load(POST_NORM)
    encoder = torch.nn.Linear(16, 16)  # in float32, although Ding's rule works in float64
    torch.nn.init.eye_(encoder.weight)
    torch.nn.init.constant_(encoder.bias, 0.1)
    with intervene(model, Apply(lambda states: encoder(states).tanh(), site="encoder.0.heads")):
        integrated = traced(model, "integrated-gradients")
        conserving = traced(model, "lrp", bias_rule="conserve")
        mixed = traced(model, "alti")
        with torch.no_grad():
            stock = Stock(model)
            gain = (stock(*stock.inputs) - stock(*stock.blank()))[0].numpy()
    np.testing.assert_allclose(amounts(integrated.output).sum(axis=1), gain, atol=0.02 * np.abs(gain).max())
    assert conserving.output.conservation_error < 1e-3 and mixed.output.conservation_error < 1e-5


@pytest.mark.parametrize("function", [lambda x: x.detach() * 2, lambda x: torch.from_numpy(x.numpy() * 2)])
def test_a_function_without_a_gradient_is_refused_by_the_methods_that_need_one(function, load):
    model = load(POST_NORM)
    with intervene(model, Apply(function, site="encoder.0.heads")):
        for method in ("lrp", "alti", "gradient", "integrated-gradients"):
            with pytest.raises(InputError, match=r"encoder.0.heads passes no gradient.*occlusion"):
                traced(model, method)
        found = traced(model, "occlusion")
    with intervene(model, ScaleNeurons(dict.fromkeys(range(16), 2.0), site="encoder.0.heads")):
        np.testing.assert_allclose(amounts(found.output), amounts(traced(model, "occlusion").output), atol=1e-5)


@pytest.mark.parametrize("method", ["gradient", "integrated-gradients", "occlusion"])
def test_a_contrast_is_the_difference_of_two_words_amounts(method, transformer):
    source, ours, theirs = "My sister", "Mi hermana", "Mi hermano"
    trace = traced(transformer, method, source, ours, contrast=[theirs])
    expected = amounts(trace.output)[1] - amounts(traced(transformer, method, source, theirs).output)[1]
    np.testing.assert_allclose(amounts(trace.contrast.shares)[0], expected, atol=1e-3)
    assert trace.contrast.shares.source[0].argmax() == 1


def test_an_edit_at_one_word_of_one_line_reaches_every_copy_of_it(model):
    sources, targets = ["I run.", "My dog"], ["Corro.", "Mi perro"]
    with intervene(model, Erase(range(192), words=[1], lines=[1])):
        _, by_line = trace_relevance(model, sources, target=targets, method="occlusion").traces
    with intervene(model, Erase(range(192), words=[1])):
        alone = traced(model, "occlusion", sources[1], targets[1])
    np.testing.assert_allclose(amounts(by_line.output), amounts(alone.output), atol=1e-4)
    assert by_line.probability[1] < traced(model, "occlusion", sources[1], targets[1]).probability[1]


def test_what_does_not_reach_the_words_is_what_the_biases_keep(transformer, monkeypatch):
    """Each bias is multiplied by a 1, whose gradient is then the relevance of them all."""
    one = torch.ones((), requires_grad=True)
    totals = []
    total = Graph.total

    def counting(graph, contributions, bias=None):
        totals.append(total(graph, contributions, None if bias is None else bias * one))
        return totals[-1]

    monkeypatch.setattr(Graph, "total", counting)
    output = traced(transformer, "lrp", "My dog", "perro").output
    logit = totals[-2][0]  # the last is the logit less its mean
    (kept,) = torch.autograd.grad(logit, one)
    arrived = amounts(output).sum() + output.other[0] * output.scale[0]
    assert output.conservation_error > 0.05
    assert arrived + kept.item() == pytest.approx(output.value[0], abs=1e-3)


@pytest.mark.parametrize(
    "method,keywords,named",
    [
        ("alti", {"contrast": ["x"]}, "--contrast: .* lrp or gradient or integrated-gradients or occlusion"),
        ("attention", {"states": "all"}, "--states"),
        ("gradient", {"steps": 8}, "--steps: .* integrated-gradients"),
        ("occlusion", {"gate_rule": "signal"}, "--gate-rule"),
        ("occlusion", {"site": "encoder"}, "--neuron-site"),
        ("integrated-gradients", {"steps": 0}, "steps cannot be 0"),
        ("saliency", {}, "--method cannot be 'saliency'"),
    ],
)
def test_an_option_that_a_method_would_ignore_is_refused(method, keywords, named, model):
    with pytest.raises(InputError, match=named):
        traced(model, method, **keywords)


@pytest.mark.parametrize("method", METHODS)
def test_under_inference_mode(method, load):
    model = load(POST_NORM)
    with torch.inference_mode():
        inside = traced(model, method, "Run", "Corre")
    np.testing.assert_allclose(amounts(inside.output), amounts(traced(model, method, "Run", "Corre").output), atol=1e-6)
