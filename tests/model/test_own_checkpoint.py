"""The pages for those who bring a checkpoint, run as they are printed."""

import json
import shutil

import pytest
from support import ROOT, blocks, printed, run, write_lines
from zoo import LINES

from fairseq_neurons.demo import BUNDLE, TRANSFORMER

pytestmark = pytest.mark.slow


def test_use_your_own_checkpoint(sample, tmp_path, monkeypatch, capsys):
    shutil.copytree(TRANSFORMER, tmp_path / "data-bin")
    (tmp_path / "data-bin" / "model1.pt").rename(tmp_path / "checkpoint_best.pt")
    (tmp_path / "data-bin" / "bpecodes").rename(tmp_path / "bpecodes")
    for name, lines in {"valid.en": sample[0][:200], "test.en": sample[0][-8:], "test.es": sample[1][-8:]}.items():
        write_lines(tmp_path / name, lines)
    script = "\n".join(blocks("docs/own-checkpoint.md", "sh"))
    result = run("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path)
    for shown in blocks("docs/own-checkpoint.md", "text"):
        assert all(line in result.stdout for line in shown.splitlines() if line != "...")
    assert len(printed(result, "D")) == 2 and (tmp_path / "similarity" / "similarity.png").exists()
    assert json.loads((tmp_path / "erasure" / "erasure.json").read_text())["untouched"]["bleu"] > 10

    monkeypatch.chdir(tmp_path)
    (example,) = blocks("docs/own-checkpoint.md", "python")
    exec(example, {})
    assert "jardín" in capsys.readouterr().out


def test_a_new_architecture_in_the_users_own_user_dir(zoo, tmp_path):
    (module,) = blocks("docs/new-architecture.md", "python")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(module)
    flags = [*zoo.flags("lightconv"), "--user-dir", tmp_path / "mine"]
    assert [run("fairseq-neurons-sites", *flags).stdout] == blocks("docs/new-architecture.md", "text")
    command, text = ["fairseq-interactive", *flags, "--task", "neuron_translation"], "\n".join(LINES)
    stock = printed(run(*command, stdin=text), "P")
    for site in ("encoder.0", "encoder", "decoder.1"):
        edit = json.dumps({"op": "add", "neurons": "0-7", "value": 3, "line": 2, "words": 0, "site": site})
        edited = printed(run(*command, "--interventions", write_lines(tmp_path / "e", [edit]), stdin=text), "P")
        assert [line for line in range(len(LINES)) if edited[line] != stock[line]] == [2]


@pytest.mark.parametrize("spelling", ["user_dir", "./user_dir/", "link", "link/"])
def test_any_spelling_of_the_user_dir(spelling, model, tmp_path):
    shutil.copytree(ROOT / "user_dir", tmp_path / "user_dir")
    (tmp_path / "link").symlink_to(ROOT / "user_dir")
    command = ["fairseq-interactive", BUNDLE, "--path", BUNDLE / "model1.pt", "-s", "en", "-t", "es"]
    result = run(
        *command, "--task", "neuron_translation", "--user-dir", spelling, stdin="The dog is black .\n", cwd=tmp_path
    )
    assert printed(result, "D") == [model.tokenize(model.translate("The dog is black."))]
