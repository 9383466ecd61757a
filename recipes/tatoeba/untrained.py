"""Write the three bundled LSTMs with freshly drawn weights, as a control for what training adds."""

import argparse
import logging
import shutil
from pathlib import Path

import torch
from fairseq.checkpoint_utils import load_checkpoint_to_cpu
from fairseq.tasks import FairseqTask

from fairseq_neurons import BUNDLE, load_model
from fairseq_neurons.runtime.files import atomic_write


def initial_weights(task: FairseqTask, checkpoint: Path, seed: int) -> dict[str, torch.Tensor]:
    architecture = load_checkpoint_to_cpu(str(checkpoint))["cfg"]["model"]
    torch.manual_seed(seed)
    return task.build_model(architecture).state_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="becomes a fairseq data folder like the bundle")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    for seed, checkpoint in enumerate(sorted(BUNDLE.glob("model*.pt")), 1):
        weights = initial_weights(load_model(BUNDLE, checkpoint).task, checkpoint, seed)
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        with atomic_write(args.output / checkpoint.name) as file:
            torch.save(state | {"model": weights}, file)
    for dictionary in BUNDLE.glob("dict.*.txt"):
        shutil.copyfile(dictionary, args.output / dictionary.name)


if __name__ == "__main__":
    main()
