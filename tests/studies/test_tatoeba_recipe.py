import functools
import http.server
import json
import threading
import zipfile

import pytest
from support import ROOT, run, toy_pairs, write_lines

pytestmark = pytest.mark.slow

RECIPE = ROOT / "recipes" / "tatoeba"


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """A zip laid out like the real one. Each English sentence has two spellings and two translations."""
    folder = tmp_path_factory.mktemp("download")
    pairs = list(zip(*toy_pairs(300, seed=0), strict=True))
    rows = [f"{en}.\t{es}.\tCC-BY 2.0" for en, es in pairs] + [f"{en.title()}!\t¡{es}!\tCC-BY 2.0" for en, es in pairs]
    write_lines(folder / "spa.txt", rows)
    with zipfile.ZipFile(folder / "spa-eng.zip", "w") as archive:
        archive.writestr("_about.txt", "About this file")
        archive.write(folder / "spa.txt", "spa.txt")
    return folder


def prepare(output, *arguments, check=True):
    return run("python", RECIPE / "prepare.py", "--output", output, *arguments, check=check)


def parts(folder):
    return {path.name: path.read_text("utf-8").splitlines() for path in folder.glob("*.e[ns]")}


def test_no_held_out_sentence_is_trained_on(download, tmp_path):
    prepare(tmp_path, download / "spa.txt")
    train, valid, test = (
        [line[:-1].lower() for line in parts(tmp_path)[f"{name}.en"]] for name in ("train", "valid", "test")
    )
    assert valid and test and len(set(valid + test)) == len(valid + test)
    assert not set(train) & set(valid + test)
    assert set(train + valid + test) == set(toy_pairs(300, seed=0)[0])
    assert parts(tmp_path)["test.tok.en"] == [f"{line[:-1]} {line[-1]}" for line in parts(tmp_path)["test.en"]]


def test_a_fetched_zip_and_a_resaved_file_give_the_same_split(download, tmp_path):
    rows = (download / "spa.txt").read_text("utf-8").splitlines()[::-1]
    (tmp_path / "resaved.tsv").write_bytes("\r\n\r\n".join(rows).replace(" ", "\u00a0").encode("utf-8-sig"))
    prepare(tmp_path / "resaved", tmp_path / "resaved.tsv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=download)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        prepare(tmp_path / "fetched", "--url", f"{address}/spa-eng.zip")
        missing = prepare(tmp_path / "missing", "--url", f"{address}/gone.zip", check=False)
        server.shutdown()
    assert len(parts(tmp_path / "fetched")) == 12 and parts(tmp_path / "fetched") == parts(tmp_path / "resaved")
    assert missing.returncode == 1 and "download it in a browser" in missing.stderr


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("spa.txt", ["a\tb", "", "c;d"], "spa.txt, line 3: not English TAB Spanish"),
        ("spa.txt", ["Ve.\tCC-BY 2.0"], "line 1: the attribution must be third"),
        ("spa.txt", ["a\tb", '"Say ""go""."\tc'], "line 2: a spreadsheet has added quotes"),
        ("spa.txt", ['"Go."\t"Ve."'], "a spreadsheet has added quotes"),
        ("spa.txt", [], "too few"),
        ("spa-eng.zip", ["<html>"], "not a whole zip file"),
    ],
)
def test_a_bad_corpus_gets_one_line(tmp_path, name, rows, message):
    result = prepare(tmp_path / "out", write_lines(tmp_path / name, rows), check=False)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and message in line and not (tmp_path / "out").exists()


def test_the_recipe_goes_from_the_zip_to_the_analysis(download, tmp_path):
    work = tmp_path / "my work"
    run(
        RECIPE / "run.sh",
        download / "spa-eng.zip",
        env={"WORK": str(work), "UPDATES": "20", "ERASE": "1", "MEASURES": "cka"},  # too few words for SVCCA
        cwd=tmp_path,
    )
    saved = json.loads((work / "analysis/model1-greedy/erasure.json").read_text())
    assert {point["method"] for point in saved["points"]} == {
        "svcca",
        "maxcorr",
        "mincorr",
        "linreg",
        "variance",
        "relevance",
        "random",
        "pca",
    }
    compared = json.loads((work / "comparison/greedy/erasure.json").read_text())
    assert compared["origin"]["settings"]["bpe"] == "subword_nmt"
    assert str(tmp_path).encode() not in (work / "models/model1.pt").read_bytes()
