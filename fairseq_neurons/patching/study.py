"""Patching all the pairs, group by group, and turning their gains into effects."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.patching.effects import Effect, HeadEffect, OffsetEffect, ScoredPair, WordEffect
from fairseq_neurons.patching.halves import gains_of_the_best, halves_of, sums_by_half
from fairseq_neurons.patching.neurons import NeuronCandidates, NeuronSet
from fairseq_neurons.patching.passes import PairGroup, PatchedModel
from fairseq_neurons.patching.results import ACROSS_SITES, Patching
from fairseq_neurons.patching.settings import PatchSettings
from fairseq_neurons.patching.shares import NO_DIFFERENCE, centred, joined, shares, shares_of_each
from fairseq_neurons.patching.survey import Measured, patch_neurons, survey
from fairseq_neurons.patching.tokenised_pairs import TokenisedPair
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.examples import ExampleSet

logger = logging.getLogger(__name__)

_GROUPS_IN_MEMORY = 16  # for each process: a group has an estimate for every neuron of the model


class PatchingStudy:
    def __init__(
        self, subject: PatchedModel, pairs: list[TokenisedPair], settings: PatchSettings, parts: Parts, progress: bool
    ) -> None:
        self._subject = subject
        self._settings = settings
        self._parts = parts
        self._progress = progress
        self._pairs = {pair.line: pair for pair in pairs}
        self._halves = halves_of([pair.sentences[:2] for pair in pairs], settings.seed)
        self._half_of = dict(zip(self._pairs, self._halves.tolist(), strict=True))
        self._batches = subject.batches(pairs)
        self._file_order = np.argsort(np.concatenate([batch.lines for batch in self._batches]))

    def run(self, given: ExampleSet, origin: Origin) -> Patching:
        tables, estimates = self._survey()
        differences = _differences(tables["preferences"], given.name)
        held_out = self._each_half_differs(differences)
        effects = self._effects(tables, differences)
        if not (any(effects.values()) or self._settings.ranking_site):
            raise InputError(f"in {given.name}, added words cannot be patched: give sources with as many words")
        return Patching(
            origin=origin,
            settings=self._settings.saved(),
            pairs=list(map(_scored, self._pairs.values(), tables["preferences"].tolist())),
            left_out=given.left_out.counts,
            held_out=held_out,
            best_head=self._best_head(tables, differences) if held_out else None,
            **effects,
            **self._neurons(estimates, differences, origin, held_out),
        )

    def _survey(self) -> tuple[Measured, Measured]:
        """Tables with a row for each pair, in the file's order; and by site, each half's summed estimates."""
        by = self._settings.by

        def work(group: PairGroup) -> Measured:
            return survey(group, by, np.array([self._half_of[pair.line] for pair in group.pairs]))

        tables = defaultdict(list)
        estimates: dict[str, Any] = defaultdict(float)
        for measured in self._by_group("patching", self._settings.sites, by, work):
            for name, table in measured.items():
                if name.endswith("/neuron"):
                    estimates[name.removesuffix("/neuron")] += table
                else:
                    tables[name].append(table)
        return {name: joined(parts)[self._file_order] for name, parts in tables.items()}, estimates

    def _each_half_differs(self, differences: np.ndarray) -> bool:
        """Or else one of them is empty, or has no best patch to choose."""
        least = NO_DIFFERENCE * np.bincount(self._halves, minlength=2)
        return bool((np.abs(sums_by_half(differences, self._halves)) > least).all())

    def _best_head(self, tables: Measured, differences: np.ndarray) -> Effect | None:
        by_site = [table for name, table in tables.items() if name.endswith("/head") and table.size]
        if not by_site:
            return None
        gains = gains_of_the_best(np.hstack(by_site), differences, self._halves)
        return Effect(site=ACROSS_SITES, **shares(gains[:, None], differences, self._settings.seed)[0])

    def _neurons(self, estimates: Measured, differences: np.ndarray, origin: Origin, held_out: bool) -> dict[str, Any]:
        settings = self._settings
        ranking_site = settings.ranking_site
        if ranking_site is None:
            return {"neurons": []}

        def candidates(halves: list[int]) -> NeuronCandidates:
            difference = sums_by_half(differences, self._halves)[halves].sum()
            own = {site: by_half[halves].sum(axis=0) / difference for site, by_half in estimates.items()}
            return NeuronCandidates(own, ranking_site, settings.confirm, settings.seed)

        of_all = candidates([0, 1])
        sets = [of_all.sets(candidates([1 - half]) if held_out else of_all) for half in (0, 1)]
        return of_all.confirmed(self._confirm(sets), differences, origin)

    def _confirm(self, sets: list[list[NeuronSet]]) -> np.ndarray:
        """Pairs × sets. `sets` has those of each half."""
        if not sets[0]:
            return np.zeros((len(self._pairs), 0))

        def work(group: PairGroup) -> np.ndarray:
            return patch_neurons(group, [sets[self._half_of[pair.line]] for pair in group.pairs])

        sites = list(dict.fromkeys(site for own in sets for site, _ in own))
        return joined(list(self._by_group("confirming", sites, sets, work)))[self._file_order]

    def _by_group(
        self, stage: str, sites: Sequence[str], deciding: object, work: Callable[[PairGroup], Any]
    ) -> Iterator[Any]:
        def of_batch(batch: Batch) -> Any:
            return work(PairGroup(self._subject, batch, self._pairs, sites))

        def key(batch: Batch) -> object:
            pairs = [(line, self._pairs[line].sentences, self._half_of[line]) for line in batch.lines]
            return [stage, sites, deciding, pairs]

        at_once = _GROUPS_IN_MEMORY * team().size
        with progress_bar(stage, len(self._batches), "batches", wanted=self._progress) as bar:
            for first in range(0, len(self._batches), at_once):
                yield from self._parts.map(of_batch, self._batches[first : first + at_once], key, bar.update)

    def _effects(self, tables: Measured, differences: np.ndarray) -> dict[str, Any]:
        changed = [pair.changed_word for pair in self._pairs.values()]
        gains = {name: table for name, table in tables.items() if name != "preferences"}
        for site in self._settings.sites:
            if "word" in self._settings.by and not in_decoder(site):
                gains[f"{site}/offset"] = centred(tables[f"{site}/word"][:, 1:], changed)
        found = shares_of_each(gains, differences, self._settings.seed) if gains else {}

        def of(unit: str) -> Iterator[tuple[int, dict[str, Any]]]:
            for site in self._settings.sites:
                for column, share in found.get(f"{site}/{unit}", {}).items():
                    yield column, {"site": site, **share}

        return {
            "sites": [Effect(**fields) for _, fields in of("site")],
            "heads": [HeadEffect(head=head, **fields) for head, fields in of("head")],
            "words": [WordEffect(word=column - 1 if column else None, **fields) for column, fields in of("word")],
            "offsets": [OffsetEffect(offset=column - max(changed), **fields) for column, fields in of("offset")],
        }


def _scored(pair: TokenisedPair, preferences: list[float]) -> ScoredPair:
    source, other_source, translation, other_translation = pair.sentences
    own, other = preferences
    token, other_token = pair.readable_choice
    return ScoredPair(pair.line, source, other_source, translation, other_translation, token, other_token, own, other)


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
            f"on {name}, each source moves the model towards the other's translation: check the order of the columns "
            "(the effects are the same in either order of the translations)"
        )
    return differences
