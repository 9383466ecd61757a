"""Which words agree with a noun in Spanish or French, told from word order and a dictionary alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recipes.tatoeba.control.apertium import Analysis


def _listed(words: str) -> set[str]:
    return set(words.split())


FINITE = {"pri", "prs", "ifi", "pii", "pis", "fti", "cni"}
VALUES = {"sg": {"sg", "pl"}, "pl": {"sg", "pl"}, "m": {"m", "f"}, "f": {"m", "f"}}
BE = {"ser", "être"}
LINKING = BE | _listed("estar parecer quedar poner volver sentir seguir resultar hacer sembler devenir rester")
# Verbs whose subject often follows them.
INVERTED = _listed(
    """estar gustar encantar doler faltar quedar llegar venir pasar ocurrir costar importar interesar existir sonar
    morir caer durar funcionar significar aparecer sobrar vivir ir salir"""
)
CLAUSE_STARTS = _listed("que si cuando porque pero mientras aunque donde qu' quand mais où")
CLITICS = _listed("no me te se le les lo la los las nos ne n' m' t' s' l' lui y en")
SUBJECT_PRONOUNS = _listed(
    """yo tú él ella ellos ellas nosotros usted ustedes este esta éste ésta ese esa ése ésa estos estas esos esas
    eso esto cuál cuáles quién quiénes je j' tu il elle ils elles nous vous"""
)
BETWEEN_VERBS = _listed("pas je tu il elle on nous vous ils elles tous toutes tout rien")
DEGREES = _listed("muy más tan menos bastante demasiado très plus si trop")


@dataclass(frozen=True)
class Word:
    text: str  # in lower case; a contraction is two words
    written: str  # the whole contraction
    place: int  # among the line's words, split at spaces
    readings: Sequence[Analysis]
    is_name: bool

    @property
    def lemmas(self) -> set[str]:
        return {each.lemma for each in self.readings}

    @property
    def unelided(self) -> str:
        return self.text.replace("'", "e")

    @property
    def between_verbs(self) -> bool:
        """Whether it may stand between an auxiliary and its participle."""
        return not self.has("pp") and (self.has("adv") or self.text in BETWEEN_VERBS)

    def has(self, *tags: str) -> bool:
        return any(tag in each.tags for each in self.readings for tag in tags)

    def only(self, *kinds: str) -> bool:
        return bool(self.readings) and all(each.tags[0] in kinds for each in self.readings)

    def suits(self, other: "Word") -> bool:
        kinds = (("sg", "pl"), ("m", "f"))
        return all(any(compatible(self, tag) and compatible(other, tag) for tag in values) for values in kinds)


def compatible(word: Word, tag: str, among: Sequence[str] = ()) -> bool:
    """Whether some reading has this value, or none at all. Readings that mark the feature are preferred."""
    if tag == "sg" and word.only("num") and word.text not in ("1", "un", "uno", "una", "une"):
        return False
    readings = [each for each in word.readings if not among or each.tags[0] in among]
    if word.has("det"):
        readings = [each for each in readings if each.tags[0] == "det"] or readings
    either = {"sp"} if tag in ("sg", "pl") else {"mf", "nt"}
    marking = [each for each in readings if (VALUES[tag] | either) & set(each.tags)]
    return not marking or any(({tag} | either) & set(each.tags) for each in marking)


def is_finite(word: Word) -> bool:
    return word.has(*FINITE) and not word.has("pr", "det", "cnjsub", "cnjadv") and not word.is_name


def controlled(words: Sequence[Word], noun: int, tag: str) -> tuple[set[int], set[int]]:
    """The words that must have the noun's value of `tag`'s feature, and those that may."""
    phrase = _phrase(words, noun)
    must = set(phrase) - {noun}
    may: set[int] = set()
    start = phrase[0]
    end = phrase[-1] + 1
    if end < len(words) and words[end].text in ("que", "qui"):  # the noun may be the subject of this clause
        verb = next(_verbs(words, end, len(words)), None)
        if verb is not None:
            may |= {verb, *_complement(words, verb)[0]}
            end = verb + 1
    if start and words[start - 1].has("pr"):
        return must, may
    clause = max((index + 1 for index in range(start) if words[index].text in CLAUSE_STARTS), default=0)
    earlier = list(_verbs(words, clause, start))
    if earlier:
        more, optional = _after_its_verb(words, clause, earlier[-1], start, tag)
    elif (start and words[start - 1].text in ("y", "et")) or (end < len(words) and words[end].text in ("y", "et")):
        return must, may
    else:
        more, optional = _as_subject(words, end)
    return must | more, may | optional


def _phrase(words: Sequence[Word], noun: int) -> list[int]:
    """The noun, with the determiners and adjectives beside it."""
    found = [noun]
    for index in range(noun - 1, -1, -1):
        word = words[index]
        if words[index + 1].has("det") and not word.has("predet"):
            break
        if word.text in ("très", "plus") and index + 1 < noun:
            continue
        is_adjective = word.has("adj") and not word.has("pr", "pp", "adv", "n") and not is_finite(word)
        follows_article = word.has("adj") and any(each.has("det") for each in _before_degrees(words, index))
        if not (word.has("det", "predet", "num") or is_adjective or follows_article):
            break
        found.insert(0, index)
    return found + list(_adjectives(words, noun + 1))


def _before_degrees(words: Sequence[Word], index: int) -> list[Word]:
    """The word before this one, if there is any, but for "très" or "plus"."""
    return [word for word in words[:index] if word.text not in ("très", "plus")][-1:]


def _adjectives(words: Sequence[Word], start: int) -> Iterator[int]:
    for index in range(start, len(words)):
        word = words[index]
        if word.text in DEGREES or (index > start and word.text in ("y", "et")):
            continue
        if not word.has("adj", "pp") or word.has("pr", "det", "adv") or word.is_name:
            return
        yield index


def _verbs(words: Sequence[Word], start: int, stop: int) -> Iterator[int]:
    for index in range(start, stop):
        word = words[index]
        previous = words[index - 1] if index else None
        could_be_noun = word.has("n", "adj") and previous and (previous.has("det", "pr") or is_finite(previous))
        after_clitic = previous and previous.text in ("lo", "le", "les", "l'")
        if is_finite(word) and (not could_be_noun or after_clitic):
            yield index


def _as_subject(words: Sequence[Word], end: int) -> tuple[set[int], set[int]]:
    verbs = list(_verbs(words, end, len(words)))
    if not verbs or not words[verbs[0]].has("p3"):
        return set(), set()
    if any(word.text in SUBJECT_PRONOUNS - {"esta", "este"} for word in words[end : verbs[0]]):
        return set(), set()
    must, may = _complement(words, verbs[0])
    joined = {verb for verb in verbs[1:] if any(word.text in ("y", "et") for word in words[verbs[0] : verb])}
    return {verbs[0]} | must, may | joined


def _complement(words: Sequence[Word], verb: int) -> tuple[set[int], set[int]]:
    """What a linking verb says of its subject: adjectives must agree, and a noun may."""
    last = verb
    for index in range(verb + 1, len(words)):
        word = words[index]
        perfect = word.has("pp") and words[last].lemmas & {"haber", "avoir"}
        if perfect or word.has("inf", "ger"):
            last = index
        elif not (word.has("adv") or word.text in DEGREES or word.text == "pas"):
            if not words[last].lemmas & LINKING:
                return set(), set(_adjectives(words, index))
            adjectives = set(_adjectives(words, index))
            noun = next((other for other in range(index, min(index + 3, len(words))) if words[other].has("n")), None)
            if adjectives or noun is None or word.has("pr"):
                return adjectives, set()
            return set(), set(_phrase(words, noun))
    return set(), set()


def _after_its_verb(words: Sequence[Word], clause: int, verb: int, start: int, tag: str) -> tuple[set[int], set[int]]:
    """The noun is a predicate, a subject that follows its verb, or an object."""
    between = range(verb + 1, start)
    if any(words[index].has("pr") or words[index].only("n") for index in between):
        return set(), set()
    chain = [verb, *(index for index in between if words[index].has("inf", "pp"))]
    lemmas = words[chain[-1]].lemmas
    before = [index for index in range(clause, verb) if words[index].text not in CLITICS or words[index + 1].has("n")]
    subject = [index for index in before if words[index].text in SUBJECT_PRONOUNS or words[index].is_name]
    nouns = [index for index in before if words[index].only("n") or index and words[index - 1].has("det")]
    if lemmas & BE:
        pronouns = {index for index in subject if not words[index].is_name}
        phrase = set(_phrase(words, nouns[0])) if nouns else set()
        if tag in ("m", "f"):
            return pronouns - phrase, phrase
        if any(words[index].text in ("y", "et") for index in before):
            return set(), set()
        return {verb, *subject} - {index for index in pronouns if words[index].has("nt")}, phrase | pronouns
    dative = any(word.text in ("me", "te", "le", "les", "nos") for word in words[clause:verb])
    if (subject or nouns) and not (dative and lemmas & INVERTED):
        return set(), set()
    adjectives = {index for index in between if words[index].has("adj")} if lemmas & LINKING else set()
    if not words[verb].has("p3"):
        return set(), set()
    if lemmas & INVERTED or words[verb].lemmas & {"estar"} and not any(words[i].has("ger") for i in between):
        return {verb} | adjectives, set()
    reflexive = verb and words[verb - 1].text == "se"
    return set(), {verb} if reflexive else set()
