"""Opening rankings, and checking that they belong with a store."""

from collections.abc import Iterable

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath


def load_ranking(path: AnyPath) -> Ranking:
    """Read a ranking.

    Args:
        path: Its JSON file. One of your own needs only `format`, `method`, `neurons` and `scores`.
    """
    return Ranking.read(path)


def rankings_of(store: Store, given: Iterable[Ranking | AnyPath]) -> list[Ranking]:
    """Loaded, and checked to rank the neurons of `store`. They may have been made from another text."""
    rankings = [each if isinstance(each, Ranking) else load_ranking(each) for each in given]
    for ranking in rankings:
        if ranking.heads or ranking.sites:
            raise InputError(
                f"{ranking.name}.json ranks heads or several sites: give one of the neurons of {store.path}"
            )
        if difference := _difference(ranking, store):
            raise InputError(
                f"{ranking.name}.json and {store.path} differ in their {difference}: "
                "give a ranking that was made from this model and site"
            )
    return rankings


def _difference(ranking: Ranking, store: Store) -> str | None:
    pairs: dict[str, tuple[object, object]] = {
        "model": (ranking.origin.model, store.origin.model),
        "site": (ranking.origin.site, store.origin.site),
        "features": (ranking.origin.features, store.origin.features),
        "number of neurons": (ranking.width, store.width),
    }
    for name, (theirs, ours) in pairs.items():
        if None not in (theirs, ours) and theirs != ours:
            return name
    if ranking.neurons is not None and ranking.neurons.max() >= store.width:
        return "number of neurons"
    return None
