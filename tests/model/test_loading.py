"""Loading a checkpoint: safely, with every flag honoured or refused, and holding what stock fairseq holds."""

import argparse
import logging
import os
import re
import shutil
import warnings

import pytest
import torch
from fairseq import checkpoint_utils, options
from fairseq.dataclass import utils as conversion
from fairseq.tasks import TASK_REGISTRY
from hydra.experimental import compose
from hypothesis import given
from hypothesis import strategies as st
from lookalikes import Lookalikes
from omegaconf import OmegaConf
from support import USER_DIR, run

from fairseq_neurons import InputError, load_model
from fairseq_neurons.compat.no_code import plain_value
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model.inputs.tokens import word_spans
from fairseq_neurons.model.loading.checkpoint import build_member, read_checkpoint
from fairseq_neurons.model.loading.weights import precision_among
from fairseq_neurons.text.words import Sentence, readable_bytes

CHECKPOINT = TRANSFORMER / "model1.pt"


@pytest.fixture(scope="module")
def convolutional(tmp_path_factory):
    return Lookalikes(tmp_path_factory.mktemp("lookalikes"))["ConvS2S"]


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def pickled_call(tmp_path):
    torch.save({"model": MakesAFolder(tmp_path / "ran")}, tmp_path / "bad.pt")
    yield tmp_path / "bad.pt"
    assert not (tmp_path / "ran").exists()


def test_a_pickled_call_is_refused_whatever_the_environment_says(pickled_call, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(InputError, match="mkdir, and loading that could run code"):
        load_model(TRANSFORMER, pickled_call)


def test_a_pickled_call_is_refused_whatever_fairseq_passes(pickled_call):
    import fairseq_neurons.plugin  # noqa: F401

    with pytest.raises(InputError, match="could run code"):
        checkpoint_utils.torch.load(pickled_call, map_location="cpu", weights_only=False)  # as on fairseq's git main


@pytest.mark.slow
def test_a_stock_command_refuses_a_pickled_call_in_one_line(pickled_call):
    command = ["fairseq-interactive", TRANSFORMER, "-s", "en", "-t", "es", "--path", pickled_call]
    result = run(*command, "--user-dir", USER_DIR, env={"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}, check=False)
    assert "could run code" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["decoder_attention", "encoder_layers"])
def test_a_setting_that_is_code_is_not_run(setting, convolutional, tmp_path):
    state = torch.load(convolutional.folder / "model.pt")
    setattr(state["cfg"]["model"], setting, f"__import__('os').mkdir({str(tmp_path / 'ran')!r})")
    torch.save(state, tmp_path / "bad.pt")
    with pytest.raises(InputError, match=f"its setting {setting} is code"):
        load_model(convolutional.folder, tmp_path / "bad.pt")
    command = ["fairseq-interactive", *convolutional.flags, "--path", tmp_path / "bad.pt", "--user-dir", USER_DIR]
    assert "is code" in run(*command, check=False).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("source", ["[(512, 3)] * 2 + [(1024, 1)]", " (0.9, 0.98)", "True", "{'a': -1e-3}", "1,2"])
def test_plain_settings_keep_their_values(source):
    assert plain_value(source) == eval(source)


@pytest.mark.parametrize(
    "source", ["len('a')", "().__class__", "[x for x in (1,)]", "f'{1}'", "9**9", "lambda: 0", "a b"]
)
def test_anything_else_is_code(source):
    with pytest.raises(InputError, match="is code"):
        plain_value(source)


def test_fairseqs_helpers_evaluate_no_code():
    from fairseq import utils

    import fairseq_neurons.plugin  # noqa: F401

    for helper in (utils.eval_bool, utils.eval_str_dict, utils.eval_str_list):
        with pytest.raises(InputError, match="is code"):
            helper("len('a')")
    assert utils.eval_bool(None, default=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"source_lang": "es", "target_lang": "en"}, "trained for en-es"),
        ({"target_lang": "en"}, "trained for en-es"),
        ({"num_shards": 2}, "--num-shards works in fairseq-generate but not here"),
        ({"shard_id": 1}, "--shard-id works"),
        ({"gen_subset": "valid"}, "--gen-subset works"),
        ({"model_overrides": "{'encoder_layers': 1}"}, "--model-overrides .* do not fit"),
    ],
)
def test_flags_that_would_give_a_wrong_result_are_refused(flags, message):
    with pytest.raises(InputError, match=message):
        load_model(TRANSFORMER, CHECKPOINT, **flags)


def test_a_language_may_be_renamed_and_an_idle_flag_gets_a_warning(tmp_path, caplog):
    shutil.copy(TRANSFORMER / "dict.en.txt", tmp_path)
    shutil.copy(TRANSFORMER / "dict.es.txt", tmp_path / "dict.zh_CN.txt")
    with caplog.at_level(logging.WARNING):
        model = load_model(tmp_path, CHECKPOINT, target_lang="zh_CN", nbest=3, beam=4, cpu=True)
    assert model.task.cfg.target_lang == "zh_CN"
    assert [record.message for record in caplog.records if record.levelno >= logging.WARNING] == [
        "--nbest has no effect here"
    ]


def test_a_loaded_model_translates_without_torchs_warnings_about_fairseq():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        load_model(TRANSFORMER, CHECKPOINT, cpu=True, max_len_b=3).translate(["the dog", "the big house"])
    assert [str(each.message) for each in caught if each.filename.startswith(torch.__path__[0])] == []


@pytest.mark.slow
@pytest.mark.parametrize("zipped", [True, False])
def test_the_weights_are_stock_fairseqs_and_outlive_their_file(zipped, tmp_path):
    path = tmp_path / "model.pt"
    torch.save(torch.load(CHECKPOINT), path, _use_new_zipfile_serialization=zipped)
    (ours,) = load_model(TRANSFORMER, path, cpu=True).models
    (stock,), _ = checkpoint_utils.load_model_ensemble([str(path)], {"data": str(TRANSFORMER)})
    path.write_bytes(bytes(path.stat().st_size))
    assert all(torch.equal(weight, stock.get_parameter(name)) for name, weight in ours.named_parameters())
    assert ours.decoder.output_projection.weight is ours.decoder.embed_tokens.weight


@pytest.mark.parametrize(("flag", "dtype"), [("--fp16", torch.float16), ("--bf16", torch.bfloat16)])
def test_weights_of_the_half_precision_that_is_asked_for_are_taken_as_they_are(flag, dtype, tmp_path):
    state = torch.load(CHECKPOINT)
    state["model"] = {name: weight.to(dtype) for name, weight in state["model"].items()}
    torch.save(state, tmp_path / "half.pt")
    name = "encoder.layers.0.fc1.weight"
    assert read_checkpoint(str(tmp_path / "half.pt"))["model"][name].dtype == torch.float32
    read = read_checkpoint(str(tmp_path / "half.pt"), keep=precision_among(["data", flag]))
    address = read["model"][name].data_ptr()
    task = TASK_REGISTRY["translation"].setup_task(OmegaConf.merge(read["cfg"].task, {"data": str(TRANSFORMER)}))
    member = build_member(read, task, argparse.Namespace(path=str(tmp_path / "half.pt"))).to(dtype)
    assert member.get_parameter(name).data_ptr() == address
    assert all(torch.equal(weight, state["model"][name]) for name, weight in member.named_parameters())


@pytest.mark.slow
def test_the_quick_configuration_is_hydras_own(monkeypatch):
    flags = "data -s en -t es --arch transformer --optimizer adam --lr 0.1 --tokenizer moses --update-freq 2"
    args = options.parse_args_and_arch(options.get_training_parser(), flags.split())
    quick, remembered = (OmegaConf.to_container(conversion.convert_namespace_to_omegaconf(args)) for _ in range(2))
    monkeypatch.setattr(conversion, "compose", compose)
    assert quick == remembered == OmegaConf.to_container(conversion.convert_namespace_to_omegaconf(args))


@given(st.lists(st.text("añ中😀“,.", min_size=1), min_size=1, max_size=5), st.randoms(use_true_random=False))
def test_bytes_cut_anywhere_are_traced_to_their_words(words, random):
    pieces, expected = [], []
    for number, word in enumerate(words):
        content = (" " * bool(number) + word).encode()
        cuts = [0, *(cut for cut in range(1, len(content)) if random.random() < 0.5), len(content)]
        expected.append(range(len(pieces), len(pieces) + len(cuts) - 1))
        pieces += [content[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]
    numbers = list(map(str, range(len(pieces))))
    assert Sentence("", " ".join(words), str, numbers, lambda _: readable_bytes(pieces)).spans == expected


def test_tags_are_no_words():
    from fairseq.data import Dictionary

    dictionary = Dictionary()
    row = [
        dictionary.add_symbol(piece) for piece in ["<MINED_DATA>", "__eng_Latn__", "▁a", "b", "▁c", "</s>", "[en_XX]"]
    ]
    assert word_spans(row, dictionary) == [range(2, 4), range(4, 5)]


def test_every_task_that_translates_text_has_a_twin_with_its_flags_and_ours():
    import fairseq_neurons.plugin  # noqa: F401

    def flags(task):
        parser = argparse.ArgumentParser()
        TASK_REGISTRY[task].add_args(parser)
        return set(parser._option_string_actions)

    names = [name for name in TASK_REGISTRY if re.match(r"(?!neuron_).*(translation|denoising|text_to_text)", name)]
    assert len(names) >= 11
    for name in names:
        assert flags(f"neuron_{name}") >= flags(name) | {"--erase-neurons", "--interventions"}
