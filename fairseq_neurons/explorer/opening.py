"""From a checkpoint and its result folders to what the explorer shows."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.explored_model import ExploredModel, by_name
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.explorer.launch import Launch
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.loading import load_from_arguments
from fairseq_neurons.runtime.errors import InputError


def own_model(path: str | None, arguments: Sequence[str], files: GivenFiles) -> ExploredModel:
    """`arguments` are DATA, or without `path` the model's name, and fairseq's flags."""
    model = load_from_arguments(arguments if path is None else [*arguments, f"--path={path}"])
    files.check_used([model])
    share = files.share_of(model)
    source, target = languages(model)
    return ExploredModel(
        name="model",
        title=f"{Path(path or model.given_name).name} ({source} → {target})",
        model=model,
        launch=Launch.of(model, path, arguments),
        corpus=CorpusIndex(model, share.text, stores=share.stores),
        rankings=share.rankings,
        controllers=by_name(share.controllers),
        files=list(share.files.values()),
        example=next(filter(None, share.text.lines)) if share.text else "",
    )


def warm_up(explored: ExploredModel) -> None:
    """Start to read the corpus at the site with which the page opens. The page will report any problem."""

    def read() -> None:
        with suppress(InputError):
            explored.corpus.of(explored.first_site)

    threading.Thread(target=read, name="reading the corpus").start()
