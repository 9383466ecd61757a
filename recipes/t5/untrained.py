"""Write t5-small with freshly drawn weights, as a control for what training adds."""

import argparse
from pathlib import Path

import torch

from fairseq_neurons import import_model
from fairseq_neurons.runtime.files import atomic_write


def drawn(name: str, weight: torch.Tensor, width: int, head: int) -> torch.Tensor:
    """From the distributions that T5 started from."""
    if weight.dim() == 1:
        return weight if name.endswith("version") else torch.ones_like(weight)
    if "embed_tokens" in name or "output_projection" in name:
        return torch.randn_like(weight)
    inputs = width if "positions" in name else weight.size(1) * (head if "q_proj" in name else 1)
    return torch.randn_like(weight) / inputs**0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a T5 model's name or folder")
    parser.add_argument("output", type=Path, help="gets untrained.pt, beside the imported model")
    args = parser.parse_args()
    state = torch.load(import_model(args.model, args.output), weights_only=True)
    settings = state["cfg"]["model"]
    torch.manual_seed(1)
    fresh: dict[int, torch.Tensor] = {}  # tied weights stay tied
    for name, weight in state["model"].items():
        new = drawn(name, weight, settings.encoder_embed_dim, settings.head_dim)
        fresh.setdefault(weight.data_ptr(), new)
    state["model"] = {name: fresh[weight.data_ptr()] for name, weight in state["model"].items()}
    with atomic_write(args.output / "untrained.pt") as file:
        torch.save(state, file)


if __name__ == "__main__":
    main()
