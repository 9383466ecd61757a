import ast
import re
import shutil
import sys
from collections import Counter
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from support import ROOT, printed, run

from fairseq_neurons import BUNDLE


@pytest.mark.slow
def test_ranking_and_help_need_neither_fairseq_nor_torch():
    modules = [each.module for each in entry_points(group="console_scripts") if each.name.startswith("fairseq-neurons")]
    commands = [path for path in (ROOT / "fairseq_neurons/cli").glob("*.py") if "def main(" in path.read_text("utf-8")]
    assert sorted(modules) == sorted(f"fairseq_neurons.cli.{path.stem}" for path in commands)
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code).stdout.split())
    assert {"fairseq_neurons.ranking.rank", "fairseq_neurons.probing.probes.probe"} <= loaded
    assert not loaded & {"fairseq", "torch", "matplotlib", "spacy"}


LAYOUT = [
    "runtime",
    "compat",
    "text",
    "linguistics",
    "model",
    "activations",
    "interventions",
    "scoring",
    "plugin",
    "ranking",
    "probing",
    "development",
    "concepts",
    "features",
    "erasure",
    "heads",
    "patching",
    "lenses",
    "control",
    "relevance",
    "report",
    "explorer",
    "demo",
    "cli",
]


def test_imports_run_upwards_in_the_layout_only():
    package = ROOT / "fairseq_neurons"
    assert [path.name for path in package.glob("*.py")] == ["__init__.py"]
    for place, part in enumerate(LAYOUT):
        for path in (package / part).rglob("*.py"):
            used = re.findall(r"^\s*(?:from|import) fairseq_neurons\.(\w+)", path.read_text("utf-8"), re.MULTILINE)
            assert set(used) <= set(LAYOUT[: place + 1]), path


def test_a_class_name_has_one_meaning():
    modules = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "fairseq_neurons").rglob("*.py")]
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


@pytest.mark.slow
def test_the_installed_user_dir_works_from_anywhere(model, tmp_path):
    folder = Path(run("fairseq-neurons-user-dir").stdout.strip())
    assert list(folder.parent.iterdir()) == [folder]
    command = ["fairseq-interactive", BUNDLE, "--user-dir", folder, "--path", BUNDLE / "model1.pt"]
    command += ["-s", "en", "-t", "es", "--tokenizer", "moses"]
    result = run(*command, stdin="The dog is black.\n", cwd=tmp_path, fresh=True)
    assert printed(result, "D") == [model.translate("The dog is black.")]


SPAWNING = """
import multiprocessing, sys
import fairseq_neurons.plugin
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq_cli import generate

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn", force=True)
    cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_generation_parser()))
    worker = multiprocessing.Process(target=generate.main, args=(cfg,))
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


@pytest.mark.slow
def test_the_user_dir_beside_the_imported_package_and_in_spawned_workers(toy_text, toy_run, toy_data, tmp_path):
    (tmp_path / "spawning.py").write_text(SPAWNING)
    for path in (*toy_data.glob("dict.*"), *toy_text.glob("test.*")):
        shutil.copy(path, tmp_path / path.name.replace("test.", "test.en-es."))
    flags = [tmp_path, "--path", toy_run / "checkpoint4.pt", "--user-dir", ROOT / "user_dir", "--dataset-impl", "raw"]
    flags += ["--task", "neuron_translation", "--erase-neurons", "0-9", "-s", "en", "-t", "es", "--max-len-b", 10]
    spawned = run(sys.executable, tmp_path / "spawning.py", *flags, "--num-workers", 1)
    assert printed(spawned, "P") == printed(run("fairseq-generate", *flags), "P") != []
