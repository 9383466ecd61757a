"""From a checkpoint and its result folders to what the explorer shows."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.explored_model import ControllerFile, ExploredModel
from fairseq_neurons.explorer.launch import Launch
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.identity import languages, model_fingerprint, only_member
from fairseq_neurons.model.loading import load_from_arguments
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.report.results import Results, read_results
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import Text, as_text

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GivenFiles:
    """The result files and the corpus that the user gave. Each model takes its own from them."""

    results: Results = field(default_factory=Results)
    corpus: Text | None = None

    @classmethod
    def read(cls, results: Sequence[AnyPath], corpus: AnyPath | None) -> "GivenFiles":
        return cls(read_results(results) if results else Results(), None if corpus is None else as_text(corpus))

    def rankings_of(self, model: GeneratorHubInterface) -> list[Ranking]:
        """One that names no model, as a user's own may not, is taken on trust."""
        own = (_fingerprint(model), None)
        rankings = [file.result for file in self.results.of(Ranking)]
        return [each for each in rankings if each.origin.model in own and each.method != "random"]

    def controllers_of(self, model: GeneratorHubInterface) -> dict[str, ControllerFile]:
        own = _fingerprint(model)
        found = [file for file in self.results.of(Controller) if file.result.origin.model == own]
        reading = reading_settings(model)
        found = [file for file in found if not file.result.origin.other_reading(reading)]
        for file in found:
            if not file.path.is_file():
                raise InputError(f"{file.path}: a copied command could not read this controller again; give a file")
        return {file.name: ControllerFile(file.path, file.result) for file in found}

    def text_of(self, model: GeneratorHubInterface) -> Text | None:
        """The corpus, or else the source text of one of the model's stores."""
        own = _fingerprint(model)
        for store in () if self.corpus else self.results.stores:
            if store.origin.model == own and not in_decoder(store.origin.site or ""):
                return Text(str(store.path), store.lines())
        return self.corpus

    def check_used(self, models: Sequence[GeneratorHubInterface]) -> None:
        origins = [file.result.origin for file in self.results.files] + [store.origin for store in self.results.stores]
        if origins and {None, *map(_fingerprint, models)}.isdisjoint(origin.model for origin in origins):
            raise InputError(f"the results were made from another model ({origins[0].checkpoint}): give this one's")


def own_model(path: str | None, arguments: Sequence[str], files: GivenFiles) -> ExploredModel:
    """`arguments` are DATA, or without `path` the model's name, and fairseq's flags."""
    model = load_from_arguments(arguments if path is None else [*arguments, f"--path={path}"])
    files.check_used([model])
    text = files.text_of(model)
    corpus = CorpusIndex(model, text)
    source, target = languages(model)
    return ExploredModel(
        name="model",
        title=f"{Path(path or model.given_name).name} ({source} → {target})",
        model=model,
        launch=Launch.of(model, path, arguments),
        corpus=corpus,
        rankings=files.rankings_of(model),
        controllers=files.controllers_of(model),
        example=next(filter(None, text.lines)) if text else "",
    )


def warm_up(explored: ExploredModel) -> None:
    """Start to read the corpus at the site with which the page opens. The page will report any problem."""

    def read() -> None:
        with suppress(InputError):
            explored.corpus.of("encoder")

    threading.Thread(target=read, name="reading the corpus").start()


def _fingerprint(model: GeneratorHubInterface) -> str:
    return model_fingerprint(only_member(model.models))
