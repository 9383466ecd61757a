"""A translation's tokens with their syntax, each distinct translation tagged once."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.linguistics import french_tags
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.tags import Token, Word, as_rows, from_rows

_LINES_A_PART = 1024


@dataclass(frozen=True, slots=True)
class Parse:
    """A token's `index` is its place in `tokens`. There are none where no tagger is needed."""

    words: Sequence[str]
    tokens: Sequence[Token] = ()
    word_of: Sequence[int] = ()  # each token's word

    @classmethod
    def of(cls, words: Sequence[str], tagged: Sequence[Word]) -> "Parse":
        places = {token.index: (token, number) for number, word in enumerate(tagged) for token in word}
        return cls(words, [token for token, _ in places.values()], [number for _, number in places.values()])

    def children(self, token: Token) -> list[Token]:
        return [other for other in self.tokens if other.head == token.index]

    def in_the_forms_of(self, other: "Parse") -> str:
        """The sentence, with each word that is only another form of one of `other`'s spelled as it is there."""
        words = list(self.words)
        theirs = {token.text.lower() for token in other.tokens}
        ours = {token.text.lower() for token in self.tokens}
        forms = {token.lemma.lower(): token.text for token in other.tokens if token.text.lower() not in ours}
        for token, place in zip(self.tokens, self.word_of, strict=True):
            if token.text.lower() not in theirs and token.pos != "PUNCT":
                words[place] = forms.get(token.lemma.lower(), words[place])
        return " ".join(words)

    def with_forms(self, forms: Mapping[int, str]) -> str | None:
        """The sentence with these tokens spelled anew, each as nothing or as any words. None if one is not found."""
        words = list(self.words)
        for index in sorted(forms, reverse=True):
            word = words[self.word_of[index]]
            old = self.tokens[index].text
            start = word.lower().find(old.lower())
            if start < 0:
                return None
            head = word[:start]
            tail = word[start + len(old) :]
            new = _capitalised(forms[index]) if word[start].isupper() else forms[index]
            if old.endswith("'") and tail and not new.endswith("'"):  # l'homme
                new += " "
            if old.startswith("'") and head and not new.startswith("'"):  # he's
                new = " " + new
            words[self.word_of[index]] = head + new + tail
        line = re.sub(r" (?=[.,]( |$))", "", " ".join(" ".join(words).split()))
        return _capitalised(line) if self.words[0][:1].isupper() else line

    def head(self, token: Token) -> Token | None:
        return None if token.head is None else self.tokens[token.head]


class SentenceParser:
    """Taggers trained on news take a capitalised first word for a name, so that word gets its usual case first.

    `sample` is the text from which to learn which words are capitalised in mid-sentence.
    """

    def __init__(self, tagger: Tagger | None, sample: Iterable[str], unknown: str = "<unk>") -> None:
        self._tagger = tagger
        self._unknown = unknown
        counts = Counter(bare(word) for line in sample for word in line.split()[1:])
        self._names = {word for word, count in counts.items() if count > counts[word.lower()]}
        self._parsed: dict[str, Parse] = {}

    def parse(self, lines: Sequence[str]) -> list[Parse]:
        if self._tagger is None:
            return [Parse(line.split()) for line in lines]
        new = [line for line in dict.fromkeys(lines) if line not in self._parsed]
        self._keep(new, self._tagger.tag(map(self._prepared, new), entities=False))
        return [self._parsed[line] for line in lines]

    def parse_together(self, lines: Sequence[str], parts: Parts) -> None:
        """Ahead of `parse`, for a long text: each process tags its share, and keeps what it has finished."""
        self._parse_in_runs(lines, parts, team().map)

    def parse_kept(self, lines: Sequence[str], parts: Parts) -> None:
        """The same, for work that only this process does."""
        self._parse_in_runs(lines, parts, map)

    def _parse_in_runs(self, lines: Sequence[str], parts: Parts, each: Callable[..., Iterable[str]]) -> None:
        if (tagger := self._tagger) is None:
            return

        def tag(run: list[str]) -> str:
            prepared = list(map(self._prepared, run))
            key = [tagger.name, prepared]
            return parts.kept(key, lambda: json.dumps(list(map(as_rows, tagger.tag(prepared, entities=False)))))

        distinct = list(dict.fromkeys(lines))
        runs = [distinct[start : start + _LINES_A_PART] for start in range(0, len(distinct), _LINES_A_PART)]
        for run, tagged in zip(runs, each(tag, runs), strict=True):
            self._keep(run, map(from_rows, json.loads(tagged)))

    def _keep(self, lines: Sequence[str], tags: Iterable[list[Word]]) -> None:
        for line, tagged in zip(lines, tags, strict=True):
            words = line.split()
            known = [_blanked(own) if self._unknown in word else own for word, own in zip(words, tagged, strict=True)]
            parse = Parse.of(words, known)
            is_french = self._tagger is not None and self._tagger.language == "fr"
            self._parsed[line] = replace(parse, tokens=french_tags.retagged(parse.tokens)) if is_french else parse

    def _prepared(self, line: str) -> str:
        words = line.replace(self._unknown, "unk").split()
        first = next((place for place, word in enumerate(words) if any(map(str.isalpha, word))), None)
        if first is not None and bare(words[first]) not in self._names:
            words[first] = words[first].lower()
        return " ".join(words)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _blanked(word: Word) -> Word:
    """The tagger's guess about <unk> is no fact."""
    return [replace(token, pos="X", features={}) for token in word]
