"""Labels from the built-in properties, a regular expression, spaCy or CoNLL-U."""

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.linguistics import features, patterns
from fairseq_neurons.linguistics.tagging import MissingPipeline, Tagger
from fairseq_neurons.probing.corpus import Corpus
from fairseq_neurons.probing.labels import LabelCollector, Labels
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.conllu import read_trees
from fairseq_neurons.text.reading import TextLike, read_file
from fairseq_neurons.text.tags import Word
from fairseq_neurons.text.words import unescape

Property = str | re.Pattern[str]


def label_words(
    store: Store | AnyPath,
    properties: Property | Sequence[Property],
    *,
    language: str | None = None,
    conllu: AnyPath | None = None,
    text: TextLike | None = None,
    progress: bool = False,
) -> list[Labels]:
    """Labels for each property: a name such as "tense" or "pos=ADJ", or a compiled expression to find in each word.

    Those that need tags take them from `conllu`, or else from spaCy's pipeline for `language`, which is by default
    that of the store. `text` is for a plain array, which holds none.
    """
    store = as_store(store)
    single = [properties] if isinstance(properties, re.Pattern) else properties
    wanted = single.split(",") if isinstance(single, str) else single
    language = language or store.origin.settings.get("language")
    return label_corpus(Corpus.of(store, text), wanted, language, conllu, progress)


def label_corpus(
    corpus: Corpus, properties: Iterable[Property], language: str | None, conllu: AnyPath | None, progress: bool
) -> list[Labels]:
    wanted = list(dict.fromkeys(map(_known, properties)))
    rules = {name: features.rule_for(name) for name in wanted if isinstance(name, str) and name not in patterns.NAMED}
    tags: Iterator[Sequence[Word]] = itertools.repeat((), len(corpus))
    tagger = None
    if rules:
        tagger, tags = _tags(corpus, next(iter(rules)), language, conllu)
    labellers = [_labeller(each, rules, corpus, tagger) for each in wanted]
    with progress_bar("labelling", len(corpus), "sentences", wanted=progress) as bar:
        for number, tagged in enumerate(tags):
            words = corpus.sentence(number).split()
            for collector, label in labellers:
                collector.add(label(words, tagged))
            bar.update()
    return [collector.finish() for collector, _ in labellers]


def _known(name: Property) -> Property:
    if not isinstance(name, str):
        return name
    name, names = name.strip(), [*patterns.NAMED, *features.NAMED]
    # "Number" is the morphological feature and "number" our rule, but "POS" and "Quotes" can mean only one thing.
    if name.lower() in names and name not in ("Tense", "Number", "Gender"):
        return name.lower()
    if features.rule_for(name) is None:
        near = "".join(f" (did you mean {guess}?)" for guess in difflib.get_close_matches(name.lower(), names, 1))
        raise InputError(
            f"there is no property '{name}'{near}: choose from {', '.join(names)}, a feature such as Mood, "
            "or a test such as pos=ADJ"
        )
    return name


def _labeller(each: Property, rules: dict[str, Any], corpus: Corpus, tagger: str | None) -> tuple[LabelCollector, Any]:
    if isinstance(each, re.Pattern):
        collector = LabelCollector(None, f"the expression {each.pattern}", corpus, regex=each.pattern)
        pattern = patterns.matching(each)
    elif each in rules:
        collector = LabelCollector(each, f"the property {each}", corpus, property=each, tags=tagger)
        return collector, lambda _, tagged: map(rules[each], tagged)
    else:
        collector, pattern = LabelCollector(each, f"the property {each}", corpus, property=each), patterns.NAMED[each]
    return collector, lambda words, _: pattern(words)


def _tags(
    corpus: Corpus, needed_by: str, language: str | None, conllu: AnyPath | None
) -> tuple[str, Iterator[Sequence[Word]]]:
    if conllu is not None:
        return Path(conllu).name, _gold_tags(corpus, Path(conllu))
    if language is None:
        raise MissingPipeline(f"{needed_by} needs a tagger, and the store does not name its language: add --language")
    tagger = Tagger(language)
    return tagger.name, tagger.tag(map(corpus.sentence, range(len(corpus))))


def _gold_tags(corpus: Corpus, path: Path) -> Iterator[Sequence[Word]]:
    assert corpus.text is not None
    trees, cure = read_trees(read_file(path), str(path)), f"extract the store with --input {path.name}"
    count = 0
    for count, tree in enumerate(itertools.islice(trees, len(corpus)), 1):
        line = corpus.sentence(count - 1)
        found = tree.by_word(line.split()) or tree.by_word(unescape(line).split())
        if found is None:
            raise InputError(
                f"{path}, line {tree.line}: the sentence {tree.text.strip()[:40]!r} ({len(tree.text.split())} words) "
                f"is not line {corpus.lines[count - 1] + 1} of {corpus.text.name}, {line[:40]!r} "
                f"({len(line.split())} words); {cure}"
            )
        yield found
    count += sum(1 for _ in trees)
    if count != len(corpus):
        raise InputError(f"{path} has {count:,} sentences, but {corpus.text.name} has {len(corpus):,}: {cure}")
