"""Tagging with spaCy, on the user's own word boundaries."""

import functools
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.tags import Token, Word, features_of, tokens_by_word, with_spaces
from fairseq_neurons.text.words import unescape

MAX_CHARACTERS = 100_000  # of a line
# The languages for which spaCy 3.8 publishes a pipeline.
_OF_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_PUBLISHED = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"} | {x: f"{x}_core_news_md" for x in _OF_NEWS.split()}


class MissingPipeline(InputError):
    """Those who can do without a tagger catch this."""


class Tagger:
    """`language` is a code such as "es" or "spa_Latn", or the name or folder of any spaCy pipeline."""

    def __init__(self, language: str) -> None:
        self._pipeline = _load(language)
        meta = self._pipeline.meta
        self.language = meta["lang"]
        self.name = f"{meta['lang']}_{meta['name']} {meta['version']}"
        self.entity_kinds = frozenset(meta.get("labels", {}).get("ner", ()))
        has_chunker = "noun_chunks" in self._pipeline.Defaults.syntax_iterators
        self.finds_noun_phrases = has_chunker and self._pipeline.has_pipe("parser")

    def tag(self, lines: Iterable[str], *, entities: bool = True) -> Iterator[list[Word]]:
        """The tokens of each word. spaCy may split a word further, as it saw in training, but never joins two."""
        prepared = ((with_spaces(" ".join(words)), words) for words in map(_plain_words, lines))
        skipped = [] if entities else ["ner"]
        for document, words in self._pipeline.pipe(prepared, as_tuples=True, batch_size=64, disable=skipped):
            phrases = _noun_phrases(document)
            spelled = [(token.text, [_token(token, phrases[token.i])]) for token in document]
            by_word = tokens_by_word(words, spelled)
            if by_word is None:
                raise InputError(f"{self.name} changed the text of {document.text[:40]!r}: use another pipeline")
            yield by_word


def target_tagger(language: str | None) -> Tagger:
    """For a model's translations."""
    if language is None:
        raise InputError("the model does not name its target language: add --language, such as es")
    return Tagger(language)


def _plain_words(line: str) -> list[str]:
    if len(line) > MAX_CHARACTERS:
        raise InputError(f"the line {line[:40]!r} has over {MAX_CHARACTERS:,} characters: give one sentence a line")
    return unescape(line).split()


@functools.cache
def _load(language: str) -> Any:
    import spacy  # takes a second, which only those who tag should pay

    name = language if _names_a_pipeline(language) else _pipeline_for(language)
    try:
        return spacy.load(name)
    except OSError:
        published = _PUBLISHED.get(name.partition("_")[0])
        if published and re.fullmatch(published[:-2] + "(sm|md|lg)", name):
            cure = f"python -m spacy download {name}"
        else:
            cure = "install it, or give --language a code such as es"
        raise MissingPipeline(f"spaCy's pipeline {name} is not installed: {cure}") from None


def _pipeline_for(language: str) -> str:
    """The usual one, unless only another of that language is installed."""
    import spacy

    code = language_code(language)
    if code is None:
        raise MissingPipeline(f"'{language}' is no language and no spaCy pipeline: give --language, such as es")
    if code == "no":  # spaCy's is for Bokmål, and Nynorsk is another written language
        code = "nn" if re.match(r"[_\[]*nno?(?![a-z])", language.strip().lower()) else "nb"
    installed = sorted(each for each in spacy.util.get_installed_models() if each.startswith(f"{code}_core_"))
    usual = _PUBLISHED.get(code)
    if installed:
        return usual if usual in installed else installed[0]
    if usual is None:
        raise MissingPipeline(
            f"spaCy publishes no pipeline for '{language}': give --language the name or folder of one of your own"
        )
    return usual


def _names_a_pipeline(language: str) -> bool:
    """A folder, or a package such as es_core_news_md or en_mine, and not a code such as es or spa_Latn."""
    import spacy

    if Path(language, "meta.json").is_file() or language in spacy.util.get_installed_models():
        return True
    return re.search(r"[/\\]|_(core|dep|ent|sent)_", language) is not None


def _noun_phrases(document: Any) -> list[str]:
    """Empty where the pipeline has no parser, or its language no rule for them."""
    try:
        phrases = list(document.noun_chunks)
    except (NotImplementedError, ValueError):
        return [""] * len(document)
    places = ["outside"] * len(document)
    for phrase in phrases:
        start = next((token.i for token in phrase if not token.is_punct), phrase.start)
        places[start : phrase.end] = ["begin"] + ["inside"] * (phrase.end - start - 1)
    return places


def _token(token: Any, noun_phrase: str) -> Token:
    columns = map(sys.intern, (token.text, token.lemma_, token.pos_, token.tag_, token.dep_))
    text, lemma, pos, tag, dep = columns
    head = None if token.head.i == token.i else token.head.i
    return Token(text, lemma, pos, tag, dep, features_of(str(token.morph)), token.ent_type_, noun_phrase, token.i, head)
