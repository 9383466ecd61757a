"""What spelling alone tells of a word: whether it negates, and whether a translation may rightly do without it."""

import functools
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from fairseq_neurons.linguistics.negation import has_list, negating
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.reading import canonical

_SHORT = 3  # letters of an alphabet, of a word that passes for a function word where there is no list
_APOSTROPHE = re.compile("['’]")


@dataclass(frozen=True)
class Lexicon:
    """Its words are bare, and in lower case."""

    languages: tuple[str | None, str | None]
    more_negations: Sequence[str] = ()

    @functools.cached_property
    def knows_negations(self) -> bool:
        return bool(self._more) or all(map(has_list, self.languages))

    @functools.cached_property
    def translates(self) -> bool:
        source, target = map(language_code, self.languages)
        return bool(source and target and source != target)

    def negations(self, words: Sequence[str], *, target: bool) -> list[int]:
        """Their places. The "no" of "No. 5" is none."""
        places = negating(words, self.languages[target], self._more) if self.knows_negations else []
        following = [*words[1:], ""]
        return [place for place in places if not (words[place] == "no" and following[place][:1].isdigit())]

    def content(self, words: Sequence[str], *, target: bool) -> list[bool]:
        """Whether each is more than an article, a preposition, a pronoun, an auxiliary or the like."""
        listed = _function_words(language_code(self.languages[target]))
        return [not _is_function_word(word, listed) for word in words]

    @functools.cached_property
    def _more(self) -> list[str]:
        return [canonical(word) for word in self.more_negations if word]


def _is_function_word(word: str, listed: Collection[str]) -> bool:
    if not listed:
        return len(word) <= _SHORT and word.islower() and word.isalpha()
    parts = _APOSTROPHE.split(word)  # of "it's" or "qu'il"
    return word in listed or (len(parts) > 1 and all(part in listed or len(part) < _SHORT for part in parts))


@functools.cache
def _function_words(language: str | None) -> Collection[str]:
    """spaCy's stop words, which need no pipeline, without the numerals among them."""
    from spacy.attrs import LIKE_NUM
    from spacy.util import get_lang_class

    try:
        defaults = get_lang_class(language or "xx").Defaults
    except ImportError:  # spaCy does not know the language
        return frozenset()
    is_numeral: Callable[[str], bool] = defaults.lex_attr_getters.get(LIKE_NUM, str.isdigit)
    return frozenset(word for word in defaults.stop_words if len(word) <= _SHORT or not is_numeral(word))
