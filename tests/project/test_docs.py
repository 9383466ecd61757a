"""The manual's examples run as they are printed."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, blocks, printed, run

NUMBER = re.compile(r"\d+(?:\.\d+)?")


@pytest.mark.slow
def test_the_tutorial(toy_text, tmp_path):
    for path in toy_text.iterdir():
        shutil.copy(path, tmp_path / path.name)
        shutil.copy(path, tmp_path / f"{path.stem}.tok{path.suffix}")
    result = run("bash", "-euo", "pipefail", "-c", "\n".join(blocks("docs/tutorial.md", "sh")), cwd=tmp_path)
    assert (tmp_path / "erasure" / "erasure.pdf").exists()
    assert printed(result, "S") == ["The children are playing in the garden ."]


def assert_shows(page, output):
    """Each line of the page's outputs was printed. Its numbers may differ a little, as on another processor."""
    for line in "".join(blocks(page, "text")).splitlines():
        assert line == "..." or any(alike(line, other) for other in output.splitlines()), f"{line}\n\n{output}"


def alike(one, other):
    words, numbers = zip(*((NUMBER.sub("#", x).split(), NUMBER.findall(x)) for x in (one, other)), strict=True)
    close = (float(a) == pytest.approx(float(b), rel=0.05, abs=0.02) for a, b in zip(*numbers, strict=True))
    return words[0] == words[1] and all(close)


@pytest.fixture
def with_t5_small(hub, t5_small):
    """The environment in which its name finds the model that the tests have imported."""
    return {"XDG_CACHE_HOME": str(hub.home / "cache")}


GUIDES = ["ranking erasure", "lenses text"]  # a later one goes on from the files of an earlier one
if os.environ.get("FAIRSEQ_NEURONS_ALL_GUIDES"):  # a minute more
    GUIDES += ["ranking probing", "heads", "patching", "concepts", "relevance suspicion"]


@pytest.mark.slow
@pytest.mark.parametrize("guides", GUIDES)
def test_a_guides_commands_print_what_it_shows(guides, with_t5_small, tmp_path):
    pages = [f"docs/{guide}.md" for guide in guides.split()]
    (tmp_path / "fairseq_neurons").symlink_to(ROOT / "fairseq_neurons")  # as in a clone
    script = "\n".join(block for page in pages for block in blocks(page, "sh"))
    output = run("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path, env=with_t5_small).stdout
    for page in pages:
        assert_shows(page, output)


@pytest.mark.slow
def test_the_python_guide(with_t5_small, tmp_path):
    script = "\n".join(blocks("docs/python.md", "python"))
    assert_shows("docs/python.md", run("python", "-c", script, cwd=tmp_path, env=with_t5_small).stdout)
    assert (tmp_path / "erasure" / "erasure.png").exists() and (tmp_path / "last-word.svg").exists()


@pytest.mark.slow
def test_the_notebook_gives_the_outputs_that_are_saved_in_it(with_t5_small, tmp_path):
    run("jupyter", "execute", "--inplace", shutil.copy(ROOT / "docs" / "tour.ipynb", tmp_path), env=with_t5_small)
    saved, found = (outputs_of(folder / "tour.ipynb") for folder in (ROOT / "docs", tmp_path))
    assert len(found) == len(saved) > 20
    assert [(one, other) for one, other in zip(saved, found, strict=True) if not alike(one, other)] == []


def outputs_of(notebook):
    """Line by line. A picture stands as the name of its format."""
    lines = []
    for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
        for output in cell.get("outputs", []):
            data = output.get("data", {"text/plain": output.get("text")})
            if output.get("name") != "stderr":
                lines += [*"".join(data.pop("text/plain")).splitlines(), *data]
    return lines


@pytest.mark.slow
def test_the_readmes_example_prints_what_its_comments_say(hub, monkeypatch, capsys):
    (example,) = blocks("README.md", "python")
    monkeypatch.setattr("fairseq_neurons.load_model", hub.ours, raising=False)  # which skips without the network
    monkeypatch.chdir(ROOT)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", example)


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("recipes/*/*.md"), *ROOT.glob("*/demo/*/*.md")]
    pages += [*ROOT.glob("C*.md"), *ROOT.glob("docs/*.ipynb")]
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
        ("erasure", "0.50 ("),
        ("heads", "(4, 7, 6)"),
        ("patching", "heads"),
        ("lenses", "llaves"),
        ("suspicion", "omitted: red"),
    ],
)
def test_the_examples_that_start_from_a_loaded_model(transformer, page, shown, capsys):
    exec(blocks(f"docs/{page}.md", "python")[-1], {"model": transformer})
    assert shown in capsys.readouterr().out
