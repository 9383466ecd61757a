"""A model that the explorer shows, with all that belongs to it: its flags, its results and its corpus."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.launch import Launch
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.model.architectures import architecture_of, site_named
from fairseq_neurons.model.architectures.base import Site
from fairseq_neurons.model.identity import fix_fingerprint, only_member
from fairseq_neurons.model.inputs.frames import frame_of
from fairseq_neurons.model.inputs.spelling import has_numbered_pieces
from fairseq_neurons.relevance import methods
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import numbered_apart
from fairseq_neurons.text.words import CONTINUES, WORD_START, unescape

_SYMBOLS = {"</s>": "(end)", "<unk>": "(unknown)", WORD_START: "(space)"}


@dataclass(frozen=True)
class ControllerFile:
    path: Path
    controller: Controller
    source: str | None  # its path as the user gave it; None if it is shipped


@dataclass(frozen=True)
class FileUse:
    """What became of a file that the user gave."""

    path: str
    used: bool
    note: str


def by_name(files: Sequence[ControllerFile]) -> dict[str, ControllerFile]:
    """None hides another of its name. A file that is there twice counts once."""
    distinct = list({file.path.resolve(): file for file in files}.values())
    return dict(zip(numbered_apart([file.controller.name for file in distinct]), distinct, strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class ExploredModel:
    name: str  # in the page's address
    title: str
    model: GeneratorHubInterface
    launch: Launch
    corpus: CorpusIndex
    rankings: Sequence[Ranking] = ()
    controllers: dict[str, ControllerFile] = field(default_factory=dict)
    files: Sequence[FileUse] = ()
    weights: str = ""  # a name that the directions of one multilingual model have in common
    example: str = ""  # the sentence with which the page opens
    other_example: str = ""  # and the second sentence for patching it
    lock: threading.Lock = field(default_factory=threading.Lock)  # one sentence at a time

    def __post_init__(self) -> None:
        fix_fingerprint(only_member(self.model.models))  # each edit by a controller checks it

    @cached_property
    def sites(self) -> dict[str, Site]:
        return architecture_of(only_member(self.model.models)).sites()

    @cached_property
    def prefix(self) -> int:
        """How many tokens of a prompt or a tag stand before every source."""
        return len(frame_of(self.model.src_dict).before)

    def readable(self, token: str) -> str:
        """Dots stand where a piece joins another."""
        if token in _SYMBOLS:
            return _SYMBOLS[token]
        if self._marks_word_starts and token[:1].isalnum():
            return f"…{token}"
        return unescape(token).removeprefix(WORD_START).removesuffix(CONTINUES) + "…" * token.endswith(CONTINUES)

    @cached_property
    def _marks_word_starts(self) -> bool:
        dictionary = self.model.tgt_dict
        return has_numbered_pieces(dictionary) or any(each.startswith(WORD_START) for each in dictionary.symbols)

    def is_sparse(self, site: str) -> bool:
        return site_named(self.sites, site).autoencoder is not None

    @property
    def first_site(self) -> str:
        """With which the page opens: whoever gives features wants to see them."""
        return next(filter(self.is_sparse, self.sites), "encoder")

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

    def file_of(self, controller: Controller) -> Path:
        return next(file.path for file in self.controllers.values() if file.controller is controller)

    @cached_property
    def description(self) -> dict[str, Any]:
        """For the page."""
        sites = [{"name": name, "width": site.width, "heads": site.heads or 0} for name, site in self.sites.items()]
        controllers = []
        for name, file in self.controllers.items():
            own = file.controller
            change = f"{own.property}: {own.from_value} → {own.to_value}"
            title = f"to {own.to_value}" if own.property == own.to_value else change
            caution = " ".join(own.findings())
            controllers.append(
                {"name": name, "title": title, "strength": own.strength, "caution": caution, "file": file.source}
            )
        default_first = sorted(methods.usable(self.model), key=lambda name: name != methods.DEFAULT)
        usable = {name: methods.method_named(name) for name in default_first}
        return {
            "name": self.name,
            "title": self.title,
            "example": self.example,
            "other_example": self.other_example,
            "weights": self.weights or self.name,
            "files": [asdict(file) for file in sorted(self.files, key=lambda file: not file.used)],
            "sites": sites,
            "first_site": self.first_site,
            "controllers": sorted(controllers, key=lambda each: each["title"], reverse=True),
            "methods": [{"name": name, "title": each.title} for name, each in usable.items()],
        }
