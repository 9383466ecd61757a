"""The manual's examples run as they are printed."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, blocks, printed, run


@pytest.mark.slow
def test_the_tutorial(toy_text, tmp_path):
    for path in toy_text.iterdir():
        shutil.copy(path, tmp_path / path.name)
        shutil.copy(path, tmp_path / f"{path.stem}.tok{path.suffix}")
    result = run("bash", "-euo", "pipefail", "-c", "\n".join(blocks("docs/tutorial.md", "sh")), cwd=tmp_path)
    assert (tmp_path / "erasure" / "erasure.pdf").exists()
    assert printed(result, "S") == ["The children are playing in the garden ."]


@pytest.mark.slow
def test_the_python_example(tmp_path):
    example = blocks("docs/python.md", "python")[0]
    assert "jardín" in run("python", "-c", example, cwd=tmp_path).stdout
    assert (tmp_path / "erasure" / "erasure.png").exists()


@pytest.mark.slow
def test_the_readmes_steered_sentence(transformer):
    script = blocks("README.md", "sh")[1].removeprefix("source .venv/bin/activate")
    before, after = re.findall(r'"(Mi hermana .*?)"', (ROOT / "README.md").read_text("utf-8").replace("**", ""))
    result = run("bash", "-euo", "pipefail", "-c", script, cwd=ROOT)
    assert printed(result, "D") == [after] and transformer.translate("My sister lives in Paris.") == before


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("recipes/*/*.md"), *ROOT.glob("*/demo/*/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8"))]
    assert len(links) > 10
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = Path(os.path.normpath(page.parent / name)) if name else page  # as a browser would, past any symlink
    if not (anchor and target.exists()):
        return target.exists()
    text = target.read_text("utf-8")
    if "<!-- generated -->" in text and anchor.startswith("fairseq"):  # building the site checks these
        return True
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
def test_the_gender_study_finds_what_its_page_says(tmp_path):
    (script,) = blocks("docs/gender-study.md", "python")
    (shown,) = blocks("docs/gender-study.md", "text")
    found = run("python", "-c", script, cwd=tmp_path).stdout
    for name, slack in {"encoder.0 +linear probe": 0.05, r"word \+0:": 0.02, "gender: BLEU": 0.5}.items():
        assert first_number(name, found) == pytest.approx(first_number(name, shown), abs=slack)
    assert found.count("the right person: 100") == 3


def first_number(after, text):
    return float(re.search(rf"{after} +([\d.]+)", text)[1])


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("python", "El gato es negro."),
        ("erasure", "0.50 ("),
        ("heads", "(4, 7, 6)"),
        ("patching", "heads"),
        ("lenses", "llaves"),
    ],
)
def test_the_examples_that_start_from_a_loaded_model(transformer, page, shown, capsys):
    exec(blocks(f"docs/{page}.md", "python")[-1], {"model": transformer})
    assert shown in capsys.readouterr().out
