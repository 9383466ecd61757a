"""All four rankings: beside the usual tools, and beside itself on ten times the words."""

import sys
from pathlib import Path

import numpy as np
from measuring import Cost, command, in_turns, python, row

WORDS = 100_000
WIDTH = 500
SOURCES = 50
BLOCK = 1000
# CCA is done by an SVD of the whitened components: scikit-learn's iterative one would take far longer.
USUAL_TOOLS = """
import itertools, sys, numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
models = [np.load(path) for path in sys.argv[1:]]
whitened = [PCA(0.99, whiten=True).fit_transform(x) for x in models]
for (a, left), (b, right) in itertools.combinations(zip(models, whitened), 2):
    np.abs(np.corrcoef(a.T, b.T)[: a.shape[1], a.shape[1] :]).max(axis=1)
    for x, y in ((a, b), (b, a)):
        ((LinearRegression().fit(x, y).predict(x) - y) ** 2).mean(axis=0) / y.var(axis=0)
    np.linalg.svd(left.T @ right / len(left))
"""


def write_activations(folder: Path, models: int, words: int) -> list[Path]:
    """Noisy mixtures of sources that the models share. Written in blocks: children inherit our peak memory."""
    paths = [folder / f"model{model}-{words}.npy" for model in range(models)]
    for model, path in enumerate(paths):
        shared = np.random.default_rng(0)
        own = np.random.default_rng(model + 1)
        mixing = own.standard_normal((SOURCES, WIDTH), "f4") / SOURCES**0.5
        with path.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (words, WIDTH)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(words // BLOCK):
                noise = own.standard_normal((BLOCK, WIDTH), "f4")
                file.write((shared.standard_normal((BLOCK, SOURCES), "f4") @ mixing + noise).tobytes())
    return paths


def main(folder: Path) -> None:
    def ours(stores: list[Path]) -> Cost:
        flags = ["--method", "maxcorr,mincorr,linreg,svcca", "--output", folder, "--overwrite"]
        return command("fairseq-neurons-rank", *stores, *flags)

    paths = write_activations(folder, 3, WORDS)
    (small,) = in_turns(lambda: ours(paths))
    usual = python(USUAL_TOOLS, *paths)
    faster = usual.seconds / small.seconds
    row(
        "all four rankings, 3 models × 500 neurons × 100,000 words",
        "`np.corrcoef`, `LinearRegression` and CCA, pair by pair, after one PCA a model",
        f"{faster:.1f} × faster ({small.seconds:.3g} s, {usual.seconds:.3g} s); "
        f"{small.megabytes:.0f} MB against {usual.megabytes:,.0f}",
        "",
        None,
    )
    longer = write_activations(folder, 3, 10 * WORDS)
    small, large = in_turns(lambda: ours(paths), lambda: ours(longer), rounds=2)
    time = large.seconds / small.seconds
    memory = large.megabytes / small.megabytes
    measured = f"{time:.1f} × the time, {memory:.2f} × the memory"
    row("the same with ten times the words", "itself", measured, "the same memory", memory < 1.1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
