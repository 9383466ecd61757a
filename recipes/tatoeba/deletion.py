"""Remove source words in the order that each method gives, and measure the fall in an output word's probability."""

import argparse
import itertools
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import BUNDLE, load_model, trace_relevance
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.batches import as_sentence, make_batches
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.model.gradients import frozen
from fairseq_neurons.relevance.rules import BIASES, GATES, LARGE_EPSILON, SMALL_EPSILON
from fairseq_neurons.text.words import Sentence

REMOVED = (1, 2, 3)


def gradient_times_input(decoding: Decoding, source: Sentence, target: Sentence) -> np.ndarray:
    """Of each target word's logit, in the stock model."""
    model, inputs = decoding.model, []

    def watch(vectors: torch.Tensor) -> torch.Tensor:
        inputs.append(vectors.detach().requires_grad_())
        return inputs[0]

    with frozen(model), architecture_of(model.models[0]).sites()["encoder.embeddings"].tap(watch):
        followed = decoding.follow(make_batches(model, [(0, source)])[0], [target])
        logits = followed.output[0][0].gather(1, followed.tokens.T)[:-1, 0] @ torch.tensor(target.membership).float()
        gradients = [torch.autograd.grad(logit, inputs, retain_graph=True)[0] for logit in logits]
    return (torch.cat(gradients) * inputs[0].detach()).sum(dim=2)[:, :-1].numpy() @ source.membership


def falls(decoding: Decoding, words: list[str], target: Sentence, scores: list[np.ndarray]) -> np.ndarray:
    """Methods × numbers removed × target words. The translation before each word stays as it was."""
    removed = [[[frozenset(np.argsort(-row)[:k].tolist()) for row in each] for k in REMOVED] for each in scores]
    distinct = list({frozenset(), *(gone for each in removed for rows in each for gone in rows)})
    shortened = (" ".join(word for place, word in enumerate(words) if place not in gone) for gone in distinct)
    left: dict[frozenset[int], np.ndarray] = {}
    for batch in make_batches(decoding.model, enumerate(as_sentence(decoding.model, x, x) for x in shortened)):
        with torch.no_grad():
            pieces = decoding.follow(batch, [target] * len(batch.lines)).log_probabilities()[:, :-1].numpy()
        left |= {distinct[line]: np.exp(row @ target.membership) for line, row in zip(batch.lines, pieces, strict=True)}
    after = np.array([[[left[gone][j] for j, gone in enumerate(rows)] for rows in each] for each in removed])
    return left[frozenset()] - after


def table(model: GeneratorHubInterface, lines: list[str]) -> None:
    decoding, random = Decoding(model), np.random.default_rng(1)
    sources = [as_sentence(model, line, line) for line in lines]
    translations = model.translate(lines)
    targets = [as_sentence(model, line, line) for line in translations]
    scores = {}
    for gates, biases, epsilon in itertools.product(GATES, BIASES, (SMALL_EPSILON, LARGE_EPSILON)):
        traces = trace_relevance(
            model, lines, target=translations, gate_rule=gates, bias_rule=biases, epsilon=epsilon
        ).traces
        error = np.median([trace.output.conservation_error for trace in traces])
        scores[f"{gates}, {biases}, ε {epsilon} (median conservation error {error:.1g})"] = [
            x.output.source for x in traces
        ]
    scores["gradient × input"] = [gradient_times_input(decoding, *pair) for pair in zip(sources, targets, strict=True)]
    scores["chance"] = [random.random(trace.attention.shape) for trace in traces]
    scores["attention"] = [trace.attention for trace in traces]
    found = [
        falls(decoding, line.split(), target, own)
        for line, target, *own in zip(lines, targets, *scores.values(), strict=True)
    ]
    sums, words = np.array([each.sum(axis=2) for each in found]), np.array([each.shape[2] for each in found])
    lead = sums.mean(axis=2) - sums.mean(axis=2)[:, -1:]
    draws = random.integers(len(lines), size=(1000, len(lines)))
    low, high = np.percentile(lead[draws].sum(axis=1) / words[draws].sum(axis=1)[:, None], [2.5, 97.5], axis=0)
    print(f"{len(lines):,} sentences, {words.sum():,} output words. Fall in probability with {REMOVED} words removed,")
    print("and the mean lead over attention, with its 95% interval:")
    for place, name in enumerate(scores):
        means = " | ".join(f"{fall:.3f}" for fall in sums[:, place].sum(axis=0) / words.sum())
        print(
            f"| {name} | {means} | {lead[:, place].sum() / words.sum():+.3f} ({low[place]:+.3f}, {high[place]:+.3f}) |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="held-out English")
    parser.add_argument("--sentences", type=int, default=500)
    args = parser.parse_args()
    lines = [x for x in dict.fromkeys(args.text.read_text("utf-8").splitlines()) if len(x.split()) > max(REMOVED)]
    drawn = np.random.default_rng(1).permutation(len(lines))[: args.sentences]
    table(load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True), [lines[place] for place in drawn])


if __name__ == "__main__":
    main()
