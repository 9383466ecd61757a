"""An erasure sweep of t5-small, beside transformers' `generate` in a loop with a hook."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sacrebleu
import torch
from measuring import ratio, row, sample, seconds
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fairseq_neurons import Ranking, erasure_sweep, load_model

NAME = "google-t5/t5-small"
PROMPT = "translate English to French: "
SENTENCES = {1: 64, 5: 16}  # by beam
BATCH = {1: 32, 5: 8}  # transformers' quickest, of half, this and twice as many sentences
AMOUNTS = ["5%", "10%"]
MOST_TOKENS = 80
MOST_WORDS = 30


def sentences() -> list[str]:
    """The UN's, if FAIRSEQ_NEURONS_DATA holds them. The bundled ones are a third as long."""
    if "FAIRSEQ_NEURONS_DATA" not in os.environ:
        return sample("en")
    lines = Path(os.environ["FAIRSEQ_NEURONS_DATA"], "un", "UNv1.0.devset.en").read_text("utf-8").splitlines()
    return [line for line in lines if len(line.split()) <= MOST_WORDS]


class Peer:
    def __init__(self) -> None:
        self._model = AutoModelForSeq2SeqLM.from_pretrained(NAME).eval()
        self._tokenizer = AutoTokenizer.from_pretrained(NAME)

    @torch.inference_mode()
    def sweep(self, source: list[str], erased: list[list[int]], beam: int) -> list[list[str]]:
        """The text is tokenised once, and batched by length. Each point is scored, though without an interval."""
        prompts = [PROMPT + line for line in source]
        order = np.argsort([len(tokens) for tokens in self._tokenizer(prompts).input_ids])
        groups = [order[first : first + BATCH[beam]] for first in range(0, len(order), BATCH[beam])]
        batches = [
            self._tokenizer([prompts[line] for line in group], padding=True, return_tensors="pt") for group in groups
        ]
        points = []
        for neurons in erased:
            found = self._translate(batches, neurons, beam)
            points.append([found[place] for place in np.argsort(order)])
            sacrebleu.corpus_bleu(points[-1], [points[0]])
            sacrebleu.corpus_chrf(points[-1], [points[0]])
        return points

    def _translate(self, batches: list[Any], neurons: list[int], beam: int) -> list[str]:
        def erase(module: object, inputs: object, states: torch.Tensor) -> None:
            states[..., neurons] = 0

        search = {"num_beams": beam, "early_stopping": True} if beam > 1 else {}  # which is fairseq's rule
        with self._model.encoder.final_layer_norm.register_forward_hook(erase):
            outputs = [self._model.generate(**batch, max_new_tokens=MOST_TOKENS, **search) for batch in batches]
        return [line for tokens in outputs for line in self._tokenizer.batch_decode(tokens, skip_special_tokens=True)]


def compare(model: Any, peer: Peer, folder: Path, beam: int) -> None:
    source = sentences()[: SENTENCES[beam]]
    ranking = Ranking(name="in-order", method="mine", neurons=np.arange(512), scores=np.zeros(512))
    erased = [[], *(list(end(amount)) for end in (ranking.top, ranking.bottom) for amount in AMOUNTS)]
    theirs: list[list[str]] = []
    peers_time = seconds(lambda: theirs.extend(peer.sweep(source, erased, beam)))
    ours: list[str] = []

    def sweep(output: Path) -> None:
        options: dict[str, Any] = {"amounts": AMOUNTS, "random_rankings": 0, "beam": beam, "max_len_b": MOST_TOKENS}
        result = erasure_sweep(model, [ranking], source, theirs[0], output, **options)
        points = [result.untouched, *result.curve(ranking.name, "top"), *result.curve(ranking.name, "bottom")]
        ours[:] = [
            line for point in points for line in (output / str(point.translations)).read_text("utf-8").splitlines()
        ]

    our_time = seconds(lambda: sweep(folder / f"beam-{beam}"))
    job = f"a sweep of {len(erased)} points, t5-small, {len(source)} sentences, beam {beam}"
    ratio(job, "transformers' `generate` in a loop, with a hook", our_time, peers_time, round(1 / 1.5, 2))
    shown = [line.replace("<unk>", "") for line in ours]  # transformers drops it
    same = [one.split() == other.split() for one, other in zip(shown, sum(theirs, []), strict=True)]
    row("the same", "its translations", f"{sum(same)} of {len(same)} equal", "≥ 95%", sum(same) >= 0.95 * len(same))


def main(folder: Path) -> None:
    model = load_model(NAME, source_lang="en", target_lang="fr", cpu=True)
    peer = Peer()
    for beam in SENTENCES:
        compare(model, peer, folder, beam)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
