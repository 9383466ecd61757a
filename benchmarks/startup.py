"""How long it takes before anything happens, beside importing fairseq."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from measuring import command, in_turns, python, ratio

from fairseq_neurons import BUNDLE

OLD = Path(__file__).parents[1] / "tests" / "model" / "old_fairseq"
CHECKPOINTS = {
    "a checkpoint of fairseq 0.9": (OLD / "0.9-transformer.pt", 0.85),
    "a bundled model": (BUNDLE / "model1.pt", None),
}
SITES = """
import sys
from fairseq.dataclass import utils
from fairseq_neurons.cli.sites import main
if sys.argv[3] == "stock":
    utils.compose = getattr(utils.compose, "__wrapped__", utils.compose)
main([sys.argv[1], "--path", sys.argv[2]])
"""


def main(folder: Path) -> None:
    for seed in (1, 2):
        np.save(folder / f"{seed}.npy", np.random.default_rng(seed).normal(size=(200, 8)))
    helps = [partial(command, path, "--help") for path in Path(sys.executable).parent.glob("fairseq-neurons-*")]
    tiny = partial(command, "fairseq-neurons-rank", folder / "1.npy", folder / "2.npy", "--output", folder)
    fairseq, ranking, *helped = in_turns(partial(python, "import fairseq"), tiny, *helps)
    ratio("the slowest command's `--help`", "importing fairseq", max(helped).seconds, fairseq.seconds, 0.3)
    ratio("`-rank` on tiny input", "importing fairseq", ranking.seconds, fairseq.seconds, 0.3)

    for name, (path, bound) in CHECKPOINTS.items():
        cured, stock = in_turns(*(partial(python, SITES, path.parent, path, copying) for copying in ("cured", "stock")))
        ratio(f"`-sites` on {name}", "the same without our cure of omegaconf", cured.seconds, stock.seconds, bound)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
