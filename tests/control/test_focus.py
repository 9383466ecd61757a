"""A shift in the decoder that follows the attention to the edited words."""

import json

import numpy as np
import pytest
import torch
from scipy.special import expit, ndtr
from support import ROOT, write_lines

from fairseq_neurons import (
    Controller,
    InputError,
    Steer,
    intervene,
    lens,
    load_controller,
    patch_activations,
    read_states,
    trace_relevance,
)
from fairseq_neurons.control.examples.example import counterparts
from fairseq_neurons.control.fitting.network import FocusedNetwork, ReachingNetwork
from fairseq_neurons.interventions.controller import Focus, Shift, as_saved
from fairseq_neurons.interventions.steering import SiteChange
from fairseq_neurons.runtime.origin import Origin

WIDTH = 192
HEADS = 4
RANK = 3
LINES = ["I see the dog", "The big dog is here today", "We have it", "She reads a very long book"]


def focused(seed):
    random = np.random.default_rng(seed)

    def drawn(scale, *shape):
        return as_saved(scale * random.normal(size=shape))

    focus = Focus(drawn(2, HEADS, RANK), drawn(3, HEADS, WIDTH), drawn(0.05, WIDTH + RANK + HEADS), drawn(1, 1))
    return Shift(drawn(0.05, WIDTH, RANK), drawn(1, RANK), drawn(0.3, RANK, WIDTH), drawn(0.1, WIDTH), focus=focus)


def controller_of(site, **further):
    names = {"name": "c", "property": "p", "from_value": "a", "to_value": "b", "origin": Origin(site=site)}
    return Controller(**names, edit=focused(0), further=further, strength=0.5, rule=None, width=WIDTH)


@pytest.mark.parametrize("site,layer", [("decoder.0", 0), ("decoder", -1)])
def test_it_is_its_formula_over_fairseqs_own_attention(site, layer, transformer, tmp_path):
    source, target = "I see the dog", "Veo el perro"
    decoder = transformer.models[0].decoder
    tokens = transformer.encode(source)[None]
    read = transformer.tgt_dict.encode_line(transformer.apply_bpe(target), add_if_not_exist=False).long().roll(1)[None]
    shown = []
    attention = decoder.layers[layer].encoder_attn
    asking = attention.register_forward_pre_hook(
        lambda _, args, named: (args, named | {"need_head_weights": True}), with_kwargs=True
    )
    keeping = attention.register_forward_hook(lambda *call: shown.append(call[2][1]))
    with asking, keeping, torch.no_grad():
        decoder(read, transformer.models[0].encoder(tokens), alignment_heads=None)
    shares = shown[0][:, 0, 1:, 3].numpy().T  # on "dog", as each piece of the target is read

    (before,) = read_states(transformer, [source], site=site, target=[target])
    controller_of(site).save(tmp_path / "c.json")
    with intervene(transformer, Steer(tmp_path / "c.json", words=[3])):
        (after,) = read_states(transformer, [source], site=site, target=[target])
    states = before.values[-len(shares) :]
    shift = focused(0)
    inner = states @ shift.down + shares @ shift.focus.into + shift.threshold
    hidden = inner * ndtr(inner)
    gate = 2 * expit(np.hstack([states, hidden, shares]) @ shift.focus.gate + shift.focus.bias)
    gain = gate[:, None] * (hidden @ shift.up + shares @ shift.focus.out + shift.direction)
    assert shares.max() > 0.2
    np.testing.assert_allclose(after.values[-len(shares) :], states + 0.5 * gain, atol=2e-3)


def test_a_batch_is_steered_as_its_sentences_are_alone(transformer):
    controller = controller_of("decoder.0", decoder=focused(1))
    untouched = transformer.translate(LINES, beam=3, max_len_b=12)
    with intervene(transformer, Steer(controller, words=[3], strength=1)):  # the third sentence has no such word
        together = transformer.translate(LINES, beam=3, max_len_b=12)
        assert [transformer.translate(line, beam=3, max_len_b=12) for line in LINES] == together
    assert [old == new for old, new in zip(untouched, together, strict=True)] == [False, False, True, False]


@pytest.mark.slow
def test_the_other_analyses_run_under_it(transformer):
    pair = [("I see the dog", "I see the dogs", "Veo el perro", "Veo los perros")]

    def analysed():
        traces = [
            trace_relevance(transformer, LINES[:2], target=["Veo el perro", "Está aquí"], method=method)
            for method in ("lrp", "alti", "gradient")
        ]
        others = [patch_activations(transformer, pair, by="site"), lens(transformer, LINES[:2], max_len_b=8)]
        return [str(each.records()) for each in (*traces, *others)]

    untouched = analysed()
    with intervene(transformer, Steer(controller_of("decoder.0", decoder=focused(1)), words=[3])):
        steered = analysed()
    assert all(old != new and "nan" not in new for old, new in zip(untouched, steered, strict=True))


def test_one_that_does_not_fit_is_refused(transformer, model, tmp_path):
    for own_model, site in ((transformer, "encoder.0"), (transformer, "decoder.embeddings"), (model, "encoder")):
        message = "attention heads that .* does not have"
        with pytest.raises(InputError, match=message), intervene(own_model, Steer(controller_of(site))):
            pass
    fields = controller_of("decoder.0").to_fields()
    del fields["edit"]["focus_gate"]
    with pytest.raises(InputError, match="it has no .focus_gate."):
        load_controller(write_lines(tmp_path / "c.json", [json.dumps(fields)]))


def test_a_network_is_saved_as_the_shift_that_it_learned():
    generator = torch.manual_seed(0)
    states = 50 + 20 * torch.randn(2, 7, 16, generator=generator)
    shares = torch.rand(2, 7, HEADS, generator=generator)
    sample = states.flatten(end_dim=1).numpy()
    for network, given in ((FocusedNetwork(sample, RANK, HEADS), [shares]), (ReachingNetwork(sample, RANK), [])):
        for weights in network.eval().parameters():
            weights.data.normal_(std=0.2, generator=generator)
        saved = SiteChange.of(Shift.of_arrays(network.as_shift().arrays()), 1)
        learned = network.change.change(states, *given)
        assert (learned - states).abs().mean() > 5
        torch.testing.assert_close(saved.change(states, *given), learned, atol=0.5, rtol=0)


def test_each_piece_that_stays_has_its_place_in_the_unwanted_translation():
    assert counterparts("xbycd", "abzd") == [None, 1, None, None, 3, 4]
    assert counterparts("ac", "abc") == [0, None, 3]


def test_a_released_one_still_steers(transformer):
    path = ROOT / "tests/released/controller-3/focused.json"
    expected = path.with_suffix(".txt").read_text("utf-8").splitlines()
    with intervene(transformer, Steer(path, words=[3])):
        assert transformer.translate(LINES, beam=1, max_len_b=12) == expected
