import re

import pytest
import torch
from fairseq import options, tasks
from fairseq.data import Dictionary
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models.lstm import LSTMModel
from hypothesis import given
from hypothesis import strategies as st
from support import TINY_CHARCNN, USER_DIR, printed, run, train

from fairseq_neurons import BUNDLE, InputError
from fairseq_neurons.plugin.models.charcnn import CharCNNEmbedder


def embedder(words=()):
    torch.manual_seed(0)
    dictionary = Dictionary()
    tokens = torch.tensor([dictionary.add_symbol(word) for word in words], dtype=torch.long)
    sizes = {"char_dim": 8, "kernel_widths": [2, 5], "filters": [8, 12], "highway_layers": 2, "max_word_length": 12}
    return CharCNNEmbedder(dictionary, **sizes, layer_norm=True), tokens


def build(data, flags):
    args = options.parse_args_and_arch(options.get_training_parser(), [str(data), *flags.split()])
    cfg = convert_namespace_to_omegaconf(args)
    return tasks.setup_task(cfg.task).build_model(cfg.model)


@pytest.mark.slow
def test_the_papers_sizes(toy_data):
    model = build(toy_data, "--arch lstm_charcnn")
    for side in (model.encoder, model.decoder):
        assert side.embed_tokens.convolutions[0].weight.shape == (1000, 25, 6)
        assert [highway.gate.bias.unique().item() for highway in side.embed_tokens.highways] == [-2, -2]
        assert (side.embed_tokens.max_word_length, side.hidden_size, side.num_layers) == (35, 500, 2)
    assert not model.encoder.bidirectional


@pytest.mark.slow
def test_widths_filters_and_direction_are_options(toy_data):
    model = build(toy_data, f"{TINY_CHARCNN} --char-kernel-widths 2,4 --char-filters 5,7 --encoder-bidirectional")
    assert [layer.weight.shape for layer in model.encoder.embed_tokens.convolutions] == [(5, 25, 2), (7, 25, 4)]
    tokens = torch.tensor([[4, 5, 2]])
    assert model.encoder(tokens, torch.tensor([3]))[0].shape == (3, 1, 48)
    assert model(tokens, torch.tensor([3]), tokens)[0].isfinite().all()


@pytest.mark.slow
def test_uniform_initialisation(toy_data):
    model = build(toy_data, f"{TINY_CHARCNN} --uniform-init 0.05")
    embed = model.encoder.embed_tokens
    characters = embed.characters(torch.arange(0, 0x3000, 7))
    for weights in (model.encoder.lstm.weight_hh_l0, characters, embed.highways[0].gate.bias + 2):
        assert 0.04 < weights.abs().max() <= 0.0501
    assert embed.norm.weight.eq(1).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--uniform-init 0", "give a positive number"),
        ("--char-kernel-widths 2,4 --char-filters 1,2,3", "one number of filters for each width"),
        ("--char-kernel-widths 0", "positive whole numbers"),
        ("--decoder-layers 3", "--decoder-layers equal"),
    ],
)
def test_impossible_sizes_are_refused(toy_data, flags, message):
    with pytest.raises(InputError, match=message):
        build(toy_data, f"{TINY_CHARCNN} {flags}")


@given(st.lists(st.text(min_size=1, max_size=20), min_size=2, max_size=6, unique=True))
def test_a_vector_depends_on_neither_the_batch_nor_the_cache(words):
    embed, tokens = embedder(words)
    alone = torch.cat([embed(token[None]) for token in tokens])
    torch.testing.assert_close(embed(tokens), alone, atol=1e-5, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(embed.eval()(tokens), alone, atol=1e-5, rtol=0)


def test_any_script_is_spelled_and_long_words_are_cut():
    words = ["cat", "Cat", "кот", "кит", "猫", "狗", "قط", "😀", "😺", "abcdefghij", "abcdefghijXYZ"]
    embed, tokens = embedder(words)
    vectors = embed(torch.cat([tokens, torch.arange(4)]))
    alike = (vectors[:, None] - vectors).abs().amax(dim=2).lt(1e-4).triu(1).nonzero().tolist()
    assert alike == [[9, 10]]


@pytest.mark.slow
def test_the_cache_follows_the_weights():
    embed, tokens = embedder(["cat", "dog"])
    with torch.inference_mode():
        first = embed.eval()(tokens[:1])
    with torch.no_grad():
        embed(tokens)
    saved = {name: weights.clone() for name, weights in embed.state_dict().items()}
    embed.train()(tokens).pow(3).sum().backward()
    torch.optim.SGD(embed.parameters(), lr=1).step()
    with torch.no_grad():
        assert not torch.allclose(embed.eval()(tokens[:1]), first)
        embed.load_state_dict(saved)
        torch.testing.assert_close(embed(tokens[:1]), first)
        assert embed.double()(tokens).dtype == torch.float64


def test_no_input_weight_belongs_to_a_word():
    few, many = embedder(["a"])[0], embedder(map(str, range(99)))[0]
    assert few.state_dict().keys() == many.state_dict().keys()
    assert all(torch.equal(few.state_dict()[name], weights) for name, weights in many.state_dict().items())


def test_from_pretrained_spells_unseen_words():
    hub = LSTMModel.from_pretrained(str(BUNDLE), "model1.pt")
    assert "glorping" not in hub.src_dict
    tokens = torch.stack([hub.encode("It is glorping"), hub.encode("It is zxqvs")])
    states = hub.models[0].encoder(tokens, torch.tensor([4, 4]))[0]
    torch.testing.assert_close(states[1, 0], states[1, 1])
    assert (states[2, 0] - states[2, 1]).abs().max() > 0.05


def scores(result):
    return re.findall(r"^H-[01]\t(\S+)", result.stdout, re.MULTILINE)


@pytest.mark.slow
def test_stock_interactive_spells_unseen_words(toy_data, toy_run):
    command = ["fairseq-interactive", toy_data, "--user-dir", USER_DIR, "--path", toy_run / "checkpoint4.pt"]
    result = run(*command, stdin="the zebra\nthe walrus\n")
    assert printed(result, "S") == ["the zebra", "the walrus"]
    assert len(set(scores(result))) == 2


@pytest.mark.slow
def test_binarised_data_says_what_it_lost_and_the_cure_works(toy_text, toy_data, toy_run, tmp_path):
    model = ["--user-dir", USER_DIR, "--path", toy_run / "checkpoint4.pt", "--max-len-b", 10]
    lossy = run("fairseq-generate", toy_data, *model)
    words = len((toy_text / "test.en").read_text().split())
    assert re.search(
        rf"2 of the {words} source words in the 'test' data.*--dataset-impl raw", lossy.stdout + lossy.stderr
    )
    assert printed(lossy, "S")[:2] == ["the <unk>", "the <unk>"]

    dictionaries = ["--srcdict", toy_data / "dict.en.txt", "--tgtdict", toy_data / "dict.es.txt"]
    flags = ["-s", "en", "-t", "es", "--dataset-impl", "raw"]
    run("fairseq-preprocess", *flags, *dictionaries, "--testpref", toy_text / "test", "--destdir", tmp_path)
    kept = run("fairseq-generate", tmp_path, *flags, *model)
    assert "became <unk>" not in kept.stdout + kept.stderr
    assert printed(kept, "S")[:2] == ["the zebra", "the walrus"]
    assert len(set(scores(kept))) == 2


@pytest.mark.slow
def test_an_ensemble_with_a_word_model_survives_unseen_words(toy_data, toy_run, stock_lstm):
    path = f"{toy_run / 'checkpoint4.pt'}:{stock_lstm}"
    result = run("fairseq-interactive", toy_data, "--user-dir", USER_DIR, "--path", path, stdin="the zebra\n")
    assert len(printed(result, "H")) == 1


@pytest.mark.slow
def test_training_resumes_and_learns(toy_data, toy_run, tmp_path):
    bleu = '--eval-bleu --eval-bleu-args {"beam":2,"max_len_b":10}'
    resume = f"--restore-file {toy_run / 'checkpoint4.pt'} --max-epoch 25 --validate-interval 25 --save-interval 25"
    result = train(toy_data, tmp_path, f"{TINY_CHARCNN} {bleu} {resume}")
    log = result.stdout + result.stderr
    assert "epoch 004" not in log and "epoch 005" in log
    assert float(re.findall(r"\| bleu ([\d.]+)", log)[-1]) > 60
