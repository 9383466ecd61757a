"""Turn the recipe's checkpoints into the bundle: a fairseq data folder with small, ordinary checkpoints.

The weights go to float16, which fairseq converts back on loading. The optimiser's state and all paths are left out.
"""

import argparse
import shutil
from pathlib import Path

import torch

from fairseq_neurons.compat.checkpoints import allow_checkpoint_contents
from fairseq_neurons.runtime.files import atomic_write

PATHS = {"data": ".", "save_dir": "checkpoints", "user_dir": None}


def export(checkpoint: Path, output: Path) -> None:
    state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    halves = {weights.data_ptr(): weights.half() for weights in state["model"].values()}  # shared weights stay so
    state["model"] = {name: halves[weights.data_ptr()] for name, weights in state["model"].items()}
    state.pop("last_optimizer_state", None)
    for group in state["cfg"].values():
        settings = vars(group) if isinstance(group, argparse.Namespace) else group
        if isinstance(settings, dict):
            settings.update({name: value for name, value in PATHS.items() if name in settings})
    with atomic_write(output) as file:
        torch.save(state, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that fairseq-preprocess wrote")
    parser.add_argument("checkpoints", type=Path, nargs="+", help="these become model1.pt, model2.pt, ...")
    parser.add_argument("--output", type=Path, required=True, help="the folder to write")
    args = parser.parse_args()
    allow_checkpoint_contents()
    for number, checkpoint in enumerate(args.checkpoints, 1):
        export(checkpoint, args.output / f"model{number}.pt")
    for path in (*args.data.glob("dict.*.txt"), *args.data.glob("bpecodes")):
        shutil.copyfile(path, args.output / path.name)


if __name__ == "__main__":
    main()
