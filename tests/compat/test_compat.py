"""Stock fairseq on this Python and torch, with nothing but our package installed."""

import os
import pickle
import re
import socket
import sys
import zipfile

import numpy as np
import pytest
import torch
from support import TINY_LSTM, TRAINING, printed, run

pytestmark = pytest.mark.slow


def python(code, **options):
    return run(sys.executable, "-c", code, **options)


def test_the_hook_loads_nothing_but_itself():
    listing = "import sys; print(*sys.modules)"
    without = set(python(listing, env={"FAIRSEQ_NEURONS_NO_HOOK": "1"}).stdout.split())
    added = set(python(listing).stdout.split()) - without
    assert added == {"fairseq_neurons", "fairseq_neurons.compat", "fairseq_neurons.compat.hook"}


def test_zero_does_not_switch_the_hook_off():
    listing = python("import sys; print(*sys.modules)", env={"FAIRSEQ_NEURONS_NO_HOOK": "0"})
    assert "fairseq_neurons.compat.hook" in listing.stdout.split()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="earlier versions import fairseq unaided")
def test_the_off_switch_leaves_fairseq_uncured():
    result = python("import fairseq", env={"FAIRSEQ_NEURONS_NO_HOOK": "1"}, check=False)
    assert "mutable default" in result.stderr


@pytest.mark.parametrize("source", ["__version__ = '0.10.2'", "__version__ = '1.0.0a0+1ef3d6a'", ""])
def test_the_hook_leaves_another_fairseq_alone(source, tmp_path):
    (tmp_path / "fairseq").mkdir()
    (tmp_path / "fairseq" / "__init__.py").write_text(source)
    assert python("import fairseq, sys; print('torch' in sys.modules)", cwd=tmp_path).stdout == "False\n"


def test_other_packages_keep_their_dataclasses():
    code = """
import dataclasses, hydra, fairseq, omegaconf
@dataclasses.dataclass
class Mine:
    x: int = 0
print(Mine.__hash__, omegaconf.base.Metadata.__hash__)
"""
    assert run("python", "-c", code).stdout.splitlines()[-1] == "None None"


def test_pytest_starts_although_hydra_is_one_of_its_plugins(tmp_path):
    (tmp_path / "test_one.py").write_text("import sys\ndef test_one(): assert 'hydra.conf' in sys.modules\n")
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", cwd=tmp_path).stdout


def test_training_resumes_with_eval_bleu(toy_data, tmp_path):
    command = ["fairseq-train", toy_data, "--save-dir", tmp_path, *f"{TRAINING} {TINY_LSTM}".split(), "--eval-bleu"]
    command += ["--eval-bleu-args", '{"beam": 2, "max_len_b": 8}', "--best-checkpoint-metric", "bleu"]
    run(*command, "--max-epoch", 1)
    log = run(*command, "--max-epoch", 2).stdout
    assert "Loaded checkpoint" in log
    assert re.search(r"epoch 002 \| valid.*\| bleu \d", log)


def test_training_on_two_processes_resumes(toy_data, stock_lstm, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", "--no-python"]
    flags = f"{TRAINING} {TINY_LSTM} --max-epoch 4 --distributed-world-size 2 --distributed-backend gloo"
    flags += " --ddp-backend legacy_ddp --distributed-no-spawn"
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    folders = ["--restore-file", stock_lstm, "--save-dir", tmp_path]
    log = run(*launch, "fairseq-train", toy_data, *folders, *flags.split(), env=loopback).stdout
    assert "training on 2 devices" in log
    assert [path.name for path in tmp_path.glob("checkpoint[0-9].pt")] == ["checkpoint4.pt"]


def test_a_transformer_translates_a_padded_batch(toy_data, tmp_path):
    sizes = [f"--{side}-{size}" for side in ("encoder", "decoder") for size in ("layers=1", "attention-heads=2")]
    flags = f"{TRAINING} --arch transformer --encoder-embed-dim 16 --encoder-ffn-embed-dim 16 --max-epoch 1"
    run("fairseq-train", toy_data, "--save-dir", tmp_path, *flags.split(), *sizes)
    result = run("fairseq-generate", toy_data, "--path", tmp_path / "checkpoint_last.pt", "--max-len-b", 8, "--cpu")
    assert len(printed(result, "H")) == 20


def test_arrays_pickled_by_numpy_1_load(tmp_path):
    torch.save({"counts": np.arange(4), "best": np.float64(2.5)}, tmp_path / "new.pt")
    with zipfile.ZipFile(tmp_path / "new.pt") as new, zipfile.ZipFile(tmp_path / "old.pt", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray" in (tmp_path / "old.pt").read_bytes()
    state = torch.load(tmp_path / "old.pt", weights_only=True)
    assert state["counts"].tolist() == [0, 1, 2, 3]
    assert state["best"] == 2.5


def test_a_checkpoint_still_cannot_run_code(tmp_path):
    from fairseq.checkpoint_utils import load_checkpoint_to_cpu

    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "bad.pt")
    with pytest.raises(pickle.UnpicklingError):
        load_checkpoint_to_cpu(str(tmp_path / "bad.pt"))
    assert not (tmp_path / "ran").exists()
