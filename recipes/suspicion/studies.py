"""A model with its sample of good translations and planted errors."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.provenance import resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.relevance.attributing import Attributor
from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import RelevanceSettings
from fairseq_neurons.relevance.trust.judging import Judge
from fairseq_neurons.runtime.jobs import Parts
from recipes.suspicion.corpora import MODELS, Pair, shuffled_pairs
from recipes.suspicion.planting import Planted, in_own_translations, in_references, of_negation
from recipes.tatoeba.relevance.deleting import translations

_WORDS = range(5, 21)  # of a source that gets errors. Good translations may have any length
_PAIRS_A_PART = 100
_STEPS = 8  # of integrated gradients


@dataclass(frozen=True)
class Study:
    model: str
    corpus: str
    language: str
    good: int  # human translations
    planted: int = 0  # errors of each kind, at most
    method: str | None = None  # whose matrix gives the source's share, for a model that ALTI+ does not cover

    def __str__(self) -> str:
        return f"{self.model} on {self.corpus}" + (f", by {self.method}" if self.method else "")


class Observed(NamedTuple):
    evidence: Evidence
    source_share: float | None


@dataclass(frozen=True)
class Sample:
    study: Study
    model: GeneratorHubInterface
    parts: Parts
    good: list[Pair]
    errors: list[Planted]

    def observed(self, *, source_share: bool) -> Iterator[tuple[Pair, Observed]]:
        """The parts keep what the model did, so that a change to the signals or weights needs no new pass."""
        decoding = Decoding(self.model)
        judge = Judge(decoding, (), source_share=source_share)
        if self.study.method:
            judge = Attributor(decoding, RelevanceSettings(method=self.study.method, steps=_STEPS)).judge
        sentence = partial(as_sentence, self.model)
        for group in self._groups():
            pairs = [
                ExplainedPair(line, sentence(source, source), sentence(target, target, target=True))
                for line, (source, target) in enumerate(group)
            ]
            for kept in self.parts.kept(["forced", group], partial(_forced, judge, pairs)):
                share = kept.pop("share", None)
                forced = ForcedPair(**kept | {"pair": pairs[kept["pair"]]})
                yield group[forced.pair.line], Observed(Evidence.of(forced, judge.lexicon), share)

    def _groups(self) -> list[list[Pair]]:
        """Every distinct pair, in groups of like length."""
        pairs = {*self.good, *(pair for error in self.errors for pair in (error.intact, error.wrong))}
        ordered = sorted(pairs, key=lambda pair: (sum(map(len, pair)), pair))
        return [ordered[first : first + _PAIRS_A_PART] for first in range(0, len(ordered), _PAIRS_A_PART)]


def _forced(judge: Judge, pairs: Sequence[ExplainedPair]) -> list[dict[str, Any]]:
    found = judge.judged(pairs)
    return [vars(forced) | {"pair": forced.pair.line, "share": scored.source_share} for forced, scored, _ in found]


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with tatoeba/, un/, ud/ and cocoa/")
    parser.add_argument("work", type=Path, help="a stopped run resumes from this folder")
    return parser


@contextmanager
def sampled(study: Study, part: str, args: argparse.Namespace) -> Iterator[Sample]:
    model = MODELS[study.model](study.language)
    pairs = shuffled_pairs(args.data, study.corpus, study.language, part)
    folder = args.work / f".{study}, {part}.parts"
    with working(model), resumable_on(model, folder, "suspicion", lasting=True) as parts:
        errors = _errors(model, parts, study, pairs) if study.planted else []
        yield Sample(study, model, parts, pairs[: study.good], errors)


def _errors(model: GeneratorHubInterface, parts: Parts, study: Study, pairs: Sequence[Pair]) -> list[Planted]:
    def translate(sources: list[str]) -> list[str]:
        return parts.kept(["translated", sources], partial(translations, model, sources))

    short = [pair for pair in pairs if len(pair[0].split()) in _WORDS]
    return [
        *in_references(short[: study.planted]),
        *_first(of_negation(short, study.language), study.planted // 2),
        *in_own_translations(short[: 2 * study.planted], translate),
    ]


def _first(errors: Iterable[Planted], count: int) -> Iterator[Planted]:
    """So many of each kind."""
    seen = Counter[str]()
    for error in errors:
        seen[error.kind] += 1
        if seen[error.kind] <= count:
            yield error
