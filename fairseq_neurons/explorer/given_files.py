"""The results and the corpus that the user gave, and what each model takes from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.explorer.explored_model import ControllerFile, FileUse
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.identity import model_fingerprint, only_member
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.report.results import Results, read_results
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import Text, as_text

_MOST_BYTES = 200 << 20  # of a store that is used whole; a larger one lends only its text
_ANOTHER_MODEL = "it was made from another model"


@dataclass
class Share:
    """What one model takes."""

    text: Text | None = None
    rankings: list[Ranking] = field(default_factory=list)
    controllers: list[ControllerFile] = field(default_factory=list)
    stores: dict[str, list[Store]] = field(default_factory=dict)  # by site: its own, then other models' of that text
    files: dict[Path, FileUse] = field(default_factory=dict)

    def use(self, path: Path, how: str) -> None:
        self.files[path] = FileUse(str(path), True, how)

    def pass_over(self, path: Path, why: str) -> None:
        self.files.setdefault(path, FileUse(str(path), False, f"passed over, since {why}"))


@dataclass(frozen=True)
class GivenFiles:
    results: Results = field(default_factory=Results)
    corpus: Text | None = None

    @classmethod
    def read(cls, results: Sequence[AnyPath], corpus: AnyPath | None) -> "GivenFiles":
        found = read_results(results, stores_in_folders=True) if results else Results()
        return cls(found, None if corpus is None else as_text(corpus))

    def share_of(self, model: GeneratorHubInterface) -> Share:
        share = Share(self.corpus)
        if not (self.results.files or self.results.stores):
            return share
        own = _fingerprint(model)
        reading = reading_settings(model)
        for file in self.results.files:
            _take_result(share, file.path, file.result, own, reading)
        for store in self.results.stores:
            obstacle = "--corpus names the text" if self.corpus else _obstacle(store.origin, own, reading)
            if obstacle:
                share.pass_over(store.path, obstacle)
            else:
                self._take_store(share, store)
        return share

    def _take_store(self, share: Share, store: Store) -> None:
        site = store.origin.site or "encoder"
        lends_text = share.text is None and not in_decoder(site)
        if lends_text:
            share.text = Text(str(store.path), store.lines())
            share.use(store.path, "its text is the corpus")
        if obstacle := "another store is of the same site" if site in share.stores else _unlike_the_cards(store):
            share.pass_over(store.path, obstacle)
            return
        partners: dict[str | None, Store] = {}
        for other in self.results.stores:
            if _are_comparable(store.origin, other.origin) and not _unlike_the_cards(other):
                partners.setdefault(other.origin.model, other)
        share.stores[site] = [store, *partners.values()]
        share.use(store.path, f"the cards at {site}" + ", and its text is the corpus at other sites" * lends_text)
        for other in partners.values():
            share.use(other.path, f"another model's, to rank the neurons of {site} against")

    def check_used(self, models: Sequence[GeneratorHubInterface]) -> None:
        origins = [file.result.origin for file in self.results.files] + [store.origin for store in self.results.stores]
        if origins and {None, *map(_fingerprint, models)}.isdisjoint(origin.model for origin in origins):
            raise InputError(f"the results were made from another model ({origins[0].checkpoint}): give this one's")


def _take_result(share: Share, path: Path, result: Any, own: str, reading: dict[str, Any]) -> None:
    """A ranking that names no model, as a user's own may not, is taken on trust."""
    if isinstance(result, Ranking):
        if result.origin.model not in (own, None):
            share.pass_over(path, _ANOTHER_MODEL)
        elif result.method == "random" or result.neurons is None:
            share.pass_over(path, "it is random" if result.method == "random" else "it ranks directions")
        else:
            share.rankings.append(result)
            share.use(path, "a ranking, under “Order by”")
    elif not isinstance(result, Controller):
        share.pass_over(path, f"it is {result.noun}, which fairseq-neurons-report shows")
    elif obstacle := _obstacle(result.origin, own, reading):
        share.pass_over(path, obstacle)
    elif path.is_file():
        share.controllers.append(ControllerFile(path, result, str(path)))
        share.use(path, "a controller, under Steer")
    else:
        raise InputError(f"{path}: a copied command could not read this controller again; give a file")


def _obstacle(origin: Origin, own: str, reading: dict[str, Any]) -> str | None:
    if origin.model != own:
        return _ANOTHER_MODEL if origin.model else "it does not say which model made it"
    difference = origin.other_reading(reading)
    return difference and f"it differs in its {difference}"


def _unlike_the_cards(store: Store) -> str | None:
    """A card sets the corpus beside the sentence, whose words are read untouched and at their last pieces."""
    if store.origin.edits:
        return "it was made under an edit"
    if store.origin.settings.get("pool", "last") != "last":
        return "its words are not read at their last pieces"
    return f"it is over {_MOST_BYTES >> 20} MiB" if store.path.stat().st_size > _MOST_BYTES else None


def _are_comparable(one: Origin, other: Origin) -> bool:
    return other.model not in (None, one.model) and (other.text, other.site) == (one.text, one.site)


def _fingerprint(model: GeneratorHubInterface) -> str:
    return model_fingerprint(only_member(model.models))
