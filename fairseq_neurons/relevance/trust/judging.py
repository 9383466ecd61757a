"""From a forced pass to a translation's scores and flags. They are the same whichever method explains it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

from fairseq_neurons.model.architectures.transformer_blocks import has_blocks
from fairseq_neurons.model.identity import languages, only_member
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.errors.lexicon import Lexicon
from fairseq_neurons.relevance.errors.verdict import verdict_on
from fairseq_neurons.relevance.forced_pairs import ForcedPair, batched, force
from fairseq_neurons.relevance.methods.alti import Alti
from fairseq_neurons.relevance.methods.base import Attribution, Method
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import RelevanceSettings
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.relevance.trust.results import NOT_CHECKED
from fairseq_neurons.runtime.errors import InputError


class Judged(NamedTuple):
    forced: ForcedPair
    scored: ScoredLine
    attribution: Attribution | None  # by the judge's method, if it has one


class Judge:
    """The source's share is ALTI+'s wherever that is defined. For other models it is read off the `method`'s matrix."""

    def __init__(
        self, decoding: Decoding, negations: Sequence[str], method: Method | None = None, *, source_share: bool = True
    ) -> None:
        self.lexicon = Lexicon(languages(decoding.model), negations)
        self._decoding = decoding
        self._method = method
        self._sharer: Method | None = None
        if source_share and has_blocks(only_member(decoding.model.models)):
            self._sharer = method if isinstance(method, Alti) else Alti(decoding, RelevanceSettings())
        elif source_share and method is not None and method.weighs_the_target:
            self._sharer = method

    @property
    def recorded(self) -> dict[str, Any]:
        return {
            "negations": list(self.lexicon.more_negations) if self.lexicon.knows_negations else NOT_CHECKED,
            "source_share": self._sharer and self._sharer.title,
        }

    def judged(self, pairs: Sequence[ExplainedPair]) -> Iterator[Judged]:
        method = self._method
        for batch, rows in batched(self._decoding.model, pairs):
            with method.watching(rows) if method else nullcontext(), self._watching_for_shares():
                forced = force(self._decoding, batch, rows)
            shares = self._shares_apart(forced)
            attributions = method.attribute(forced) if method else [None] * len(forced)
            for pair, share, attribution in zip(forced, shares, attributions, strict=True):
                if attribution and self._sharer is method:
                    share = attribution.share_of_the_source()
                yield Judged(pair, self._scored(pair, share), attribution)

    @property
    def _alti_apart(self) -> Alti | None:
        """If it runs for the share alone."""
        return self._sharer if isinstance(self._sharer, Alti) and self._sharer is not self._method else None

    def _watching_for_shares(self) -> AbstractContextManager[None]:
        return self._alti_apart.blocks.watching() if self._alti_apart else nullcontext()

    def _shares_apart(self, forced: Sequence[ForcedPair]) -> Sequence[float | None]:
        """A model or an edit that ALTI+ cannot follow gets no share, and all its other scores."""
        if alti := self._alti_apart:
            with suppress(InputError):
                for each in forced:
                    alti.try_on(each.pair)
                return [attribution.source_share for attribution in alti.attribute(forced)]
        return [None] * len(forced)

    def _scored(self, forced: ForcedPair, source_share: float | None) -> ScoredLine:
        pair = forced.pair
        evidence = Evidence.of(forced, self.lexicon)
        suspicion, flags = verdict_on(evidence)
        return ScoredLine(
            pair.line,
            pair.source.line.split(),
            pair.target.line.split(),
            suspicion=suspicion,
            log_probability=-float(evidence.surprise.mean()),
            source_share=source_share,
            flags=flags,
        )
