"""Where a corpus gets its tags, from spaCy or a treebank, and what each of them cannot tell."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairseq_neurons.activations.store import Store
from fairseq_neurons.linguistics import dates, features, negation
from fairseq_neurons.linguistics.tagging import MissingPipeline, Tagger
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.probing.labels.treebank import Treebank
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.tags import Word
from fairseq_neurons.text.words import unescape


@dataclass(frozen=True)
class TagSource:
    name: str
    language: str | None
    tag: Callable[[Corpus], Iterator[Sequence[Word]]]  # the tokens of each word of each sentence
    cure: str  # for a property that it lacks
    entity_kinds: frozenset[str] = frozenset()
    finds_noun_phrases: bool = False

    @property
    def spells_dates(self) -> bool:
        """Whether dates are found by their spelling, for want of tags."""
        return "DATE" not in self.entity_kinds and self.language in dates.LANGUAGES

    def lacks(self, name: str) -> str | None:
        """What the property needs and these tags do not have."""
        conditions = dict(features.conditions_of(name))
        if name == "noun-phrase" and not self.finds_noun_phrases:
            return "noun phrases"
        if name == "negation" and self.language and not negation.has_list(self.language):
            return f'words such as "never" and "nobody" as negative, and there is no list of them for {self.language}'
        if name == "dates" and not ("DATE" in self.entity_kinds or self.spells_dates):
            return "dates"
        if (name == "entities" or "entity" in conditions) and not self.entity_kinds:
            return "named entities"
        kind = conditions.get("entity")
        if kind and kind not in {known.lower() for known in self.entity_kinds}:
            return f"{kind.upper()}, only {', '.join(sorted(self.entity_kinds))}"
        return None


def tag_source(store: Store, language: str | None, treebank: Treebank | None, *, needed_by: str) -> TagSource:
    language = language or store.origin.settings.get("language")
    if treebank is not None:
        cure = "leave out --conllu to have spaCy tag the text, or give your own --labels"
        return TagSource(Path(treebank.name).name, language_code(language), partial(_gold_tags, treebank), cure)
    if language is None:
        raise MissingPipeline(f"{needed_by} needs a tagger, and the store does not name its language: add --language")
    tagger = Tagger(language)
    return TagSource(
        name=tagger.name,
        language=tagger.language,
        tag=lambda corpus: tagger.tag(map(corpus.sentence, range(len(corpus)))),
        cure="name another pipeline with --language, or give your own --labels",
        entity_kinds=tagger.entity_kinds,
        finds_noun_phrases=tagger.finds_noun_phrases,
    )


def _gold_tags(treebank: Treebank, corpus: Corpus) -> Iterator[Sequence[Word]]:
    assert corpus.text is not None
    cure = f"extract the store with --input {Path(treebank.name).name}"
    trees = treebank.trees()
    count = 0
    for number, tree in zip(range(len(corpus)), trees, strict=False):
        line = corpus.sentence(number)
        found = tree.by_word(line.split()) or tree.by_word(unescape(line).split())
        if found is None:
            raise InputError(
                f"{treebank.name}, line {tree.line}: the sentence {tree.text.strip()[:40]!r} "
                f"({len(tree.text.split())} words) is not line {corpus.lines[number] + 1} of {corpus.text.name}, "
                f"{line[:40]!r} ({len(line.split())} words); {cure}"
            )
        count += 1
        yield found
    count += sum(1 for _ in trees)
    if count != len(corpus):
        raise InputError(f"{treebank.name} has {count:,} sentences, but {corpus.text.name} has {len(corpus):,}: {cure}")
