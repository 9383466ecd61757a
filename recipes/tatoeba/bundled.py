"""The bundled models, reading raw text. Keywords are further flags, such as beam=1."""

from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import BUNDLE, TRANSFORMER, load_model
from recipes.tatoeba.untrained import initial_weights


def lstm(number: int, unkpen: float = 100, **flags: Any) -> GeneratorHubInterface:
    return load_model(BUNDLE, BUNDLE / f"model{number}.pt", tokenizer="moses", unkpen=unkpen, **flags)


def transformer(**flags: Any) -> GeneratorHubInterface:
    subwords = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **subwords, **flags)


def untrained_lstm() -> GeneratorHubInterface:
    model = lstm(2)
    model.models[0].load_state_dict(initial_weights(model.task, BUNDLE / "model2.pt", seed=1))
    return model
