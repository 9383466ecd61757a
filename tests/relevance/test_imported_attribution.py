"""Attribution on imported models, against plain torch and captum on the models of `transformers` themselves."""

import functools
from contextlib import ExitStack

import numpy as np
import pytest
import torch

from fairseq_neurons import trace_relevance
from fairseq_neurons.relevance.methods import METHODS, usable
from fairseq_neurons.relevance.methods.gradients import PAST_THE_JUMP

pytestmark = pytest.mark.slow
SOURCE, TARGET = "Tom bought a car.", "Tom compró un coche."
PROMPT = "translate English to Spanish: "
PREFIXES = {"t5": PROMPT, "flan": PROMPT, "madlad": "<2es> ", "opus-groups": ">>spa<< "}
LANGUAGES = {
    "nllb": {"src_lang": "eng_Latn", "tgt_lang": "spa_Latn"},
    "mbart50": {"src_lang": "en_XX", "tgt_lang": "es_XX"},
}
T5 = ["t5", "flan"]
ALL = [*PREFIXES, *LANGUAGES]


class Twin:
    """The model of `transformers`, as a function of a factor on each token's embedding: the source's, then the rest."""

    def __init__(self, hub, name):
        self.ours = hub.ours(name)
        self.model, tokenizer = hub.theirs(name, attn_implementation="eager")
        self.model.requires_grad_(False)
        for side, code in LANGUAGES.get(name, {}).items():
            setattr(tokenizer, side, code)
        self.source = tokenizer(PREFIXES.get(name, "") + SOURCE).input_ids
        self.wanted = tokenizer(text_target=TARGET).input_ids
        self.read = [self.model.config.decoder_start_token_id, *self.wanted[:-1]]
        of_source = [tokenizer(word, add_special_tokens=False).input_ids for word in SOURCE.split()]
        of_target = [tokenizer(text_target=word, add_special_tokens=False).input_ids for word in TARGET.split()]
        self.written = membership(self.wanted, of_target)
        self.words = torch.block_diag(membership(self.source, of_source), membership(self.read, of_target))
        self.whole = torch.ones(1, len(self.words))
        assert not self.words[0].any()  # a prefix or a tag comes first

    def run(self, factors, **options):
        stacks = (self.model.get_encoder(), self.model.get_decoder())
        sides = iter(factors.split([len(self.source), len(self.read)], dim=1))
        with ExitStack() as hooks:
            for embedding in {stack.embed_tokens for stack in stacks}:
                hooks.enter_context(
                    embedding.register_forward_hook(lambda _, __, found: found * next(sides)[..., None])
                )
            source, read = (torch.tensor([ids] * len(factors)) for ids in (self.source, self.read))
            return self.model(source, decoder_input_ids=read, use_cache=False, **options)

    def chosen(self, scores):
        return scores[:, range(len(self.wanted)), self.wanted] @ self.written

    def __call__(self, factors):
        """The log-probability of each target word."""
        return self.chosen(self.run(factors).logits.log_softmax(dim=2))

    def centred_logits(self, factors):
        """An imported T5 has a second row for the token that its decoder starts from."""
        logits = self.run(factors).logits
        again = self.read[:1] * (len(self.ours.tgt_dict) - logits.size(2))
        return self.chosen(logits - torch.cat([logits, logits[..., again]], dim=2).mean(dim=2, keepdim=True))

    def check(self, method, by_token, **keywords):
        """What goes to the prefix, the tags and end-of-sentence is no word's, and is all in `other`."""
        output = self.traced(method, **keywords).output
        by_word = (by_token @ self.words).detach().numpy()
        close = functools.partial(np.testing.assert_allclose, atol=2e-3 * np.abs(by_word).max())
        close(np.hstack([output.source, output.target]) * output.scale[:, None], by_word)
        close(output.other * output.scale, by_token.sum(dim=1).detach().numpy() - by_word.sum(axis=1))
        return output

    def traced(self, method, **keywords):
        (trace,) = trace_relevance(self.ours, [SOURCE], target=[TARGET], method=method, **keywords).traces
        assert (trace.source, trace.target) == (SOURCE.split(), TARGET.split())
        return trace


def membership(row, words):
    """Positions × words."""
    pieces = [token for word in words for token in word]
    start = max(place for place in range(len(row)) if row[place : place + len(pieces)] == pieces)
    matrix = torch.zeros(len(row), len(words))
    matrix[range(start, start + len(pieces)), [number for number, word in enumerate(words) for _ in word]] = 1
    return matrix


@pytest.fixture(scope="module")
def twins(hub):
    return functools.cache(lambda name: Twin(hub, name))


@pytest.mark.parametrize("name", ALL)
def test_occlusion_blanks_each_word_and_never_a_prefix_or_tag(name, twins):
    twin = twins(name)
    falls = (twin(twin.whole) - twin(1 - twin.words.T)).T
    output = twin.check("occlusion", falls @ torch.linalg.pinv(twin.words))
    np.testing.assert_allclose(output.value, twin(twin.whole)[0], rtol=1e-4)


@pytest.mark.parametrize("name", ALL)
def test_attention_is_the_last_layers(name, twins):
    twin = twins(name)
    weights = twin.run(twin.whole, output_attentions=True).cross_attentions[-1][0].mean(dim=0)
    twin.check("attention", twin.written.T @ torch.nn.functional.pad(weights, (0, len(twin.read))))


@pytest.mark.parametrize("name", T5)
def test_gradient_times_input_equals_autograd(name, twins):
    twin = twins(name)
    twin.check("gradient", torch.autograd.functional.jacobian(twin, twin.whole)[0, :, 0])


@pytest.mark.parametrize(
    "name,start", [("t5", PAST_THE_JUMP), ("flan", PAST_THE_JUMP), ("nllb", 0), ("opus-groups", 0)]
)
def test_integrated_gradients_equal_captum(name, start, twins):
    captum = pytest.importorskip("captum.attr")
    twin = twins(name)
    integrated = captum.IntegratedGradients(twin)
    blank = 1 - (1 - start) * twin.words.sum(dim=1)[None]
    by_token = torch.cat([integrated.attribute(twin.whole, blank, target=word, n_steps=5) for word in range(4)])
    output = twin.check("integrated-gradients", by_token, steps=5)
    np.testing.assert_allclose(output.value, (twin(twin.whole) - twin(blank))[0], atol=1e-3)


@pytest.mark.parametrize("name", T5)
def test_relevance_is_the_gradient_with_attention_norms_and_gates_held_still(name, twins):
    """T5 has no biases, so the default rule conserves relevance."""
    twin = twins(name)

    def held_norm(norm, inputs, _):
        (states,) = inputs
        return norm.weight * states * (states.detach().square().mean(-1, keepdim=True) + norm.variance_epsilon).rsqrt()

    with ExitStack() as hooks:
        for path, module in twin.model.named_modules():
            if path.endswith((".q", ".k", ".wi_0")):
                hooks.enter_context(module.register_forward_hook(lambda _, __, found: found.detach()))
            elif path.endswith("layer_norm"):
                hooks.enter_context(module.register_forward_hook(held_norm))
        slopes = torch.autograd.functional.jacobian(twin.centred_logits, twin.whole)
    output = twin.check("lrp", slopes[0, :, 0], states="all", site="encoder.1.ffn")
    np.testing.assert_allclose(output.value, twin.centred_logits(twin.whole)[0], rtol=1e-3)
    assert output.conservation_error < 1e-3
    assert twin.traced("lrp", gate_rule="half", bias_rule="conserve").output.conservation_error < 1e-6


@pytest.mark.parametrize("name", T5)
def test_alti_equals_the_papers_formulae(name, twins):
    twin = twins(name)
    mixings = []

    def mix(block, inputs, keywords, outputs):
        (residual,) = inputs[0]
        attention = next(block.children())
        across = "key_value_states" in keywords
        keys = keywords["key_value_states"][0] if across else block.layer_norm(residual)
        values = attention.v(keys).unflatten(1, (attention.n_heads, -1))
        added = attention.o(torch.einsum("hqk,khe->qkhe", outputs[-1][0], values).flatten(2))
        if across:
            added = torch.cat([added, residual[:, None]], dim=1)
        else:
            added += torch.eye(len(residual))[..., None] * residual
        (total,) = outputs[0]
        torch.testing.assert_close(added.sum(dim=1), total, atol=1e-3, rtol=1e-3)
        nearness = (total.abs().sum(dim=1, keepdim=True) - (total[:, None] - added).abs().sum(dim=2)).clamp(min=0)
        mixings.append(nearness / nearness.sum(dim=1, keepdim=True))

    with ExitStack() as hooks:
        for module in twin.model.modules():
            if type(module).__name__ in ("T5LayerSelfAttention", "T5LayerCrossAttention"):
                hooks.enter_context(module.register_forward_hook(mix, with_kwargs=True))
        twin.run(twin.whole, output_attentions=True)
    first, second, *of_decoder = mixings
    source, target = torch.eye(len(twin.words)).split([len(twin.source), len(twin.read)])
    for among_targets, across in zip(of_decoder[::2], of_decoder[1::2], strict=True):
        target = across[:, :-1] @ second @ first @ source + across[:, -1:] * (among_targets @ target)
    assert twin.check("alti", twin.written.T @ target).conservation_error < 1e-5


@pytest.mark.parametrize("name", ["madlad", "opus-groups", "nllb", "mbart50"])
def test_every_method_follows_a_model_with_tags(name, twins):
    twin = twins(name)
    assert usable(twin.ours) == list(METHODS)
    conserving = twin.traced("lrp", bias_rule="conserve").output
    logits = twin.centred_logits(twin.whole) if name == "madlad" else twin.chosen(twin.run(twin.whole).logits)
    np.testing.assert_allclose(conserving.value, logits[0], rtol=1e-3)
    for output in (conserving, twin.traced("alti").output):
        assert output.conservation_error < 1e-4 and output.other.all()
    np.testing.assert_allclose(twin.traced("gradient").output.value, twin(twin.whole)[0], rtol=1e-4)


@pytest.mark.parametrize("method", ["alti", "attention"])
def test_padding_beside_a_prefix_makes_no_difference(method, twins):
    twin = twins("t5")
    texts = {"text": [SOURCE, f"{SOURCE} I run."], "target": [TARGET, f"{TARGET} Corro."]}
    among, _ = trace_relevance(twin.ours, **texts, method=method).traces
    np.testing.assert_allclose(among.output.source, twin.traced(method).output.source, atol=1e-4)


@pytest.mark.parametrize("method", ["lrp", "occlusion"])
def test_real_t5_owes_its_words_to_those_that_they_translate(method, t5_small):
    (trace,) = trace_relevance(t5_small, ["The committee supports women."], method=method, beam=1).traces
    assert trace.source == ["The", "committee", "supports", "women."]
    owed = dict(zip(trace.target, trace.output.source.argmax(axis=1), strict=True))
    assert (owed["comité"], owed["femmes."]) == (1, 3)
