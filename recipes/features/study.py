"""Train features for three models of a family, and ask the first paper's questions of them and of the neurons."""

import argparse
import json
import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

import fairseq_neurons as fn
from fairseq_neurons.model.features.files import read_autoencoder
from fairseq_neurons.runtime.files import write_text
from recipes.features.families import FAMILIES, ROLES, Family
from recipes.features.sharing import match, sharing, usable

SITES = {"neurons": "encoder", "features": "encoder.features"}
PAIRS = [("subject", "partner"), ("subject", "untrained"), ("untrained", "partner")]
PROPERTIES = ["tense", "number", "parentheses"]
BETAS = [2, 5, 12, 30, 75]
_ERASED = 0.1  # of the usable units


class Study:
    def __init__(self, family: Family, data: Path, folder: Path) -> None:
        self._family = family
        self._folder = folder
        self._texts = family.texts(data)
        self._load = partial(family.load, untrained=folder / "untrained")
        self._store = cache(self._open)

    def run(self) -> None:
        for role in ROLES:
            self._step(f"features.{role}", partial(self._train, role))
            self._step(f"stores.{role}", partial(self._extract, role))
        for kind in SITES:
            for first, second in PAIRS:
                stores = self._store(first, kind), self._store(second, kind)
                self._step(f"sharing.{kind}.{first}.{second}", partial(sharing, *stores))
            self._step(f"probes.{kind}", partial(self._probes, kind))
            self._step(f"erasure.{kind}", partial(self._erasure, kind))
        for kind in SITES:
            self._step(f"steering.{kind}", partial(self._steering, kind))

    def _step(self, name: str, work: Callable[[], Any]) -> None:
        path = self._folder / f"{name}.json"
        if not path.exists():
            print(name, flush=True)
            write_text(path, json.dumps(work(), indent=1, ensure_ascii=False))

    @cached_property
    def _subject(self) -> Any:
        return self._load("subject", features=self._features("subject"))

    def _open(self, role: str, kind: str) -> fn.Store:
        return fn.Store(self._folder / "stores" / f"{role}.{SITES[kind]}.store")

    def _train(self, role: str) -> Any:
        sizes: dict[str, Any] = {
            "count": self._family.count,
            "steps": self._family.steps,
            "seed": ROLES.index(role) + 1,
        }
        return fn.train_features(self._load(role), self._texts.learned, self._features(role), **sizes).to_fields()

    def _features(self, role: str) -> Path:
        return self._folder / f"{role}-features"

    def _extract(self, role: str) -> Any:
        model = self._load(role, features=self._features(role))
        output = self._folder / "stores" / f"{role}.store"
        stores = fn.extract_sites(model, self._texts.compared, output, list(SITES.values()))
        return {site: {"words": store.words, "bytes": store.path.stat().st_size} for site, store in stores.items()}

    @cached_property
    def _labels(self) -> list[fn.Labels]:
        return fn.label_words(self._store("subject", "neurons"), PROPERTIES)

    def _probes(self, kind: str) -> Any:
        found = {}
        for role in ROLES:
            for name, ranking in zip(PROPERTIES, fn.probe(self._store(role, kind), self._labels).values(), strict=True):
                assert ranking.probe is not None
                best = {key: ranking.probe["best"][0][key] for key in ("neuron", "score")}
                found[f"{role} {name}"] = best | {
                    key: ranking.probe[key] for key in ("metric", "positive", "baselines")
                }
        return found

    def _erasure(self, kind: str) -> Any:
        store = self._store("subject", kind)
        units = usable(store)
        count = round(_ERASED * len(units))
        removed = self._removed(kind)
        best_first, by_untrained = (
            units[np.argsort(-match(store, self._store(role, kind)).strengths[units], kind="stable")]
            for role in ("partner", "untrained")
        )
        worst_first = best_first[::-1]
        as_much = next(
            size for size in range(count // 2, len(units)) if removed(worst_first[:size]) >= removed(best_first[:count])
        )
        sets = {
            "nothing": units[:0],
            "most shared": best_first[:count],
            "least shared": worst_first[:count],
            "random": np.random.default_rng(1).permutation(units)[:count],
            "most shared with the untrained model": by_untrained[:count],
            "least shared, as much variance": worst_first[:as_much],
        }
        found = {}
        for name, chosen in sets.items():
            edits = [fn.Erase(chosen.tolist(), site=SITES[kind])] if len(chosen) else []
            with fn.intervene(self._subject, edits):
                scores = fn.evaluate(
                    self._subject, *map(list, zip(*self._texts.scored, strict=True)), metrics="bleu,loss"
                )
            found[name] = {"units": len(chosen), "removed": removed(chosen)} | {k: asdict(v) for k, v in scores.items()}
        return found

    def _removed(self, kind: str) -> Callable[[np.ndarray], float]:
        """The mean squared length of what erasing some units takes from a state, as a share of the states' variance."""
        store = self._store("subject", kind)
        products = sum(block.T @ block for block in store.blocks(4096)) / store.words
        if store.sparse:
            directions = read_autoencoder(self._features("subject")).decoder.numpy()
            products = products * (directions @ directions.T)
        else:
            products = np.diag(np.diag(products))
        variance = self._store("subject", "neurons").activations.var(axis=0).sum()
        return lambda units: float(products[np.ix_(units, units)].sum() / variance)

    def _steering(self, kind: str) -> Any:
        sweep = fn.control_sweep(
            self._subject,
            ["tense", "number"],
            self._texts.steered,
            self._folder / f"steering-{kind}",
            site=SITES[kind],
            methods="neurons",
            neurons=[1],
            betas=BETAS,
            trials=self._family.trials,
        )
        return {
            direction.title(): {"unit": direction.neurons[0]} | {k: asdict(v) for k, v in direction.chosen().items()}
            for direction in sweep.directions
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds tatoeba/ and un/")
    parser.add_argument("work", type=Path, help="holds FAMILY/untrained, and gets the results beside it")
    parser.add_argument("family", choices=FAMILIES)
    args = parser.parse_args()
    logging.disable(logging.INFO)
    Study(FAMILIES[args.family], args.data, args.work / args.family).run()


if __name__ == "__main__":
    main()
