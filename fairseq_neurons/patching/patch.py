"""`patch_activations`: where a model carries the difference between the sources of minimal pairs."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.architectures import in_decoder, matching_sites, site_named
from fairseq_neurons.model.identity import origin_of, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.patching.contrast import Contrast, contrasts_of
from fairseq_neurons.patching.neurons import Candidates
from fairseq_neurons.patching.pairs import Pairs, PairsLike, as_pairs
from fairseq_neurons.patching.passes import Group, Subject
from fairseq_neurons.patching.results import Effect, HeadEffect, OffsetEffect, Patching, ScoredPair, WordEffect
from fairseq_neurons.patching.shares import NO_DIFFERENCE, centred, joined, shares
from fairseq_neurons.patching.survey import Measured, patch_neurons, survey
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    sites: list[str]
    ranking_site: str
    confirm: int
    seed: int


def patch_activations(
    model: GeneratorHubInterface,
    pairs: PairsLike,
    output: AnyPath | None = None,
    *,
    sites: str | Iterable[str] = "all",
    ranking_site: str | None = None,
    confirm: int = 20,
    seed: int = 1,
    progress: bool = False,
) -> Patching:
    """Run each pair's first source with some states taken from its second, and see how far the translation follows.

    `pairs` is a file, or a list of (source, other source, translation, other translation). Every neuron of `sites` gets
    an estimate, and the best `confirm` are really patched: those of all sites, and those of `ranking_site` alone
    (by default `encoder`, or else the last of `sites`). With `output`, an interrupted run carries on where it stopped.
    """
    given = as_pairs(pairs)
    with owning(output), working(model):
        subject = Subject(model)
        settings = _settled(subject, sites, ranking_site, confirm, seed)
        contrasts = contrasts_of(model, given)
        folder = None if output is None else Path(output, ".patching.parts")
        with resumable_on(model, folder, ["patching", given.fingerprint]) as parts:
            result = _Study(subject, contrasts, settings, parts, progress).run(given)
            if output is not None:
                result.save(output)
    return result


def _settled(
    subject: Subject, sites: str | Iterable[str], ranking_site: str | None, confirm: int, seed: int
) -> Settings:
    for name, number in {"confirm": confirm, "seed": seed}.items():
        if not isinstance(number, int | np.integer) or number < 0:
            raise InputError(f"{name} cannot be {number!r}: give a whole number from 0")
    wanted = matching_sites(subject.sites, sites)
    if ranking_site is None:
        ranking_site = "encoder" if "encoder" in wanted else wanted[-1]
    site_named(subject.sites, ranking_site)
    return Settings(
        [name for name in subject.sites if name in (*wanted, ranking_site)], ranking_site, int(confirm), int(seed)
    )


class _Study:
    def __init__(
        self, subject: Subject, contrasts: list[Contrast], settings: Settings, parts: Parts, progress: bool
    ) -> None:
        self._subject = subject
        self._settings = settings
        self._parts = parts
        self._progress = progress
        self._contrasts = {contrast.pair.line: contrast for contrast in contrasts}
        self._batches = subject.batches(contrasts)
        self._file_order = np.argsort(np.concatenate([batch.lines for batch in self._batches]))

    def run(self, given: Pairs) -> Patching:
        settings = self._settings
        tables, estimates = self._survey()
        differences = _differences(tables["preferences"], given.name)
        shares_of_all = {site: estimate / differences.sum() for site, estimate in estimates.items()}
        candidates = Candidates(shares_of_all, settings.ranking_site, settings.confirm, settings.seed)
        origin = replace(origin_of(self._subject.model), text=given.fingerprint, text_name=Path(given.name).name)
        return Patching(
            origin=origin,
            settings=asdict(settings),
            pairs=list(map(_scored, self._contrasts.values(), tables["preferences"].tolist())),
            **self._effects(tables, differences),
            **candidates.confirmed(self._confirm(candidates), differences, origin),
        )

    def _survey(self) -> tuple[Measured, Measured]:
        """Tables with a row for each pair, in the file's order; and by site, the neurons' summed estimates."""
        sites = self._settings.sites
        tables = defaultdict(list)
        estimates = {site: np.zeros(self._subject.sites[site].width) for site in sites}
        for measured in self._by_group("patching", sites, None, lambda group: survey(self._subject, group, sites)):
            for site in sites:
                estimates[site] += measured.pop(f"{site}/estimates")
            for name, table in measured.items():
                tables[name].append(table)
        return {name: joined(parts)[self._file_order] for name, parts in tables.items()}, estimates

    def _confirm(self, candidates: Candidates) -> np.ndarray:
        sets = candidates.sets
        if not sets:
            return np.zeros((len(self._contrasts), 0))
        sites = list(dict.fromkeys(site for site, _ in sets))
        groups = self._by_group("confirming", sites, sets, lambda group: patch_neurons(group, sets))
        return joined([measured["gains"] for measured in groups])[self._file_order]

    def _by_group(
        self, stage: str, sites: list[str], key: object, work: Callable[[Group], Measured]
    ) -> Iterator[Measured]:
        with progress_bar(stage, len(self._contrasts), "pairs", wanted=self._progress) as bar:
            for batch in self._batches:
                sentences = [self._contrasts[line].pair.sentences for line in batch.lines]
                part = [stage, sites, key, batch.lines, sentences]
                measured = self._parts.find(part)
                if measured is None:
                    measured = work(Group(self._subject, batch, self._contrasts, sites))
                    self._parts.save(part, measured)
                bar.update(len(batch.lines))
                yield measured

    def _effects(self, tables: Measured, differences: np.ndarray) -> dict[str, Any]:
        def columns(table: np.ndarray) -> Iterable[tuple[int, dict[str, Any]]]:
            return shares(table, differences, self._settings.seed).items()

        changed = [contrast.changed_word for contrast in self._contrasts.values()]
        effects: dict[str, list[Effect]] = {"sites": [], "heads": [], "words": [], "offsets": []}
        for site in self._settings.sites:
            effects["sites"] += [Effect(site=site, **share) for _, share in columns(tables[f"{site}/whole"])]
            for head, share in columns(tables[f"{site}/heads"]):
                effects["heads"].append(HeadEffect(site=site, head=head, **share))
            by_word = tables[f"{site}/words"]
            for column, share in columns(by_word):
                effects["words"].append(WordEffect(site=site, word=column - 1 if column else None, **share))
            if not in_decoder(site):
                for column, share in columns(centred(by_word[:, 1:], changed)):
                    effects["offsets"].append(OffsetEffect(site=site, offset=column - max(changed), **share))
        return effects


def _scored(contrast: Contrast, preferences: list[float]) -> ScoredPair:
    own, other = preferences
    return ScoredPair(contrast.pair.line, *contrast.pair.sentences, *contrast.readable_choice, own, other)


def _differences(preferences: np.ndarray, name: str) -> np.ndarray:
    """For each pair, how much more the other source favours the other translation than the first source does."""
    differences = preferences[:, 1] - preferences[:, 0]
    if not np.isfinite(differences).all():
        raise InputError(f"the model's scores for {name} are not finite: check the checkpoint, or leave out --fp16")
    if abs(differences.mean()) <= NO_DIFFERENCE:
        raise InputError(
            f"on {name}, the model's choice between the translations does not depend on the source, "
            "so there is nothing to restore: give pairs that it tells apart"
        )
    if differences.mean() < 0:
        logger.warning(
            f"on {name}, each source moves the model towards the other's translation: check the order of the columns"
        )
    return differences
