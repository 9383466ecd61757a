"""hydra takes half a second to compose a configuration, and the tests ask it for the same few again and again."""

import hashlib
import os
import pickle
from pathlib import Path


def remember_configurations():
    """The first answer to each question is hydra's own. It is kept in the tests' cache, for their forks too."""
    from fairseq.dataclass import utils
    from omegaconf import OmegaConf

    compose = utils.compose
    folder = Path(os.environ["XDG_CACHE_HOME"], "hydra")
    folder.mkdir(exist_ok=True)

    def remembered(*args, **kwargs):
        path = folder / hashlib.sha256(repr((args, kwargs)).encode()).hexdigest()
        if path.exists():
            return OmegaConf.create(pickle.loads(path.read_bytes()))
        composed = compose(*args, **kwargs)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(OmegaConf.to_container(composed, enum_to_str=True)))
        partial.replace(path)
        return composed

    utils.compose = remembered
