import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import torch
from browsing import chromium
from hub_models import hub, t5_small, tiny_t5  # noqa: F401
from hydra_memory import remember_configurations
from hypothesis import settings
from support import ENVIRONMENT, TINY_CHARCNN, TINY_LSTM, made_once, run, toy_pairs, train, write_lines
from zoo import Zoo

from fairseq_neurons import BUNDLE, extract, load_model, rank
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.linguistics.tagging import MissingPipeline, Tagger

# No test reads or fills the user's cache, but for Hugging Face's downloads.
USERS_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHES = {"XDG_CACHE_HOME": tempfile.mkdtemp(), "HF_HOME": os.environ.get("HF_HOME", str(USERS_CACHE / "huggingface"))}
os.environ.update(CACHES)
ENVIRONMENT.update(CACHES)
atexit.register(shutil.rmtree, CACHES["XDG_CACHE_HOME"], ignore_errors=True)
remember_configurations()
torch.set_num_threads(1)  # the tests run side by side
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    if "FAIRSEQ_NEURONS_DATA" not in os.environ:
        pytest.skip("FAIRSEQ_NEURONS_DATA is not set")
    return Path(os.environ["FAIRSEQ_NEURONS_DATA"])


@pytest.fixture(scope="session")
def toy_text(tmp_path_factory):
    """The test part has two words that training never saw."""
    folder = tmp_path_factory.mktemp("toy-text")
    for seed, (part, count) in enumerate({"train": 600, "valid": 30, "test": 20}.items()):
        source, target = toy_pairs(count, seed)
        if part == "test":
            source[:2], target[:2] = ["the zebra", "the walrus"], ["el gato", "el gato"]
        write_lines(folder / f"{part}.en", source)
        write_lines(folder / f"{part}.es", target)
    return folder


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """The same for all of xdist's workers. FAIRSEQ_NEURONS_TEST_MODELS keeps its models from one run to the next."""
    if kept := os.environ.get("FAIRSEQ_NEURONS_TEST_MODELS"):
        Path(kept).mkdir(parents=True, exist_ok=True)
        return Path(kept)
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def toy_data(toy_text, common_folder):
    parts = [f"--{part}pref={toy_text / part}" for part in ("train", "valid", "test")]
    command = ["fairseq-preprocess", "-s", "en", "-t", "es", *parts]
    return made_once(common_folder / "toy-data", lambda folder: run(*command, "--destdir", folder))


@pytest.fixture(scope="session")
def toy_run(toy_data, common_folder):
    """checkpoint1.pt to checkpoint4.pt of a tiny charCNN LSTM."""
    return made_once(common_folder / "toy-run", lambda folder: train(toy_data, folder, f"{TINY_CHARCNN} --max-epoch 4"))


@pytest.fixture(scope="session")
def stock_lstm(toy_data, common_folder):
    made = made_once(common_folder / "stock-lstm", lambda folder: train(toy_data, folder, f"{TINY_LSTM} --max-epoch 3"))
    return made / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def zoo(common_folder):
    return Zoo(common_folder / "zoo")


@pytest.fixture(scope="session")
def model():
    return load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True, max_len_b=30)


@pytest.fixture(scope="session")
def transformer():
    flags = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", cpu=True, max_len_b=30, **flags)


@pytest.fixture(scope="session")
def transformer_flags():
    subwords = ["--bpe", "subword_nmt", "--bpe-codes", TRANSFORMER / "bpecodes"]
    return [TRANSFORMER, "--path", TRANSFORMER / "model1.pt", "--tokenizer", "moses", *subwords, "--cpu"]


@pytest.fixture
def spare_model():
    """Like `model`, for a test that changes the weights."""
    return load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True, max_len_b=30)


@pytest.fixture(scope="session")
def sample():
    return [(BUNDLE / f"sample.{language}").read_text(encoding="utf-8").splitlines() for language in ("en", "es")]


@pytest.fixture(scope="session")
def rankings(model, sample, tmp_path_factory):
    """A folder with the stores and rankings of the first two bundled models."""
    folder = tmp_path_factory.mktemp("rankings")
    models = [model, load_model(BUNDLE, BUNDLE / "model2.pt", tokenizer="moses", cpu=True)]
    rank([extract(each, sample[0][600:], folder / f"model{n}.store") for n, each in enumerate(models, 1)], folder)
    return folder


@pytest.fixture(scope="session")
def spanish():
    try:
        return Tagger("es")
    except MissingPipeline as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Opens a file in Chromium. The page may ask for nothing else, and may raise no error."""
    problems = []
    page = browser.new_page()
    page.on("pageerror", problems.append)
    page.on("console", problems.append)
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    yield lambda path: page.goto(path.as_uri()) and page
    assert problems == []
