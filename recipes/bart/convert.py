"""Turn Hugging Face's facebook/bart-large-cnn back into the fairseq checkpoint that it was made from."""

import argparse
import json
import shutil
from pathlib import Path

import torch
from fairseq import options
from fairseq.data.encoders.gpt2_bpe_utils import bytes_to_unicode
from safetensors.torch import load_file

TRAINING_FLAGS = (
    "cnn_dm-bin --task translation -s source -t target --arch bart_large --layernorm-embedding --share-all-embeddings"
)
EMBEDDINGS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight")
SPECIAL_SYMBOLS = 4


def write_codes(downloaded: Path, output: Path) -> dict[str, int]:
    """GPT-2 numbers its pieces in this order: the bytes, one for each merge, and the end of a text."""
    merges = (downloaded / "merges.txt").read_text("utf-8").rstrip("\n").split("\n")[1:]
    pieces = [*bytes_to_unicode().values(), *(merge.replace(" ", "") for merge in merges), "<|endoftext|>"]
    numbers = {piece: number for number, piece in enumerate(pieces)}
    (output / "encoder.json").write_text(json.dumps(numbers))
    shutil.copy(downloaded / "merges.txt", output / "vocab.bpe")
    return numbers


def write_dictionaries(downloaded: Path, output: Path, numbers: dict[str, int], size: int) -> None:
    """vocab.json has the order of fairseq's dictionary, whose symbols are GPT-2's numbers."""
    places = json.loads((downloaded / "vocab.json").read_text("utf-8"))
    pieces = sorted(places, key=places.get)[SPECIAL_SYMBOLS:size]
    for side in ("source", "target"):
        (output / f"dict.{side}.txt").write_text("".join(f"{numbers.get(piece, piece)} 1\n" for piece in pieces))


def read_weights(downloaded: Path) -> dict[str, torch.Tensor]:
    saved = load_file(downloaded / "model.safetensors")
    weights = {name.removeprefix("model."): weight for name, weight in saved.items()}
    weights.pop("final_logits_bias", None)  # zeros, which fairseq's model has no place for
    copies = [weights.pop(name) for name in ("shared.weight", "lm_head.weight", *EMBEDDINGS) if name in weights]
    versions = {f"{side}.version": torch.tensor([3.0]) for side in ("encoder", "decoder")}
    return weights | dict.fromkeys(EMBEDDINGS, copies[0]) | versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloaded", type=Path, help="the folder with model.safetensors, vocab.json and merges.txt")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    weights = read_weights(args.downloaded)
    numbers = write_codes(args.downloaded, args.output)
    write_dictionaries(args.downloaded, args.output, numbers, len(weights[EMBEDDINGS[0]]))
    settings = options.parse_args_and_arch(options.get_training_parser(), TRAINING_FLAGS.split())
    history = [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}]
    state = {"args": settings, "model": weights, "optimizer_history": history, "extra_state": {}}
    torch.save(state, args.output / "model.pt")


if __name__ == "__main__":
    main()
