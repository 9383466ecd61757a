"""The texts of a control sweep, and what is given to align them. All are checked before the work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.linguistics.alignment import PharaohFile
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.references import References, read_references

MAX_SENTENCES = 300_000  # over all texts; each is held with its tags
_CORPUS_LINES_CHECKED = 2000  # a large corpus always has some misaligned stretch, which does fast_align no harm


class TooLittleText(InputError):
    """To find enough trials in, or to align."""


@dataclass(frozen=True)
class ControlTexts:
    sides: list[ParallelText]  # test, dev and train; or one, to be split three ways. The first may have references
    corpus: tuple[Text, Text] | None = None  # for fast_align
    alignments: Sequence[PharaohFile] = ()  # one for each source
    aligner: str | None = None  # None chooses by the amount of text

    @classmethod
    def read(
        cls,
        model: GeneratorHubInterface,
        test: TextLike,
        dev: TextLike | None,
        train: TextLike | None,
        reference: References | None,
    ) -> "ControlTexts":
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
        others = [ParallelText(model, source) for source in sources[1:]]
        return cls([ParallelText(model, first, references=references), *others])

    @property
    def sources(self) -> list[Text]:
        return [side.source for side in self.sides]

    @property
    def references(self) -> list[Text]:
        return self.sides[0].references

    def aligned_by(
        self, aligner: str | None, corpus: tuple[TextLike, TextLike] | None, files: Sequence[AnyPath]
    ) -> "ControlTexts":
        if (aligner and files) or (aligner == "attention" and corpus):
            raise InputError(f"--aligner {aligner} makes no use of {'--alignments' if files else '--corpus'}: give one")
        if corpus and files:
            raise InputError("--corpus and --alignments are two ways to align: give one")
        if corpus:
            source, target = (as_text(side, "the corpus", as_written=True) for side in corpus)
            source, target = as_parallel(source, target, blanks_must_match=True)
            head = range(_CORPUS_LINES_CHECKED)
            ParallelText(self.sides[0].model, source.keeping(head), references=[target.keeping(head)])
            return replace(self, aligner=aligner, corpus=(source, target))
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
