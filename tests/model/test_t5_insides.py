"""Sites, heads, patching and lenses on T5, against hooks on transformers' own model."""

import copy

import numpy as np
import pytest
import torch

from fairseq_neurons import attention_weights, lens, list_sites, patch_activations, rank_heads, read_states

pytestmark = pytest.mark.slow

PROMPT = "translate English to Spanish: "
SOURCES = ["The dog is black.", "My sister lives in a very old house."]
TARGETS = ["El perro es negro.", "Mi hermana vive en una casa muy vieja."]


class Theirs:
    """One sentence at a time."""

    def __init__(self, model, tokenizer):
        self.model, self.tokenizer = model, tokenizer

    def run(self, source, target, model=None, **options):
        given = self.tokenizer(PROMPT + source, text_target=target, return_tensors="pt")
        return (model or self.model)(**given, use_cache=False, **options)

    def reader_of(self, site):
        """The module whose input is the site, or for `encoder` and `decoder`, whose output."""
        side, *rest = site.split(".")
        stack = getattr(self.model, side)
        if not rest:
            return stack.final_layer_norm
        if len(rest) == 1:
            return [*stack.block, stack.final_layer_norm][0 if rest == ["embeddings"] else int(rest[0]) + 1]
        names = {"heads": "0.SelfAttention.o", "cross_heads": "1.EncDecAttention.o"}
        layers = stack.block[int(rest[0])].layer
        return layers[-1].DenseReluDense.wo if rest[1] == "ffn" else layers.get_submodule(names[rest[1]])

    def changing(self, site, change):
        if "." not in site:
            return self.reader_of(site).register_forward_hook(lambda module, given, output: change(output))
        return self.reader_of(site).register_forward_pre_hook(lambda module, given: (change(given[0]), *given[1:]))

    @torch.no_grad()
    def states(self, site, source, target):
        seen = []
        with self.changing(site, lambda states: seen.append(states) or states):
            self.run(source, target)
        return seen[0]

    def pieces(self, text):
        return self.tokenizer.tokenize(text)


@pytest.fixture(scope="module", params=["t5", "flan"])
def both(request, hub):
    return hub.ours(request.param), Theirs(*hub.theirs(request.param, attn_implementation="eager"))


def assert_close(found, expected):
    expected = np.asarray(expected)
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())


def test_every_site_holds_their_states_and_the_prompt_is_no_word(both):
    ours, theirs = both
    for site in list_sites(ours):
        target = TARGETS if site.startswith("decoder") else None
        for line, states in enumerate(read_states(ours, SOURCES, site=site, target=target)):
            assert_close(states.values, theirs.states(site, SOURCES[line], TARGETS[line])[0])
    prompt = len(theirs.pieces(PROMPT.strip()))
    (states,) = read_states(ours, SOURCES[:1])
    assert states.words == SOURCES[0].split() and states.word_of[: prompt + 1] == [None] * prompt + [0]


def test_attention_weights_are_theirs(both):
    ours, theirs = both
    kinds = {"encoder.{}.heads": "encoder", "decoder.{}.heads": "decoder", "decoder.{}.cross_heads": "cross"}
    for sentence in attention_weights(ours, SOURCES, TARGETS).sentences:
        output = theirs.run(SOURCES[sentence.line], TARGETS[sentence.line], output_attentions=True)
        for site, kind in kinds.items():
            for layer, weights in enumerate(output[f"{kind}_attentions"]):
                assert_close(sentence.weights[site.format(layer)], weights[0].detach())


def test_a_heads_importance_is_their_gradient_by_a_gate(both):
    ours, theirs = both
    ranking = rank_heads(ours, SOURCES, TARGETS)
    heads = theirs.model.config.num_heads
    expected = dict.fromkeys(ranking.sites, 0)
    for source, target in zip(SOURCES, TARGETS, strict=True):
        output = theirs.run(source, target)
        weights = [theirs.reader_of(site).weight for site in expected]
        slopes = torch.autograd.grad(output.loss * output.logits.size(1), weights)
        for site, weight, slope in zip(expected, weights, slopes, strict=True):
            expected[site] += (weight.detach() * slope).sum(dim=0).view(heads, -1).sum(dim=1).abs()
    assert_close(
        ranking.scores, [expected[site][head] for site, head in zip(ranking.sites, ranking.neurons, strict=True)]
    )


@torch.no_grad()
def test_patching_a_head_or_a_word_is_their_hook(both):
    ours, theirs = both
    nouns = ["dog", "cat", "man", "car", "house", "book"]
    one, other = next((a, b) for a in nouns for b in nouns if a < b and len(theirs.pieces(a)) == len(theirs.pieces(b)))
    source, other_source, target = f"The {one} is here.", f"The {other} is here.", "Veo el"
    choice = [theirs.tokenizer.convert_tokens_to_ids(theirs.pieces(word)[0]) for word in ("el", "la")]
    assert choice[0] != choice[1]

    def preference(source):
        own, rival = theirs.run(source, target).logits[0, len(theirs.pieces("Veo")), choice]
        return float(rival - own)

    def effect(site, positions=slice(None), neurons=slice(None)):
        new = theirs.states(site, other_source, target)
        mask = torch.zeros_like(new, dtype=bool)
        mask[:, positions, neurons] = True
        with theirs.changing(site, lambda states: torch.where(mask, new, states)):
            return (preference(source) - unpatched) / difference

    unpatched = preference(source)
    difference = preference(other_source) - unpatched
    result = patch_activations(ours, [(source, other_source, target, "Veo la")], confirm=1)
    size = theirs.model.config.d_kv
    heads = [effect(each.site, neurons=slice(each.head * size, (each.head + 1) * size)) for each in result.heads]
    start = len(theirs.pieces(PROMPT + "The"))
    noun = slice(start, start + len(theirs.pieces(one)))
    changed = [each for each in result.words if each.word == 1 and each.site.startswith("encoder")]
    single = [effect(each.site, neurons=each.neuron) for each in result.neurons]
    expected = [*(effect(each.site) for each in result.sites), *heads, *(effect(each.site, noun) for each in changed)]
    found = [each.effect for each in (*result.sites, *result.heads, *changed, *result.neurons)]
    assert found == pytest.approx(expected + single, abs=1e-3 / abs(difference))
    assert {each.word for each in result.words if each.site == "encoder"} == {None, 0, 1, 2, 3}


@torch.no_grad()
def test_a_lens_is_their_model_without_its_last_layer(both):
    ours, theirs = both
    short_encoder, short_decoder = copy.deepcopy(theirs.model), copy.deepcopy(theirs.model)
    del short_encoder.encoder.block[1], short_decoder.decoder.block[1]
    for sentence in lens(ours, SOURCES, target=TARGETS, beam=1).sentences:
        for layer, model in zip(sentence.logit_lens[1:], (short_decoder, theirs.model), strict=True):
            expected = theirs.run(sentence.source, sentence.translation, model).logits[0].softmax(dim=1)
            assert_close([step.probabilities for step in layer.steps], expected.topk(5).values)
        given = theirs.tokenizer(PROMPT + sentence.source, return_tensors="pt")
        (tokens,) = short_encoder.generate(**given, num_beams=1, min_new_tokens=1, max_new_tokens=12)
        expected = theirs.tokenizer.decode(tokens, skip_special_tokens=True)
        assert sentence.decoder_lens[1].translation.split() == expected.split()
