"""How long it takes before anything happens, beside importing fairseq."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from measuring import command, in_turns, python, ratio

from fairseq_neurons import BUNDLE

SITES = """
import sys
from fairseq.dataclass import utils
from fairseq_neurons.cli.sites import main
if sys.argv[2] == "stock":
    utils.compose = getattr(utils.compose, "__wrapped__", utils.compose)
main([sys.argv[1], "--path", f"{sys.argv[1]}/model1.pt"])
"""


def main(folder: Path) -> None:
    for seed in (1, 2):
        np.save(folder / f"{seed}.npy", np.random.default_rng(seed).normal(size=(200, 8)))
    helps = [partial(command, path, "--help") for path in Path(sys.executable).parent.glob("fairseq-neurons-*")]
    tiny = partial(command, "fairseq-neurons-rank", folder / "1.npy", folder / "2.npy", "--output", folder)
    fairseq, ranking, *helped = in_turns(partial(python, "import fairseq"), tiny, *helps)
    ratio("the slowest command's `--help`", "importing fairseq", max(helped).seconds, fairseq.seconds, 0.3)
    ratio("`-rank` on tiny input", "importing fairseq", ranking.seconds, fairseq.seconds, 0.3)

    cured, stock = in_turns(*(partial(python, SITES, BUNDLE, copying) for copying in ("cured", "stock")))
    ratio("`-sites` on a bundled model", "the same without our cure of omegaconf", cured.seconds, stock.seconds, 0.85)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
