"""Hugging Face models by name, in every form that they are saved in, and under fairseq's own commands."""

import json
import os
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
from fairseq.models.transformer import TransformerModel
from hub_models import T5_SMALL, lines
from support import USER_DIR, assert_one_line, blocks, counting, printed, refusal, run, write_lines

from fairseq_neurons import (
    InputError,
    SetNeurons,
    import_model,
    intervene,
    list_words,
    load_model,
    read_states,
    score_translations,
)
from fairseq_neurons.cli import import_, sites
from fairseq_neurons.model.loading.importing import cache

pytestmark = pytest.mark.slow

SOURCES, TARGETS = lines("en")[:6], lines("es")[:6]
PLUGIN = ["--user-dir", USER_DIR, "--task", "neuron_translation", "--cpu", "--max-len-b", 12]
EN_ES = {"source_lang": "en", "target_lang": "es", "cpu": True}


def scores(model):
    return np.concatenate([each.log_probabilities for each in score_translations(model, SOURCES, TARGETS)])


def changed_copy(folder, place, file="config.json", **changes):
    shutil.copytree(folder, place)
    (place / file).write_text(json.dumps(json.loads((place / file).read_text("utf-8")) | changes))
    return place


def test_the_papers_sentence_by_name_then_offline_and_without_transformers(hub, t5_small):
    assert t5_small.translate("The committee supported the efforts of the authorities.") == (
        "Le comité a appuyé les efforts des autorités."
    )
    example = "import sys; sys.modules['transformers'] = None\n" + blocks("docs/hugging-face.md", "python")[0]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(hub.home / "empty"), "XDG_CACHE_HOME": str(hub.home / "cache")}
    untouched, edited = run(sys.executable, "-c", example, env=offline).stdout.splitlines()[-2:]
    assert untouched == "Le comité a appuyé les efforts des autorités." != edited


@pytest.mark.parametrize("form", ["shards", "bin", "old bin in shards", "float16", "bfloat16"])
def test_every_form_of_the_weights(hub, tiny_t5, form, tmp_path):
    theirs, tokenizer = hub.theirs("t5")
    tokenizer.save_pretrained(tmp_path)
    theirs.to(getattr(torch, form, torch.float32)).save_pretrained(tmp_path, max_shard_size="40KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    if "bin" in form:  # which only earlier versions of transformers write
        for path in tmp_path.glob("model*"):
            path.unlink()
        weights = theirs.state_dict()
        files = {name: f"pytorch_model-0000{place % 2 + 1}-of-00002.bin" for place, name in enumerate(weights)}
        if form == "bin":
            files = dict.fromkeys(weights, "pytorch_model.bin")
        else:
            (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": files}))
        for file in set(files.values()):
            part = {name: weights[name] for name in weights if files[name] == file}
            torch.save(part, tmp_path / file, _use_new_zipfile_serialization=form == "bin")
    ours = load_model(tmp_path, **EN_ES)
    wanted = theirs.encoder.block[1].layer[1].DenseReluDense.wo.weight.float()
    assert torch.equal(ours.models[0].encoder.layers[1].fc2.weight, wanted)
    if "16" not in form:
        assert np.array_equal(scores(ours), scores(tiny_t5))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_code_of_a_model_is_run(hub, tmp_path):
    folder = shutil.copytree(hub.folder("t5"), tmp_path / "pickled", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({"shared.weight": Payload(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="could run code"):
        load_model(folder, **EN_ES)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "file", "changes", "message"),
    [
        ("t5", "config.json", {"model_type": "gpt2"}, "family 'gpt2'.*choose a model of T5"),
        ("t5", "config.json", {"auto_map": {"AutoModel": "own.Model"}}, "code of its own"),
        ("t5", "config.json", {"d_ff": 41}, "do not fit its config.json, first at decoder.layers.0.fc1"),
        ("mbart", "tokenizer_config.json", {"tokenizer_class": "BartphoTokenizer"}, "has a BartphoTokenizer"),
        ("bart", "config.json", {"activation_function": "mish"}, "activation 'mish'"),
    ],
)
def test_what_cannot_be_imported_leaves_nothing(hub, name, file, changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        import_model(changed_copy(hub.folder(name), tmp_path / "model", file, **changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "source.spm"])
def test_a_damaged_file_is_named(hub, file, tmp_path):
    folder = shutil.copytree(hub.folder("opus"), tmp_path / "model")
    (folder / file).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match=f"{file} is damaged"):
        load_model(folder)


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("t5", "-s en -t ja", "no target language 'ja': choose -t from de, es, fr, or give a prompt"),
        ("t5", "-s en", "several target languages: give -t with one of de, es, fr"),
        ("t5", "-s de -t en", "no source language 'de'"),
        ("t5", "-t de --bpe gpt2", "remembers its own pieces: leave out --bpe"),
        ("t5", "-t de --tokenizer moses", "leave out --tokenizer"),
        ("t5", "-t de --fp16", "use --bf16"),
        ("t5", "-t de --erase-heads 1", "--erase-heads"),
        ("opus", "-s es -t en", "no source language 'es': choose -s from en"),
        ("opus-groups", "-s de -t it", "no target language 'it': choose -t from fra, spa"),
        ("nllb", "-s en -t zh", "several kinds of 'zh': give -t with one of zho_Hans, zho_Hant"),
        ("fsmt", "-t ru", "no target language 'ru'"),
    ],
)
def test_a_language_or_flag_that_does_not_fit(hub, name, flags, message, capsys):
    assert message in refusal(sites.main, [hub.folder(name), "--cpu", *flags.split()], capsys)


@pytest.mark.parametrize(
    ("name", "languages", "before"),
    [
        ("nllb", ("EN", "zh-Hant"), ["eng_Latn"]),
        ("madlad", (None, "zh_Hant"), ["▁", "<2zh_Hant>"]),
        ("opus-groups", ("nl", "fr"), [">>fra<<"]),
        ("opus", (None, None), []),
    ],
)
def test_any_code_of_a_language(hub, name, languages, before):
    (states,) = read_states(hub.ours(name, *languages), ["I go."])
    assert states.pieces[: states.word_of.index(0)] == before


@pytest.fixture
def refusing_hub():
    """It answers as the hub does, by the header that huggingface_hub reads."""

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(403 if "gated" in self.path else 404)
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "offline", "message"),
    [
        ("someone/gated", "0", "is gated: accept its terms"),
        ("someone/unknown", "0", "check the name"),
        ("someone/unknown", "1", "cannot be reached: connect once"),
        ("no/such/folder", "0", "neither a folder nor the name"),
        (".", "0", "give its folder and --path"),
    ],
)
def test_a_name_that_cannot_be_had(refusing_hub, name, offline, message, tmp_path):
    env = {"HF_ENDPOINT": refusing_hub, "HF_HUB_OFFLINE": offline, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    result = run("fairseq-neurons-sites", name, env=env | {"XDG_CACHE_HOME": str(tmp_path)}, check=False, cwd=tmp_path)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "fairseq-neurons").exists()


def test_it_is_imported_once_whatever_runs_at_the_same_time_or_was_stopped(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = shutil.copytree(hub.folder("t5"), tmp_path / "mine")
    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        counting(stopping, torch, "save", stop_after=0)
        cache.checkpoint_named(str(folder))
    assert not list(tmp_path.glob("cache/**/dict.txt"))

    imports = counting(monkeypatch, cache, "write_folder")
    with ThreadPoolExecutor() as pool:
        (checkpoint,) = set(pool.map(cache.checkpoint_named, [str(folder)] * 3))
    assert len(imports) == 1 and checkpoint.name == "mine.pt"

    shutil.copytree(hub.folder("flan"), folder, dirs_exist_ok=True)
    assert load_model(folder, **EN_ES).models[0].encoder.layers[0].gate is not None
    assert len(list(tmp_path.glob("cache/**/*.pt"))) == 1


@pytest.mark.parametrize("name", ["t5", "opus-groups", "nllb", "mbart", "bart", "fsmt"])
def test_the_command_that_import_prints_runs_with_an_edit_at_a_word(hub, name, tmp_path, capsys):
    import_.main([str(hub.folder(name)), "--output", str(tmp_path / "my model")])
    (command,) = (line for line in capsys.readouterr().out.splitlines() if "fairseq-interactive" in line)
    flags = "--cpu --max-len-b 12 --set-neurons 3=40 --at-words 1 --buffer-size 9 --batch-size 4"
    result = run("bash", "-c", f"{command} {flags}", stdin="\n".join(SOURCES))
    source, target = re.search(r" -s (\S+) -t (\S+)", command).groups()
    model = load_model(tmp_path / "my model", source_lang=source, target_lang=target, cpu=True, max_len_b=12)
    untouched = model.translate(SOURCES)
    with intervene(model, SetNeurons({3: 40}, words=[1])):
        assert printed(result, "D") == model.translate(SOURCES) != untouched


@pytest.mark.parametrize("name", ["t5", "opus-groups", "m2m", "mbart"])
def test_fairseq_scores_and_trains_on_binarised_data_as_we_score_the_text(hub, name, tmp_path):
    model = hub.ours(name)
    checkpoint = import_model(hub.folder(name), tmp_path / "model")
    write_lines(tmp_path / "text.en", map(model.bpe.encode, SOURCES))
    write_lines(tmp_path / "text.es", map(model.bpe.target.encode, TARGETS))
    parts = [f"--{part}pref={tmp_path}/text" for part in ("train", "valid", "test")]
    dictionaries = [f"--{side}dict={tmp_path}/model/dict.txt" for side in ("src", "tgt")]
    data = [tmp_path / "data", "-s", "en", "-t", "es"]
    run("fairseq-preprocess", "--destdir", *data, *parts, *dictionaries)

    flags = f"--arch {model.task.imported.settings['arch']} --optimizer adam --lr 0.01 --max-tokens 999 --max-epoch 3"
    training = [*data, *PLUGIN[:-2], *flags.split(), "--save-dir", tmp_path, "--num-workers", 0, "--dropout", 0]
    log = run("fairseq-train", *training, "--finetune-from-model", checkpoint, "--log-format", "json").stdout
    first_loss = float(log.split('"train_loss": "')[1].split('"')[0])
    tuned = load_model(tmp_path / "data", tmp_path / "checkpoint_last.pt", cpu=True)
    assert scores(tuned).mean() > scores(model).mean() + 0.2
    if name != "m2m":  # whose forced tag counts in fairseq's loss
        assert first_loss == pytest.approx(-scores(model).mean() / np.log(2), abs=2e-3)

    edit = ["--set-neurons", "3=40", "--at-words", "1", "--score-reference"]
    result = run("fairseq-generate", *data, *PLUGIN, "--path", tmp_path / "checkpoint_last.pt", *edit)
    found = [float(score) for line in printed(result, "P") for score in line.split()[name == "m2m" :]]
    with intervene(tuned, SetNeurons({3: 40}, words=[1])):
        wanted = scores(tuned) / np.log(2)
    assert printed(result, "T") == TARGETS
    assert np.allclose(found, wanted, atol=2e-3)


def test_the_manuals_commands(hub, tmp_path):
    for part in ("train", "valid"):
        write_lines(tmp_path / f"{part}.en", SOURCES)
        write_lines(tmp_path / f"{part}.fr", TARGETS)
    script = "\n".join(blocks("docs/hugging-face.md", "sh")).replace(T5_SMALL, str(hub.folder("t5")))
    script = script.replace("--input", "--max-len-b 9 --input").replace("--scoring", "--max-len-b 9 --scoring")
    assert "Generate valid with beam=5: BLEU" in run("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path).stdout


def test_ways_of_running_it_that_would_lose_its_pieces_are_refused(hub, tmp_path):
    checkpoint = import_model(hub.folder("t5"), tmp_path)
    with pytest.raises(InputError, match="use load_model"):
        TransformerModel.from_pretrained(str(tmp_path), source_lang="en", target_lang="es").translate("I go.")
    stock = ["fairseq-interactive", tmp_path, "--path", checkpoint, "-s", "en", "--user-dir", USER_DIR]
    assert_one_line(run(*stock, "-t", "es", check=False), "add --task neuron_translation")
    assert_one_line(run(*stock, "-t", "ja", *PLUGIN[2:], check=False), "no target language 'ja'")


def test_a_prompt_of_ones_own(hub, tiny_t5):
    own = hub.ours("t5", target_lang="gl", source_prefix="translate English to Spanish:")
    assert np.array_equal(scores(own), scores(tiny_t5))
    (bare,) = read_states(hub.ours("t5", source_prefix=""), ["to"])
    assert bare.word_of[0] == 0
    (prompted,) = read_states(tiny_t5, ["to"])  # which is in the prompt too
    assert prompted.word_of.index(0) == len(prompted.pieces) - len(bare.pieces)
    assert list_words(tiny_t5, "to") == [("to", bare.pieces[:-1])]
