"""On BART, where does the relevance go that does not reach the words?"""

import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons import load_model
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.word_vectors import INPUT_SITES
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.methods.lrp import Unrolled, output_layer_of
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import SMALL_EPSILON, RelevanceSettings

SENTENCE = "The mayor opened the bridge."  # BART copies so short a text
ON_THE_WAY = ("encoder.11", "encoder.7", "encoder.3", "encoder.0")


def counting_biases() -> Tensor:
    """From now on every bias is multiplied by this 1, whose gradient is then the relevance of them all."""
    one = torch.ones((), requires_grad=True)
    total = Graph.total

    def counted(graph: Graph, contributions: Tensor, bias: Tensor | None = None) -> Tensor:
        return total(graph, contributions, None if bias is None else bias * one)

    Graph.total = counted  # type: ignore[assignment]
    return one


def table(model: GeneratorHubInterface, epsilon: float, one: Tensor) -> None:
    pair = ExplainedPair(0, *(as_sentence(model, SENTENCE, SENTENCE, target=side) for side in (False, True)))
    rules = RelevanceSettings(epsilon=epsilon).rules
    unrolled = Unrolled(Decoding(model), rules, output_layer_of(model.models[0]), pair)
    states = [unrolled.graph.states[site][0] for site in (*ON_THE_WAY, *INPUT_SITES)]
    print(f"\nepsilon {epsilon}\n| piece | logit | {' | '.join(ON_THE_WAY)} | input vectors | biases | both |")
    for piece, logit in zip(pair.target.spell(pair.target.pieces), unrolled.logits(), strict=False):
        kept, *gradients = torch.autograd.grad(logit, [one, *states], retain_graph=True)
        *on_the_way, source, target = [(each * slope).sum() for each, slope in zip(states, gradients, strict=True)]
        figures = [logit, *on_the_way, source + target, kept, source + target + kept]
        print(f"| {piece} | {' | '.join(f'{figure.item():.1f}' for figure in figures)} |", flush=True)


def main() -> None:
    model = load_model("facebook/bart-large-cnn", cpu=True)
    one = counting_biases()
    for epsilon in (SMALL_EPSILON, 0.01):
        table(model, epsilon, one)


if __name__ == "__main__":
    main()
