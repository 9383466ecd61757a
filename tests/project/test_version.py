"""The version, wherever it is stated; the command that lists the others; and what Python users are not shown."""

import json
import sys
from importlib.metadata import entry_points, version

import numpy as np
import pytest
import yaml
from support import ROOT, refusal, run

from fairseq_neurons import Ranking, __version__, load_result
from fairseq_neurons.cli import overview


def test_every_place_states_the_same_version(capsys):
    with pytest.raises(SystemExit):
        overview.main(["--version"])
    assert capsys.readouterr().out == f"fairseq-neurons {__version__}\n"
    assert version("fairseq_neurons") == __version__
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == __version__
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_a_result_keeps_the_version_that_made_it(tmp_path):
    Ranking(name="mine", method="mine", neurons=np.arange(2), scores=np.ones(2)).save(tmp_path)
    fields = json.loads((tmp_path / "mine.json").read_text("utf-8"))
    assert fields.pop("version") == __version__
    for name, recorded in {"later": {"version": "7.1"}, "earlier": {}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(fields | recorded), "utf-8")
        load_result(tmp_path / f"{name}.json").save(tmp_path / "again")
        assert load_result(tmp_path / "again" / f"{name}.json").version == recorded.get("version")


def test_the_overview_lists_every_command_and_runs_one(capsys):
    overview.main([])
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line.startswith("  fairseq-neurons-")]
    installed = {
        each.name for each in entry_points(group="console_scripts") if each.name.startswith("fairseq-neurons-")
    }
    assert set(listed) == installed > {"fairseq-neurons-rank"}
    overview.main(["user-dir"])
    assert capsys.readouterr().out.endswith("fairseq_neurons_user_dir\n")
    assert "there is no command 'rnak': give one of" in refusal(overview.main, ["rnak"], capsys)


TRANSLATING = """
import logging
from fairseq_neurons import BUNDLE, load_model
print(load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses").translate("The dog is black."))
print(logging.getLogger().handlers, logging.getLogger().level)
"""


@pytest.mark.slow
def test_python_users_see_no_log_lines_and_fairseqs_other_users_keep_theirs():
    ours = run(sys.executable, "-c", TRANSLATING)
    assert ours.stdout.endswith("negro.\n[] 30\n") and not ours.stderr
    after_fairseq = run(sys.executable, "-c", f"import fairseq{TRANSLATING}")
    assert after_fairseq.stdout.endswith("] 20\n")
    assert "dictionary" not in after_fairseq.stderr
