"""The bundled models, as the studies of directions load them."""

from fairseq.hub_utils import GeneratorHubInterface
from untrained import initial_weights

from fairseq_neurons import BUNDLE, TRANSFORMER, load_model


def lstm(number: int) -> GeneratorHubInterface:
    return load_model(BUNDLE, BUNDLE / f"model{number}.pt", tokenizer="moses", unkpen=100)


def transformer() -> GeneratorHubInterface:
    subwords = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **subwords)


def untrained_lstm() -> GeneratorHubInterface:
    model = lstm(2)
    model.models[0].load_state_dict(initial_weights(model.task, BUNDLE / "model2.pt", seed=1))
    return model
