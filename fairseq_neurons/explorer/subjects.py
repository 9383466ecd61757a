"""A model that the explorer shows, with all that belongs to it: its flags, its results and its corpus."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.model.architectures import architecture_of, site_named
from fairseq_neurons.model.architectures.base import Site
from fairseq_neurons.model.identity import languages, only_member
from fairseq_neurons.relevance import methods
from fairseq_neurons.runtime.errors import InputError

_SHORT_FLAGS = {"-s": "--source-lang", "-t": "--target-lang"}


@dataclass(frozen=True)
class Launch:
    """How a model was loaded. A copied command has to load it alike."""

    data: str
    path: str
    flags: dict[str, str | None]  # by long name; None for one that takes no value

    @classmethod
    def of(cls, model: GeneratorHubInterface, path: str, arguments: Sequence[str]) -> "Launch":
        """`arguments` are DATA and fairseq's flags. What the checkpoint supplied is added to them."""
        source, target = languages(model)
        settings = getattr(model.task, "args", None) or model.task.cfg
        flags: dict[str, str | None] = {"--source-lang": source, "--target-lang": target}
        given = list(arguments)
        given.remove(settings.data)
        name = ""
        for item in given:
            if item.startswith("--") or item in _SHORT_FLAGS:
                name, equals, value = _SHORT_FLAGS.get(item, item).partition("=")
                flags[name] = value if equals else None
            else:
                flags[name] = item
        return cls(settings.data, path, flags)


@dataclass(frozen=True)
class ControllerFile:
    path: Path
    controller: Controller


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    name: str  # in the page's address
    title: str
    model: GeneratorHubInterface
    launch: Launch
    corpus: CorpusIndex
    rankings: Sequence[Ranking] = ()
    controllers: dict[str, ControllerFile] = field(default_factory=dict)
    example: str = ""  # the sentence with which the page opens
    other_example: str = ""  # and the second sentence for patching it
    lock: threading.Lock = field(default_factory=threading.Lock)  # one sentence at a time

    @cached_property
    def sites(self) -> dict[str, Site]:
        return architecture_of(only_member(self.model.models)).sites()

    def unit_count(self, site: str, heads: bool) -> int:
        found = site_named(self.sites, site)
        if not heads:
            return found.width
        if found.heads is None:
            raise InputError(f"{site} has no heads: choose a site whose name ends in heads")
        return found.heads

    def check_unit(self, site: str, heads: bool, unit: int) -> None:
        count = self.unit_count(site, heads)
        if unit >= count:
            raise InputError(f"{site} has no {'head' if heads else 'neuron'} {unit}: use 0 to {count - 1}")

    def controller(self, name: str) -> ControllerFile:
        if name not in self.controllers:
            raise InputError(f"this model has no controller '{name}': remove that edit")
        return self.controllers[name]

    @cached_property
    def description(self) -> dict[str, Any]:
        """For the page."""
        sites = [{"name": name, "width": site.width, "heads": site.heads or 0} for name, site in self.sites.items()]
        controllers = []
        for name, file in self.controllers.items():
            own = file.controller
            title = f"{own.property}: {own.from_value} → {own.to_value}"
            controllers.append({"name": name, "title": title, "strength": own.strength})
        recommended_first = sorted(methods.usable(self.model), key=lambda name: name != methods.RECOMMENDED)
        usable = {name: methods.method_named(name) for name in recommended_first}
        return {
            "name": self.name,
            "title": self.title,
            "example": self.example,
            "other_example": self.other_example,
            "sites": sites,
            "controllers": sorted(controllers, key=lambda each: each["title"], reverse=True),
            "methods": [{"name": name, "title": each.title} for name, each in usable.items()],
        }
