"""Running the model on a group of pairs: untouched, for gradients, and under many patches at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of, in_decoder
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch, empty_batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.model.running.gradients import true_gradients
from fairseq_neurons.model.running.recording import Recording, States, writing
from fairseq_neurons.model.running.reuse import EarlierPass
from fairseq_neurons.patching.tokenised_pairs import TokenisedPair

_TOKENS_IN_A_GROUP = 400  # whose states at every site are held twice over
_TOKENS_IN_A_PASS = 2000


@dataclass(frozen=True)
class Patch:
    """Some states of one pair at one site. None stands for all."""

    row: int
    positions: Sequence[int] | None = None
    neurons: Sequence[int] | None = None


class PatchedModel:
    """The model under study, with what all groups need to know of it."""

    def __init__(self, model: GeneratorHubInterface) -> None:
        self.model = model
        self.member = only_member(model.models)
        self.architecture = architecture_of(self.member)
        self.sites = self.architecture.sites()
        self.decoding = Decoding(model)
        self.target_start = len(self.decoding.start(empty_batch(model)))  # the position of a translation's first piece
        self._encoder_layers = self.architecture.layers("encoder")

    def carries_the_whole_source(self, site: str) -> bool:
        """Whether the decoder learns nothing of the source that has not passed through this site."""
        if site == "encoder":
            return self.sites[site].decoder_start is None
        return self.architecture.residual_stream and site in self._encoder_layers

    def batches(self, pairs: Sequence[TokenisedPair]) -> list[Batch]:
        """Of the first sources. Those of a batch are of one length, so any of its rows make a batch as well."""
        by_length = defaultdict(list)
        for pair in sorted(pairs, key=lambda pair: len(pair.prefix.pieces)):
            by_length[len(pair.source.pieces)].append((pair.line, pair.source))
        batches = []
        for length, numbered in sorted(by_length.items()):
            size = max(_TOKENS_IN_A_GROUP // (2 * length + 2), 1)
            for first in range(0, len(numbered), size):
                batches += make_batches(self.model, numbered[first : first + size])
        return batches


class PairGroup:
    """A pair's *preference* is log p(the other translation's token) − log p(its own), where the two part."""

    def __init__(
        self, subject: PatchedModel, batch: Batch, pairs: dict[int, TokenisedPair], sites: Sequence[str]
    ) -> None:
        self.subject = subject
        self._batch = batch
        self.sites = sites
        self.pairs = [pairs[line] for line in batch.lines]
        self.source_start = source_starts(subject.member, batch)[0]
        self.source_length = batch.sample["net_input"]["src_tokens"].size(1)
        self._tapped = {name: subject.sites[name] for name in sites}
        self._own = Recording(self._tapped)
        self._earlier = EarlierPass(subject.architecture, sites)
        self._other: dict[str, States] = {}  # the other sources' states, moved to the places of the first sources'
        self._gradients: dict[str, States] = {}
        self.preferences = np.zeros(len(self.pairs))
        self.other_preferences = np.zeros(len(self.pairs))

    def record(self, *, gradients: bool) -> None:
        """Run both sources of each pair. This comes before all else."""
        with true_gradients(self.subject.member) if gradients else torch.no_grad():
            with self._earlier.keeping(), self._own.listening(for_gradients=gradients):
                preferences = self._prefer(self._batch, self.pairs)
            if gradients:
                self._gradients = self._own.gradients(preferences.sum())
        self.preferences[:] = preferences.tolist()
        self._other = {name: [states.clone() for states in self._own.states[name]] for name in self.sites}
        numbered = [(pair.line, pair.other_source) for pair in self.pairs]
        for batch in make_batches(self.subject.model, numbered):
            self._record_others(batch)

    def estimates(self, site: str) -> np.ndarray:
        """Pairs × neurons: what patching each would add to the preference, to first order."""
        memories = zip(self._other[site], self._own.states[site], self._gradients[site], strict=True)
        parts = [((other.float() - own.float()) * slope).sum(dim=1) for other, own, slope in memories]
        return torch.stack(parts).sum(dim=0).cpu().double().numpy()

    @torch.no_grad()
    def gains(self, site: str, patches: Sequence[Patch]) -> np.ndarray:
        """What each patch adds to its pair's preference."""
        gains = np.zeros(len(patches))
        for places in self._in_passes(site, patches):
            chosen = [patches[place] for place in places]
            gains[places] = self._patched(site, chosen) - self.preferences[[patch.row for patch in chosen]]
        return gains

    def _in_passes(self, site: str, patches: Sequence[Patch]) -> Iterator[list[int]]:
        """The places of the patches that change anything."""
        memories = zip(self._other[site], self._own.states[site], strict=True)
        differs = torch.stack([other.ne(own).any(dim=2) for other, own in memories]).any(dim=0).cpu().numpy()
        places = [place for place, patch in enumerate(patches) if differs[patch.row, _or_all(patch.positions)].any()]
        size = max(_TOKENS_IN_A_PASS // (self.source_length + self._target_length(self.pairs)), 1)
        for first in range(0, len(places), size):
            yield places[first : first + size]

    def _patched(self, site: str, patches: Sequence[Patch]) -> np.ndarray:
        device = self.subject.model.device
        rows = torch.tensor([patch.row for patch in patches], device=device)
        new = [states[rows] for states in self._other[site]]
        where = np.zeros(new[0].shape, dtype=bool)
        for mask, patch in zip(where, patches, strict=True):
            neurons = np.zeros(mask.shape[1], dtype=bool)
            neurons[_or_all(patch.neurons)] = True
            mask[_or_all(patch.positions)] = neurons
        with (
            self._earlier.resuming(site, rows),
            writing(self.subject.sites[site], new, torch.from_numpy(where).to(device)),
        ):
            preferences = self._prefer(_rows_of(self._batch, rows), [self.pairs[patch.row] for patch in patches])
        return preferences.cpu().numpy()

    @torch.no_grad()
    def _record_others(self, batch: Batch) -> None:
        rows = [self._batch.lines.index(line) for line in batch.lines]
        recording = Recording(self._tapped)
        with recording.listening():
            self.other_preferences[rows] = self._prefer(batch, [self.pairs[row] for row in rows]).tolist()
        for other_row, (row, start) in enumerate(zip(rows, source_starts(self.subject.member, batch), strict=True)):
            source_moves = self._source_moves(self.pairs[row], start)
            read = list(range(self._target_length([self.pairs[row]])))
            for name in self.sites:
                places, other_places = (read, read) if in_decoder(name) else source_moves
                for moved, states in zip(self._other[name], recording.states[name], strict=True):
                    moved[row, places] = states[other_row, other_places]

    def _source_moves(self, pair: TokenisedPair, other_start: int) -> tuple[list[int], list[int]]:
        """The positions that have a counterpart, and their counterparts. Tags and end-of-sentence always have."""
        after = self.source_length - self.source_start - len(pair.source.pieces)
        other_stop = len(pair.other_source.pieces)
        pieces = [*range(-self.source_start, 0), *pair.counterparts, *range(other_stop, other_stop + after)]
        moves = {place: other_start + piece for place, piece in enumerate(pieces) if piece is not None}
        return list(moves), list(moves.values())

    def _target_length(self, pairs: Sequence[TokenisedPair]) -> int:
        return self.subject.target_start + max(len(pair.prefix.pieces) for pair in pairs)

    def _prefer(self, batch: Batch, pairs: Sequence[TokenisedPair]) -> Tensor:
        followed = self.subject.decoding.follow(batch, [pair.prefix for pair in pairs])
        deciding = [followed.start - 1 + len(pair.prefix.pieces) for pair in pairs]
        features = followed.decoded.features[range(len(pairs)), deciding]
        own, other = torch.tensor([pair.choice for pair in pairs], device=features.device).unbind(dim=1)
        return followed.lead(features, other, own)


def _or_all(indices: Sequence[int] | None) -> list[int] | slice:
    return slice(None) if indices is None else list(indices)


def _rows_of(batch: Batch, rows: Tensor) -> Batch:
    given = batch.sample["net_input"]
    net_input = {name: value[rows] if isinstance(value, Tensor) else value for name, value in given.items()}
    places = rows.tolist()
    return replace(
        batch,
        lines=[batch.lines[place] for place in places],
        sentences=[batch.sentences[place] for place in places],
        sample={**batch.sample, "net_input": net_input},
    )
