import pytest
from support import made_once

from fairseq_neurons import train_features


@pytest.fixture(scope="session")
def trained(transformer, sample, common_folder):
    """The folder of a small autoencoder at the bundled Transformer's `encoder`."""

    def train(folder):
        text, target = (side[:700] for side in sample)
        train_features(transformer, text, folder, target=target, count=256, active=8, steps=150, step_size=256)

    return made_once(common_folder / "features", train)
