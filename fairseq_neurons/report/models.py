"""A name for each model of a report. Checkpoints are often all called the same, so the weights tell them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.report.names import for_people, model_title, store_name
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table

BUNDLED = {  # by fingerprint
    "591e943bb5d7ae0d": "LSTM 1",
    "584d7b0545a31773": "LSTM 2",
    "c956a9c358b37032": "LSTM 3",
    "aeb97c9be6aea94c": "wide LSTM 1",
    "91838ca42ae2c7de": "wide LSTM 2",
    "ac6deec76c3394cd": "the Transformer",
}


class ModelNames:
    def __init__(self, results: Iterable[Result] = ()) -> None:
        self._checkpoints: dict[str, str] = {}
        self._stores: dict[str, set[str]] = defaultdict(set)
        self._pairs: dict[str, set[str]] = defaultdict(set)
        for result in results:
            self._note(result.origin)
            if isinstance(result, Ranking):
                for store, origin in result.against.items():
                    self._note(origin, store)
                if result.against or result.probe or result.method == "variance":  # others may be of no store
                    self._note(result.origin, store_name(result))
        self._names = self._chosen_names()

    def _note(self, origin: Origin, store: str | None = None) -> None:
        if origin.model:
            self._checkpoints.setdefault(origin.model, origin.checkpoint or "a model")
            self._stores[origin.model].update(filter(None, [store]))
            self._pairs[origin.model].update(filter(None, [origin.settings.get("languages")]))

    def _chosen_names(self) -> dict[str, str]:
        """The first that no other model has: its checkpoint's, its store's, or one with its fingerprint."""
        candidates = {}
        for model, checkpoint in self._checkpoints.items():
            stores = sorted({store.partition(".")[0] for store in self._stores[model]})
            titles = map(model_title, [checkpoint, *stores[: len(stores) == 1]])
            candidates[model] = [BUNDLED[model]] if model in BUNDLED else list(dict.fromkeys(titles))
        uses = Counter(name for names in candidates.values() for name in names)
        return {
            model: next((name for name in names if uses[name] == 1), f"{names[0]} #{model[:6]}")
            for model, names in candidates.items()
        }

    def of(self, origin: Origin) -> str | None:
        """With its languages, if the report has it in several."""
        if origin.model not in self._names:
            return None
        pair = origin.settings.get("languages") if len(self._pairs[origin.model]) > 1 else None
        return self._names[origin.model] + (f", {pair}" if pair else "")

    def of_store(self, store: str) -> str:
        """Its model's name, if neither could be mistaken."""
        owners = [model for model, stores in self._stores.items() if store in stores]
        return self._names[owners[0]] if len(owners) == 1 and len(self._stores[owners[0]]) == 1 else model_title(store)

    def spelled(self, text: str) -> str:
        """With models' names in place of the stems of files."""
        text = re.sub(r"(?<=shared with )[\w-]+", lambda match: self.of_store(match[0]), text)
        return for_people(text, self.of_store)

    def table(self) -> Table | None:
        rows = [["model", "checkpoint", "stores", "languages", "fingerprint of its weights"]]
        for model, name in sorted(self._names.items(), key=lambda item: item[1].lower()):
            lists = [", ".join(sorted(each[model])) for each in (self._stores, self._pairs)]
            rows.append([name, self._checkpoints[model], *lists, model])
        return Table("The models", rows, labels=len(rows[0])) if self._names else None
