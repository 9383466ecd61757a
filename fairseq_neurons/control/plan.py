"""What a control sweep is asked to do, and whether it can be done. All of this is checked before the work starts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control import defaults
from fairseq_neurons.linguistics.alignment import PharaohFile
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.references import References, read_references

MAX_SENTENCES = 300_000  # over all texts; each is held with its tags


class TooFewTrials(InputError):
    pass


@dataclass(frozen=True, kw_only=True)
class Plan:
    site: str
    methods: Sequence[str]
    neurons: Sequence[int]  # how many to set
    betas: Sequence[float]
    strengths: Sequence[float]
    budget: float
    trials: int
    updates: int
    seed: int
    ranking: Ranking | None  # of the neurons to set; without one, their Gaussians rank them

    def check(self, width: int, model: str) -> None:
        """`width` is that of the site, and `model` its fingerprint."""
        if self.ranking is not None:
            self._check_ranking(self.ranking, width, model)
        if in_decoder(self.site):
            raise InputError(f"a controller edits source words, and {self.site} is in the decoder: use another site")
        if not (self.neurons and all(0 < count <= width // 2 for count in self.neurons)):
            raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
        if not (self.betas and self.strengths and all(map(math.isfinite, (*self.betas, *self.strengths)))):
            raise InputError("--betas and --strengths: give finite numbers, such as 1,2,4")
        if not 0 <= self.budget <= 1:
            raise InputError(f"the budget cannot be {self.budget}: give a share of the words, such as 0.15")
        if self.trials < defaults.MIN_TRIALS or self.updates < 1 or self.seed < 0:
            raise InputError(f"give --trials from {defaults.MIN_TRIALS}, --updates from 1 and --seed from 0")

    def _check_ranking(self, ranking: Ranking, width: int, model: str) -> None:
        name = f"{ranking.name}.json"
        if "neurons" not in self.methods:
            raise InputError("--ranking chooses the neurons of --method neurons: add that method, or leave it out")
        if ranking.neurons is None or ranking.heads or ranking.sites:
            raise InputError(f"{name} does not rank the neurons of one site: give one such as patching.encoder.json")
        if ranking.origin.model not in (None, model):
            raise InputError(f"{name} ranks the neurons of another model: give a ranking of this checkpoint")
        if ranking.origin.site not in (None, self.site):
            raise InputError(f"{name} ranks the neurons of {ranking.origin.site}: leave out --neuron-site {self.site}")
        if ranking.width not in (None, width) or ranking.neurons.max() >= width:
            raise InputError(f"{name} is not of the {width} neurons of {self.site}: name its --neuron-site")
        if len(ranking) < max(self.neurons, default=0):
            raise InputError(f"{name} lists only {len(ranking)} neurons: give --neurons up to that")

    def recorded(self) -> dict[str, Any]:
        return vars(self) | {"ranking": None if self.ranking is None else self.ranking.name}


@dataclass(frozen=True)
class Texts:
    sources: list[Text]  # test, dev and train; or one, to be split three ways
    references: list[Text]  # of the first
    corpus: tuple[Text, Text] | None = None  # for fast_align
    alignments: Sequence[PharaohFile] = ()  # one for each source
    aligner: str | None = None  # None chooses by the amount of text

    @classmethod
    def read(
        cls, test: TextLike, dev: TextLike | None, train: TextLike | None, reference: References | None
    ) -> "Texts":
        if (dev is None) != (train is None):
            raise InputError("--train and --dev go together: give both, or neither to have the input split in three")
        first = as_text(test, as_written=True)
        references: list[Text] = []
        if reference is not None:
            first, references = read_references(first, reference)
        sources = [first]
        if dev is not None and train is not None:
            sources += [as_text(dev, "dev", as_written=True), as_text(train, "train", as_written=True)]
        count = sum(bool(line) for text in sources for line in text.lines)
        if count > MAX_SENTENCES:
            raise InputError(f"there are {count:,} sentences, and the limit is {MAX_SENTENCES:,}: use a part of them")
        return cls(sources, references)

    def aligned_by(
        self, aligner: str | None, corpus: tuple[TextLike, TextLike] | None, files: Sequence[AnyPath]
    ) -> "Texts":
        if aligner not in (None, *defaults.ALIGNERS):
            raise InputError(f"there is no aligner '{aligner}': choose from {', '.join(defaults.ALIGNERS)}")
        if (aligner and files) or (aligner == "attention" and corpus):
            raise InputError(f"--aligner {aligner} makes no use of {'--alignments' if files else '--corpus'}: give one")
        if corpus and files:
            raise InputError("--corpus and --alignments are two ways to align: give one")
        if corpus:
            source, target = (as_text(side, "the corpus", as_written=True) for side in corpus)
            return replace(self, aligner=aligner, corpus=as_parallel(source, target, blanks_must_match=True))
        if files and len(files) != len(self.sources):
            raise InputError(
                f"--alignments needs {len(self.sources)} here: a file for the input, then for any dev and train text"
            )
        alignments = [PharaohFile.read(*each) for each in zip(files, self.sources, strict=False)]
        return replace(self, aligner=aligner, alignments=alignments)

    @property
    def names(self) -> list[str]:
        """Of the texts that test, dev and train come from."""
        names = [text.name for text in self.sources]
        return names if len(names) == 3 else names * 3
