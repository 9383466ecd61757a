"""Attention heads: their sites, their importance, and their weights."""

import copy
import threading

import numpy as np
import pytest
import scipy.stats
import torch
from support import refusal, write_lines
from zoo import LINES

from fairseq_neurons import (
    BUNDLE,
    Erase,
    InputError,
    ScaleNeurons,
    Site,
    erasure_sweep,
    extract,
    intervene,
    load_ranking,
)
from fairseq_neurons.cli import heads as heads_command
from fairseq_neurons.heads.attention import attention_weights
from fairseq_neurons.heads.importance import rank_heads
from fairseq_neurons.heads.results import Attention
from fairseq_neurons.interventions.edits import EraseHeads
from fairseq_neurons.model.architectures.base import FAMILIES
from fairseq_neurons.model.architectures.transformer import TransformerSites

SOURCES = ["My sister lives in a very old house.", "", "Run!", "Where are the keys?"]
TARGETS = ["Mi hermana vive en una casa muy vieja.", "", "¡Corre!", "¿Dónde están las llaves?"]
ATTENTIONS = {"encoder.1.heads": "self_attn", "decoder.0.heads": "self_attn", "decoder.1.cross_heads": "encoder_attn"}


def attention_at(member, site):
    side, layer, _ = site.split(".")
    return member.get_submodule(f"{side}.layers.{layer}.{ATTENTIONS[site]}")


def forced(model, member, line):
    """Stock fairseq's log-probability of one target."""
    source, target = model.encode(SOURCES[line])[None], model.encode(TARGETS[line])[None]
    logits = member(source, torch.tensor([source.numel()]), target.roll(1, 1))[0]
    return logits.log_softmax(-1).gather(2, target[..., None]).sum()


@pytest.fixture
def fused_calls(monkeypatch):
    calls, fused = [], torch.nn.functional.multi_head_attention_forward
    monkeypatch.setattr(
        torch.nn.functional, "multi_head_attention_forward", lambda *a, **k: calls.append(1) or fused(*a, **k)
    )
    return calls


@pytest.mark.parametrize("site", ATTENTIONS)
def test_erasing_a_head_equals_cutting_its_weights(transformer, site):
    member = transformer.models[0]
    cut = copy.deepcopy(member)
    attention_at(cut, site).out_proj.weight.data[:, 48:96] = 0
    with intervene(transformer, EraseHeads([1], site=site)):
        erased = forced(transformer, member, 0)
    torch.testing.assert_close(erased, forced(transformer, cut, 0))
    assert abs(erased - forced(transformer, member, 0)) > 1e-3


def test_only_a_tapped_attention_leaves_the_fused_path_and_only_in_its_thread(transformer, fused_calls):
    def count():
        fused_calls.clear()
        forced(transformer, transformer.models[0], 2)
        return len(fused_calls)

    untouched = count()
    with intervene(transformer, ScaleNeurons({0: 2}, site="encoder.1.heads")):
        assert count() == untouched - 1 > 0
        elsewhere = []
        thread = threading.Thread(target=lambda: elsewhere.append(count()))
        thread.start()
        thread.join()
    assert [count()] == elsewhere == [untouched]


@pytest.fixture
def users_sites():
    class WithValues(TransformerSites):
        def sites(self):
            attention = self.model.encoder.layers[0].self_attn
            return super().sites() | {
                "encoder.0.values": Site.output_of(attention.v_proj, 192, time_first=True),
                "encoder.0.mixed": Site.output_of(attention.out_proj, 192, time_first=True),
                "encoder.0.read": Site.input_of(attention, 192, time_first=True),
            }

    yield
    FAMILIES.remove(WithValues)


@pytest.mark.parametrize(
    ("site", "rows", "columns"),
    [("values", ["v_proj"], []), ("mixed", ["out_proj"], []), ("read", [], ["q_proj", "k_proj", "v_proj"])],
)
def test_a_users_site_inside_a_fused_attention_acts(transformer, users_sites, site, rows, columns, tmp_path):
    def states(model, name):
        return np.array(extract(model, SOURCES, tmp_path / f"{name}.store").activations)

    with intervene(transformer, Erase(range(100), site=f"encoder.0.{site}")):
        edited = states(transformer, "edited")
    assert np.abs(edited - states(transformer, "clean")).max() > 0.01
    cut = copy.copy(transformer)
    cut._modules = {"models": copy.deepcopy(transformer.models)}
    attention = cut.models[0].encoder.layers[0].self_attn
    for name in rows:
        attention.get_submodule(name).weight.data[:100] = 0
        attention.get_submodule(name).bias.data[:100] = 0
    for name in columns:
        attention.get_submodule(name).weight.data[:, :100] = 0
    np.testing.assert_allclose(edited, states(cut, "cut"), atol=1e-4)


def test_importance_is_the_gradient_by_a_gate(transformer):
    """Scaling a head's columns of `out_proj` is a gate too, and stock fairseq has the gradient by those."""
    member = copy.deepcopy(transformer.models[0]).requires_grad_()
    ranking = rank_heads(transformer, SOURCES, TARGETS)
    scores = dict(zip(zip(ranking.sites, ranking.neurons.tolist(), strict=True), ranking.scores, strict=True))
    assert len(scores) == 28 and list(ranking.scores) == sorted(ranking.scores, reverse=True)
    for site in ATTENTIONS:
        weight = attention_at(member, site).out_proj.weight
        slopes = [torch.autograd.grad(forced(transformer, member, line), weight)[0] for line in (0, 2, 3)]
        expected = sum((weight * slope).sum(dim=0).view(4, 48).sum(dim=1).abs() for slope in slopes)
        assert [scores[site, head] for head in range(4)] == pytest.approx(expected.tolist(), abs=1e-3)


def test_the_intervals_are_scipys_bootstrap_over_sentences_and_are_saved(transformer, tmp_path):
    sources, targets = ((BUNDLE / f"sample.{side}").read_text("utf-8").splitlines()[:24] for side in ("en", "es"))
    site = "decoder.1.cross_heads"
    ranking = rank_heads(transformer, sources, targets, tmp_path, sites=site)
    alone = [rank_heads(transformer, [one], [other], sites=site) for one, other in zip(sources, targets, strict=True)]
    best = [each.scores[each.place_of(ranking.neurons[0])] for each in alone]
    expected = scipy.stats.bootstrap([best], np.sum, method="percentile", random_state=0).confidence_interval
    assert ranking.intervals[0] == pytest.approx(tuple(expected), abs=0.1 * (expected.high - expected.low))
    saved = load_ranking(tmp_path / "heads.importance.json")
    np.testing.assert_array_equal(saved.intervals, ranking.intervals)
    assert f"head {ranking.neurons[0]} of {site}" in saved.findings()[0]
    (drawing,) = saved.figures()
    np.testing.assert_allclose(drawing.draw().axes[0].lines[0].get_xdata(), ranking.scores)


def test_several_references_give_the_mean_of_their_scores(transformer, transformer_flags, tmp_path):
    def by_head(ranking):
        return ranking.scores[np.lexsort([ranking.neurons, ranking.sites])]

    others = ["Mi hermana vive en una casa antigua.", "", "¡Corran!", "¿En dónde están las llaves?"]
    expected = np.mean([by_head(rank_heads(transformer, SOURCES, each)) for each in (TARGETS, others)], axis=0)
    table = write_lines(
        tmp_path / "both", [f"{one}\t{other}".strip() for one, other in zip(TARGETS, others, strict=True)]
    )
    np.testing.assert_allclose(by_head(rank_heads(transformer, SOURCES, table)), expected, rtol=1e-5)
    texts = ["--source", write_lines(tmp_path / "en", SOURCES), "--output", tmp_path / "out"]
    texts += ["--reference", write_lines(tmp_path / "a", TARGETS), "--reference", write_lines(tmp_path / "b", others)]
    heads_command.main(list(map(str, transformer_flags + texts)))
    np.testing.assert_allclose(by_head(load_ranking(tmp_path / "out" / "heads.importance.json")), expected, rtol=1e-4)


def test_attention_weights_are_fairseqs_own(transformer):
    member = transformer.models[0]
    result = attention_weights(transformer, SOURCES, TARGETS)
    assert [sentence.line for sentence in result.sentences] == [0, 2, 3]
    for sentence in result.sentences:
        given = {}

        def keep(attention, _, keywords, given=given):
            given[attention] = {**keywords, "need_head_weights": True, "static_kv": True}

        hooks = [attention_at(member, site).register_forward_pre_hook(keep, with_kwargs=True) for site in ATTENTIONS]
        forced(transformer, member, sentence.line)
        for hook in hooks:
            hook.remove()
        for site in ATTENTIONS:
            attention = attention_at(member, site)
            expected = attention(**given[attention])[1][:, 0]
            np.testing.assert_allclose(sentence.weights[site], expected.detach(), atol=1e-5)
    assert result.sentences[2].source_tokens == ["Where", "are", "the", "keys", "?", "</s>"]
    assert result.sentences[2].target_tokens[:2] == ["</s>", "¿"]


@pytest.mark.slow
def test_attention_with_language_tags(zoo):
    for sentence in attention_weights(zoo.model("tagged"), LINES, beam=1).sentences:
        assert sentence.source_tokens == ["__en__", *zoo.split(LINES[sentence.line]).split(), "</s>"]
        assert sentence.target_tokens[:2] == ["</s>", "__es__"]
        for weights in sentence.weights.values():
            np.testing.assert_allclose(weights.sum(axis=2), 1, atol=1e-5)


def test_a_long_sentence_is_drawn_a_page_wide_with_each_head_in_its_place(transformer):
    result = attention_weights(transformer, [" ".join(SOURCES * 4)], [" ".join(TARGETS * 4)], sites="*cross_heads")
    (sentence,) = result.sentences
    assert len(sentence.source_tokens) > 50
    (drawing,) = result.figures()
    figure = drawing.draw()
    assert max(figure.get_size_inches()) < 7
    grid = figure.axes[0].images[0].get_array()
    rows, columns = len(sentence.target_tokens), len(sentence.source_tokens)
    np.testing.assert_array_equal(grid[:rows, :columns], sentence.weights["decoder.0.cross_heads"][0])
    np.testing.assert_array_equal(grid[-rows:, -columns:], sentence.weights["decoder.1.cross_heads"][3])


def test_what_has_no_heads_is_refused(model, transformer):
    with pytest.raises(InputError, match="no attention heads"):
        rank_heads(model, SOURCES, TARGETS)
    with pytest.raises(InputError, match="'encoder.0' has no heads"):
        attention_weights(transformer, SOURCES, sites="encoder.0")
    with pytest.raises(InputError, match="line 2 is blank"):
        rank_heads(transformer, SOURCES, ["a", "b", "c", "d"])


@pytest.mark.slow
def test_the_command_writes_a_ranking_that_erase_takes(transformer, transformer_flags, tmp_path, capsys):
    texts = ["--source", write_lines(tmp_path / "en", SOURCES), "--reference", write_lines(tmp_path / "es", TARGETS)]
    command = [*transformer_flags, "--output", tmp_path, "--neuron-site", "*.cross_heads"]
    heads_command.main([*map(str, command + texts), "--attention", "2"])
    assert "all 8 heads" in capsys.readouterr().out
    saved = Attention.read(tmp_path / "attention.json")
    expected = attention_weights(transformer, SOURCES, TARGETS).sentences[1].weights["decoder.1.cross_heads"]
    np.testing.assert_allclose(saved.sentences[1].weights["decoder.1.cross_heads"], expected, atol=1e-5)
    drawn = sorted(path.stem for path in tmp_path.glob("*.pdf"))
    assert drawn == ["attention-1-cross", "attention-3-cross", "heads.importance"]

    ranking = load_ranking(tmp_path / "heads.importance.json")
    options = {"amounts": [5], "random_rankings": 0, "beam": 1, "max_len_b": 20}
    sweep = erasure_sweep(transformer, [ranking], SOURCES[:3], TARGETS[:3], tmp_path / "sweep", **options)
    best = zip(ranking.sites[:5], ranking.neurons.tolist(), strict=False)
    lines = [line for line in SOURCES[:3] if line]
    with intervene(transformer, [Erase(range(48 * head, 48 * head + 48), site=site) for site, head in best]):
        expected = transformer.translate(lines, beam=1, max_len_b=20)
    written = (tmp_path / "sweep" / sweep.points[0].translations).read_text("utf-8").splitlines()
    assert [line for line in written if line] == expected != transformer.translate(lines, beam=1)
    assert "give --reference" in refusal(heads_command.main, command + texts[:2], capsys)
