"""Every site of every architecture, against what stock fairseq computes for one sentence at a time."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from fairseq.models.fconv import FConvModel
from support import refusal, write_lines
from zoo import BUILT_IN, LINES

from fairseq_neurons import (
    AddToNeurons,
    Erase,
    InputError,
    ScaleNeurons,
    SetNeurons,
    Store,
    erasure_sweep,
    extract,
    extract_sites,
    intervene,
    list_sites,
    rank,
)
from fairseq_neurons.cli import extract as extract_command
from fairseq_neurons.cli import sites as sites_command
from fairseq_neurons.model.identity import model_fingerprint

TARGETS = ["el grande ave", "gato ve el perro grande", "rojo", "grande perro", "el perro ve el grande rojo gato ave"]
TAGS = {"tagged": (["__en__"], ["</s>"], ["</s>", "__es__"]), "tags-for-eos": ([], ["__es__"], ["__es__"])}


def stock_states(zoo, kind, line, target):
    """By site, tokens × neurons, for the pieces of `line` or `target` alone. By torch's hooks and fairseq's outputs."""
    model = zoo.model(kind)
    member, found = model.models[0], {}
    before, after, start = TAGS.get(kind, ([], ["</s>"], ["</s>"]))
    source, target = zoo.split(line).split(), zoo.split(target).split() if isinstance(target, str) else target
    src, prev = (torch.tensor([[*map(model.src_dict.index, row)]]) for row in (before + source + after, start + target))

    def hook(module, name, taken=lambda inputs, output: inputs[0]):
        def keep(_, inputs, output):
            states = taken(inputs, output)
            found.setdefault(name, []).append(states.reshape(-1, states.size(-1)))

        return module.register_forward_hook(keep)

    def output(_, value):
        return value[0] if isinstance(value, tuple) else value

    def heads(name):
        """The fused attention calls no hook on `out_proj`, so they are computed here from what it was given."""

        def keep(attention, _, given, output):
            parts = attention.q_proj(given["query"]), attention.k_proj(given["key"]), attention.v_proj(given["key"])
            by_head = [part[:, 0].unflatten(1, (attention.num_heads, -1)).transpose(0, 1) for part in parts]
            mixed = torch.nn.functional.scaled_dot_product_attention(*by_head, given.get("attn_mask"))
            found[name] = [mixed.transpose(0, 1).flatten(1)]

        return keep

    encoder, decoder, hooks = member.encoder, member.decoder, []
    if kind == "lstm":
        hooks += [hook(cell, f"decoder.{n}", output) for n, cell in enumerate(decoder.layers)]
        hooks += [hook(decoder.fc_out, "decoder"), hook(decoder.embed_tokens, "decoder.embeddings", output)]
        states = encoder.embed_tokens(src[0])
        found["encoder.embeddings"] = [states]
        for n in range(2):
            layer = torch.nn.LSTM(states.size(-1), 8, bidirectional=True)
            weights = encoder.lstm.state_dict().items()
            layer.load_state_dict({name.replace(f"_l{n}", "_l0"): value for name, value in weights if f"_l{n}" in name})
            states = layer(states)[0]
            found[f"encoder.{n}"] = [states]
    elif kind == "fconv":
        hooks.append(hook(decoder.fc3, "decoder"))
        for side, stack in (("encoder", encoder), ("decoder", decoder)):
            hooks.append(hook(stack.fc1, f"{side}.embeddings"))
            for n, following in enumerate([*stack.convolutions[1:], stack.fc2]):  # the encoder pads an even kernel
                hooks.append(hook(following, f"{side}.{n}"))
    else:
        hooks.append(hook(decoder.output_projection, "decoder"))
        for side, stack in (("encoder", encoder), ("decoder", decoder)):
            hooks.append(hook(stack.layers[0], f"{side}.embeddings"))
            for n, layer in enumerate(stack.layers):
                hooks += [hook(layer, f"{side}.{n}", output), hook(layer.fc2, f"{side}.{n}.ffn")]
                for name, attention in {
                    "heads": layer.self_attn,
                    "cross_heads": getattr(layer, "encoder_attn", 0),
                }.items():
                    if attention:
                        hooks.append(attention.register_forward_hook(heads(f"{side}.{n}.{name}"), with_kwargs=True))
    attended = encoder(src, torch.tensor([src.size(1)]))
    decoder(prev, encoder_out=attended)
    found["encoder"] = [(attended[0] if kind == "lstm" else attended["encoder_out"][0]).flatten(0, 1)]
    for each in hooks:
        each.remove()
    pieces = {"e": slice(len(before), len(before) + len(source)), "d": slice(len(start), None)}
    return {name: torch.cat(steps)[pieces[name[0]]].detach().numpy() for name, steps in found.items()}


def by_word(zoo, line, states):
    return np.split(states, np.cumsum([len(zoo.split(word).split()) for word in line.split()])[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("kind", BUILT_IN)
def test_every_site_is_read_as_stock_fairseq_computes_it(zoo, kind, tmp_path):
    model = zoo.model(kind)
    stock = [stock_states(zoo, kind, *pair) for pair in zip(LINES, TARGETS, strict=True)]
    assert {site: states.shape[1] for site, states in stock[0].items()} == list_sites(model)
    assert len(zoo.split(LINES[0]).split()) > len(LINES[0].split())
    for pool, take in {"last": lambda x: x[-1], "first": lambda x: x[0], "mean": lambda x: x.mean(axis=0)}.items():
        stores = extract_sites(model, LINES, tmp_path / pool / "m.store", "all", target=TARGETS, pool=pool)
        for site, store in stores.items():
            text = TARGETS if site.startswith("decoder") else LINES
            words = [word for line, found in zip(text, stock, strict=True) for word in by_word(zoo, line, found[site])]
            np.testing.assert_allclose(store.activations, list(map(take, words)), atol=2e-5, rtol=1e-4, err_msg=site)
            assert (store.path.name, store.origin.site) == (f"m.{site}.store", site)
            assert store.sentences() == [line.split() for line in text]


def searched(model, lines):
    best = [found[0] for found in model.generate([model.encode(line) for line in lines], beam=3)]
    return [one["tokens"].tolist() for one in best], torch.cat([one["positional_scores"] for one in best])


def assert_same(first, second):
    assert first[0] == second[0]
    torch.testing.assert_close(first[1], second[1], atol=1e-4, rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", BUILT_IN)
def test_an_edit_that_changes_nothing_gives_the_stock_search(zoo, kind):
    model = zoo.model(kind)
    with intervene(model, [ScaleNeurons({0: 1}, site=site) for site in list_sites(model)]):
        edited = searched(model, LINES)
    assert_same(edited, searched(model, LINES))
    assert not any("forward" in vars(module) for module in model.modules())


@pytest.mark.slow
@pytest.mark.parametrize("kind", BUILT_IN)
def test_edits_of_lines_and_words_follow_their_sentences_through_beam_search(zoo, kind):
    model = zoo.model(kind)
    stock = [searched(model, [line]) for line in LINES]
    for site in list_sites(model):
        edits = {0: (1.5, [0, 2]), 2: (-2, [1]), 3: (1, None)}
        added = {line: (dict.fromkeys(range(5), amount), words) for line, (amount, words) in edits.items()}
        with intervene(model, [AddToNeurons(by, site=site, words=at, lines=[n]) for n, (by, at) in added.items()]):
            together = searched(model, LINES)
        alone = list(stock)
        for line, (amounts, words) in added.items():
            with intervene(model, AddToNeurons(amounts, site=site, words=words)):
                alone[line] = searched(model, [LINES[line]])
            assert not torch.equal(alone[line][1], stock[line][1]), site
        assert_same(together, ([tokens for (tokens,), _ in alone], torch.cat([scores for _, scores in alone])))


@pytest.mark.slow
@pytest.mark.parametrize("kind", BUILT_IN)
def test_an_edit_lands_on_its_word_and_flows_only_onwards(zoo, kind, tmp_path):
    model = zoo.model(kind)
    sites = list(list_sites(model))

    def read(pool):
        stores = extract_sites(model, LINES, tmp_path / pool, sites, target=TARGETS, pool=pool, overwrite=True)
        return {site: np.array(store.activations) for site, store in stores.items()}

    before = read("mean")
    for place, site in enumerate(sites):
        with intervene(model, SetNeurons({3: 7.0}, site=site, words=[1])):
            after = read("mean")
        text = TARGETS if site.startswith("decoder") else LINES
        assert (after[site][:, 3] == 7).tolist() == [n == 1 for line in text for n in range(len(line.split()))]
        changed = [name for name in sites if not np.allclose(after[name], before[name], atol=1e-5)]
        fed_back = kind == "lstm" and site == "decoder.1"  # into decoder.0 at the next step
        assert changed[0] == ("decoder.0" if fed_back else site) and "decoder" in changed
        assert set(changed) >= {name for name in sites[place:] if name[0] == site[0]}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lstm", "pre-norm", "fconv", "tagged"])
def test_a_search_under_decoder_edits_scores_as_one_pass_over_its_result(zoo, kind):
    model = zoo.model(kind)
    with intervene(model, AddToNeurons({1: 2, 4: -1}, site="decoder.0", words=[1, 2])):
        (tokens,), scores = searched(model, LINES[:1])
        source = next(iter(model._build_batches([model.encode(LINES[0])], False)))["net_input"]
        logits = model.models[0](**source, prev_output_tokens=torch.tensor([[2, *tokens[:-1]]]))[0]
    torch.testing.assert_close(logits[0].log_softmax(-1)[range(len(tokens)), tokens], scores, atol=1e-4, rtol=1e-3)


@pytest.mark.slow
def test_erasing_hidden_units_equals_cutting_their_weights(zoo):
    model, cut = zoo.model("post-norm"), zoo.load("post-norm")
    cut.models[0].encoder.layers[0].fc2.weight.data[:, :12] = 0
    cut.models[0].decoder.layers[1].fc2.weight.data[:, 5:] = 0
    with intervene(model, [Erase(range(12), site="encoder.0.ffn"), Erase(range(5, 24), site="decoder.1.ffn")]):
        assert_same(searched(model, LINES), searched(cut, LINES))


@pytest.mark.slow
def test_erasing_an_inner_lstm_layer_equals_cutting_the_next_ones_weights(zoo):
    model, cut = zoo.model("lstm"), zoo.load("lstm")
    for name in ("weight_ih_l1", "weight_ih_l1_reverse"):
        cut.models[0].encoder.lstm.get_parameter(name).data[:, 6:11] = 0
    with intervene(model, Erase(range(6, 11), site="encoder.0")):
        assert_same(searched(model, LINES), searched(cut, LINES))


@pytest.mark.slow
def test_both_of_fconvs_memories_are_erased(zoo):
    model = zoo.model("fconv")
    with intervene(model, Erase(range(12))):
        assert_same(searched(model, ["cat"]), searched(model, ["the big dog"]))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lstm", "fconv", "tagged", "tags-for-eos"])
def test_decoder_sites_on_the_models_own_translation(zoo, kind, tmp_path):
    model, lines = zoo.model(kind), [LINES[0], "", *LINES[1:]]
    own = extract(model, lines, tmp_path / "own.store", site="decoder.1")
    wanted = [model.translate(line).replace("__es__", "").split() if line else [] for line in lines]
    assert own.sentences() == wanted and own.words == sum(map(len, wanted)) > 5
    pieces = model.string(model.generate(model.encode(LINES[0]))[0]["tokens"]).replace("__es__", "").split()
    ends = [place for place, piece in enumerate(pieces) if not piece.endswith("@@") or place == len(pieces) - 1]
    expected = stock_states(zoo, kind, LINES[0], pieces)["decoder.1"][ends]
    np.testing.assert_allclose(own.activations[: len(ends)], expected, atol=1e-4)


@pytest.mark.slow
def test_a_fingerprint_and_a_sweep_do_not_depend_on_how_fconv_was_loaded(zoo, tmp_path):
    subwords = {"bpe": "subword_nmt", "bpe_codes": str(zoo.codes), "min_len": 12}
    hub = FConvModel.from_pretrained(
        str(zoo.checkpoint("fconv").parent), "checkpoint_last.pt", str(zoo.data), **subwords
    )
    store = extract(zoo.model("fconv"), LINES[1:], tmp_path / "s.store", site="encoder.1")
    ranking = rank([store], methods="variance")["s.variance"]
    assert model_fingerprint(zoo.load("fconv", fp16=True).models[0]) == store.origin.model
    options = {"amounts": [5], "random_rankings": 0, "beam": 2, "max_len_b": 20}  # it was prepared for beam 5
    sweep = erasure_sweep(hub, [ranking], LINES, TARGETS, tmp_path / "sweep", **options)
    with intervene(zoo.model("fconv"), Erase(list(ranking.top(5)), site="encoder.1")):
        expected = zoo.model("fconv").translate(LINES, beam=2)
    assert (tmp_path / "sweep" / sweep.points[0].translations).read_text().splitlines() == expected
    half = extract(zoo.load("post-norm", fp16=True), LINES, tmp_path / "half.store", site="decoder", target=TARGETS)
    whole = extract(zoo.model("post-norm"), LINES, tmp_path / "whole.store", site="decoder", target=TARGETS)
    assert half.origin == replace(whole.origin, settings=whole.origin.settings | {"precision": "float16"})
    assert 0 < np.abs(half.activations - whole.activations).max() < 0.1


@pytest.mark.slow
def test_a_sweep_in_the_decoder_with_the_mean(zoo, tmp_path):
    model = zoo.model("tagged")
    store = extract(model, LINES, tmp_path / "s.store", site="decoder.0.ffn")
    ranking = rank([store], methods="variance")["s.variance"]
    options = {"amounts": ["50%"], "replacement": "mean", "random_rankings": 1}
    sweep = erasure_sweep(model, [ranking], LINES, TARGETS, tmp_path, **options)
    with intervene(model, Erase(ranking.top(12), mean=store)):
        expected = [line.removeprefix("__es__ ") for line in model.translate(LINES)]
    assert (tmp_path / sweep.points[0].translations).read_text().splitlines() == expected
    assert (sweep.settings["site"], sweep.points[-1].total) == ("decoder.0.ffn", 24)
    with pytest.raises(InputError, match="holds a different result, made with a difference in .*languages"):
        erasure_sweep(zoo.load("tagged", target_lang="fr"), [ranking], LINES, TARGETS, tmp_path, **options)
    with pytest.raises(InputError, match="ranks the site 'decoder.0.ffn'"):
        erasure_sweep(model, [ranking], LINES, TARGETS, tmp_path / "encoder", site="encoder")


@pytest.mark.slow
def test_the_commands(zoo, tmp_path, capsys):
    sites_command.main(list(map(str, zoo.flags("tagged"))))
    listed = capsys.readouterr().out.split()
    assert listed[:8] == ["site", "neurons", "encoder.embeddings", "16", "encoder.0.heads", "16", "encoder.0.ffn", "24"]
    source, target = write_lines(tmp_path / "en", LINES), write_lines(tmp_path / "es", TARGETS)
    command = [*zoo.flags("pre-norm"), "--input", source, "--output", tmp_path / "t.store"]
    extract_command.main([*map(str, command), "--neuron-site", "encoder.?,decoder", "--target", str(target)])
    stores = {path.name: Store(path).origin.text_name for path in tmp_path.glob("*.store")}
    assert stores == {"t.encoder.0.store": "en", "t.encoder.1.store": "en", "t.decoder.store": "es"}

    def refused(*flags):
        return refusal(extract_command.main, [*command, *flags], capsys)

    assert "no site 'encoder.2': choose from those that" in refused("--neuron-site", "encoder.2")
    assert "only at decoder sites" in refused("--target", target)
    write_lines(target, ["a", "", "b", "c", "d"])
    assert "es, line 2 is blank" in refused("--neuron-site", "decoder", "--target", target)
    write_lines(target, ["a", "b", "c " * 1024, "d", "e"])
    assert "es, line 3 is longer" in refused("--neuron-site", "decoder", "--target", target)
    assert "nowhere: no such file; check --bpe-codes" in refused("--bpe-codes", tmp_path / "nowhere")
    assert "es: not a file that --bpe subword_nmt can read" in refused("--bpe-codes", write_lines(target, ["a b c"]))
    untold = [zoo.data, "--path", zoo.checkpoint("tagged")]
    assert "translates en-es, en-fr: choose one direction" in refusal(sites_command.main, untold, capsys)
