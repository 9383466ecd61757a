"""Labels from the built-in properties, a regular expression, spaCy or CoNLL-U."""

import difflib
import itertools
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.linguistics import dates, features, patterns
from fairseq_neurons.linguistics.pieces import TaggedWord
from fairseq_neurons.probing.labels.classes import LabelCollector, Labels
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.probing.labels.measurements import MEASURED, Measurements
from fairseq_neurons.probing.labels.tag_sources import TagSource, tag_source
from fairseq_neurons.probing.labels.treebank import Treebank, read_together
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike, canonical

logger = logging.getLogger(__name__)

Wanted = str | re.Pattern[str]  # a property's name, or an expression to find in each word
BUILT_IN = (*patterns.NAMED, *MEASURED, *features.NAMED)
_WITHOUT_A_LIST = "name the words with --regex, or take only the tagged ones with --property Polarity=Neg"


@dataclass(frozen=True)
class _Labelling:
    """One property on its way through the text."""

    collector: LabelCollector
    label: Callable[[Sequence[str], Sequence[TaggedWord]], Iterable[str | None]]  # a sentence's words, and their tags


def label_words(
    store: Store | AnyPath,
    properties: Wanted | Sequence[Wanted],
    *,
    language: str | None = None,
    conllu: AnyPath | Treebank | None = None,
    text: TextLike | Treebank | None = None,
    progress: bool = False,
) -> list[Labels]:
    """Label the words of a store by built-in properties.

    Args:
        store: A `Store`, or its file.
        properties: Names such as "tense" or "pos=ADJ", or compiled regular expressions to find in each word.
        language: A code or a spaCy pipeline, for properties that need tags. By default it is the store's language.
        conllu: A treebank whose tags take the place of spaCy's.
        text: Of a plain array, which holds none.
        progress: Show a progress bar.

    Returns:
        An item for each property. Those of "length" and "frequency" are `Measurements`.
    """
    store = as_store(store)
    if isinstance(properties, str):
        properties = properties.split(",")
    elif isinstance(properties, re.Pattern):
        properties = [properties]
    wanted = list(dict.fromkeys(map(_known, properties)))
    text, treebank = read_together(text, conllu)
    corpus = Corpus.of(store, text)
    tagged = [name for name in wanted if isinstance(name, str) and name not in (*patterns.NAMED, *MEASURED)]
    source = None
    if tagged:
        source = tag_source(store, language, treebank, needed_by=tagged[0])
        _check_computable(tagged, source)
    classes = [name for name in wanted if name not in MEASURED]
    found = label_corpus(corpus, classes, source, progress)
    for labels in found:
        if labels.classes in ((), (patterns.NO,)):
            logger.warning(f"{labels.source} marks no word of {corpus.text and corpus.text.name}")
    by_name = dict(zip(classes, found, strict=True))
    return [by_name.get(name) or _measured(str(name), corpus) for name in wanted]


def _measured(name: str, corpus: Corpus) -> Measurements:
    return Measurements.of(MEASURED[name](corpus), name, f"the property {name}", corpus, property=name)


def label_corpus(corpus: Corpus, wanted: Iterable[Wanted], source: TagSource | None, progress: bool) -> list[Labels]:
    """All properties in one pass, so that the text is tagged once."""
    labellings = [_labelling(each, corpus, source) for each in wanted]
    sentences = source.tag(corpus) if source else itertools.repeat((), len(corpus))
    with progress_bar("labelling", len(corpus), "sentences", wanted=progress) as bar:
        for number, tokens in enumerate(sentences):
            words = corpus.sentence(number).split()
            tags = [TaggedWord.of(word, corpus.piece) for word in tokens]
            for labelling in labellings:
                labelling.collector.add(labelling.label(words, tags))
            bar.update()
    return [labelling.collector.finish() for labelling in labellings]


def _known(name: Wanted) -> Wanted:
    if not isinstance(name, str):
        return re.compile(canonical(name.pattern), name.flags)
    name = canonical(name).strip()
    # "Number" is the morphological feature and "number" is ours, but "POS" and "Quotes" can mean only one thing.
    if name.lower() in BUILT_IN and name not in ("Tense", "Number", "Gender"):
        return name.lower()
    if features.labeller_for(name) is None:
        near = "".join(f" (did you mean {guess}?)" for guess in difflib.get_close_matches(name.lower(), BUILT_IN, 1))
        raise InputError(
            f"there is no property '{name}'{near}: choose from {', '.join(BUILT_IN)}, a feature such as Mood, "
            "or a test such as pos=ADJ"
        )
    return name


def _check_computable(names: list[str], source: TagSource) -> None:
    for name in names:
        if lacking := source.lacks(name):
            cure = _WITHOUT_A_LIST if name == "negation" else source.cure
            raise InputError(f"{name} cannot be computed, because {source.name} marks no {lacking}: {cure}")


def _labelling(wanted: Wanted, corpus: Corpus, source: TagSource | None) -> _Labelling:
    if isinstance(wanted, re.Pattern):
        collector = LabelCollector(None, f"the expression {wanted.pattern}", corpus, regex=wanted.pattern)
        return _by_spelling(collector, patterns.matching(wanted))
    collector_with = partial(LabelCollector, wanted, f"the property {wanted}", corpus, property=wanted)
    if wanted in patterns.NAMED:
        return _by_spelling(collector_with(), patterns.NAMED[wanted])
    assert source is not None
    if wanted == "dates" and source.spells_dates:
        return _by_spelling(collector_with(), partial(dates.dates, str(source.language)))
    labeller = features.labeller_for(wanted, source.language)
    assert labeller is not None
    return _Labelling(collector_with(tags=source.name), lambda _, tags: map(labeller, tags))


def _by_spelling(collector: LabelCollector, pattern: patterns.Pattern) -> _Labelling:
    return _Labelling(collector, lambda words, _: pattern(words))
