"""Check every layer's state of every word against `transformers`, which finds the words by its own tokenizer."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, BartModel

from fairseq_neurons import extract_sites, load_model

PAIRS = {
    "The mayor didn't open the new bridge on Friday.": "The bridge stays closed.",
    "“Zoë” paid €3,50 (in 東京) for a café crème.": "Zoë bought coffee.",
    "Run!": "Somebody shouted a warning.",
}
TOLERANCE = 1e-4


def last_pieces(line: str, offsets: list[tuple[int, int]]) -> list[int]:
    """Of each word, without the punctuation after it."""
    ends = [match.end() for match in re.finditer(r"\w(?=[^\w\s]*(?:\s|$))", line)]
    return [max(place for place, (start, stop) in enumerate(offsets) if start < end <= stop) for end in ends]


@torch.no_grad()
def their_states(downloaded: Path) -> dict[str, np.ndarray]:
    tokenizer = AutoTokenizer.from_pretrained(downloaded)
    model = BartModel.from_pretrained(downloaded).eval()
    states: dict[str, list[np.ndarray]] = {}
    for pair in PAIRS.items():
        source, target = (tokenizer(line, return_offsets_mapping=True) for line in pair)
        read = [model.config.decoder_start_token_id, *target.input_ids[:-1]]
        output = model(
            torch.tensor([source.input_ids]), decoder_input_ids=torch.tensor([read]), output_hidden_states=True
        )
        places = {
            "encoder": last_pieces(pair[0], source.offset_mapping),
            "decoder": [place + 1 for place in last_pieces(pair[1], target.offset_mapping)],
        }
        for side, words in places.items():
            for number, layer in enumerate(output[f"{side}_hidden_states"], -1):
                site = f"{side}.{number if number >= 0 else 'embeddings'}"
                states.setdefault(site, []).append(layer[0, words].numpy())
    return {site: np.concatenate(rows) for site, rows in states.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloaded", type=Path)
    parser.add_argument("converted", type=Path)
    args = parser.parse_args()
    theirs = their_states(args.downloaded)
    model = load_model(args.converted, args.converted / "model.pt", bpe="gpt2", cpu=True)
    with tempfile.TemporaryDirectory() as folder:
        stores = extract_sites(model, list(PAIRS), Path(folder, "a.store"), list(theirs), target=list(PAIRS.values()))
        gaps = {site: float(np.abs(store.activations[:] - theirs[site]).max()) for site, store in stores.items()}
    worst = max(gaps, key=gaps.__getitem__)
    print(f"{len(gaps)} sites; the largest difference is {gaps[worst]:.1e}, at {worst}")
    sys.exit(gaps[worst] > TOLERANCE)


if __name__ == "__main__":
    main()
