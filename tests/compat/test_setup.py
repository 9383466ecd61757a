"""Which Python `make setup` takes. make only prints its steps here."""

import sys

import pytest
from support import ROOT, run

pytestmark = pytest.mark.slow


def python_of(version, path):
    """All that make asks of it is its version."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {version}\n")
    path.chmod(0o700)
    return path


def environment_of(version, folder):
    python_of(version, folder / "bin" / "python")
    for name in ("bin/pip", "pyvenv.cfg", ".installed"):
        (folder / name).touch()
    return folder


def steps(folder, *settings):
    command = ["make", "--dry-run", "setup", f"VENV={folder}", *settings]
    return run(*command, cwd=ROOT, check=False, env={"MAKEFLAGS": ""}, fresh=True)


def test_too_old_a_python_is_refused_before_anything_is_made(tmp_path):
    result = steps(tmp_path / "venv", f"PYTHON={python_of('3.9', tmp_path / 'old')}")
    assert result.returncode and "is Python 3.9" in result.stderr and "PYTHON=python3.12" in result.stderr
    assert "-m venv" not in result.stdout


@pytest.mark.parametrize("before", ["3.9", "3.11"])
def test_another_python_gets_a_new_environment(before, tmp_path):
    folder, new = environment_of(before, tmp_path / "venv"), python_of("3.12", tmp_path / "new")
    assert f"{new} -m venv --clear {folder}\n{folder}/bin/python -m pip" in steps(folder, f"PYTHON={new}").stdout


def test_an_environment_keeps_its_python_and_no_other_folder_is_cleared(tmp_path):
    assert "Nothing to be done" in steps(environment_of("3.13", tmp_path / "venv")).stdout
    assert f"-m venv  {tmp_path}\n" in steps(tmp_path, f"PYTHON={sys.executable}").stdout
