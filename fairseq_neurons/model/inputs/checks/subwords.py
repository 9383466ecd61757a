"""Whether a text is split into pieces once, and by the codes that split the training text."""

from fairseq_neurons.model.inputs.checks.sample import TextSample
from fairseq_neurons.model.inputs.vocabulary import BYTES, Vocabulary
from fairseq_neurons.text.words import CONTINUES, WORD_START

FLAGS = {
    CONTINUES: "--bpe subword_nmt --bpe-codes FILE",
    WORD_START: "--bpe sentencepiece --sentencepiece-model FILE",
    BYTES: "--bpe gpt2",
}
_SYMBOLS_TRIED = 300


def split_twice(sample: TextSample) -> str | None:
    if not sample.marked:
        return None
    found = f"{sample.name} is in subword pieces, such as {sample.marked[0][:20]!r}"
    if sample.codes is not None:
        splitter = "the model's codes" if sample.has_own_codes else "--bpe"
        return f"{found}, and {splitter} would split them again: give plain text"
    if sample.vocabulary.mark is None and not any(map(sample.vocabulary.knows, sample.marked)):
        return f"{found}, and the model reads whole words: give plain text"
    if sample.by_moses:
        return f"{found}, which --tokenizer would break up: give plain text and add --bpe"
    return None


def not_split(sample: TextSample) -> str | None:
    mark = sample.vocabulary.mark
    if mark is None or sample.codes is not None or sample.marked:
        return None
    unknown = sample.unknown if mark == BYTES else _spellable(sample)
    if len(unknown) < (0.5 if mark == BYTES else 0.01) * len(sample.pieces) or not unknown:
        return None
    return (
        f"the model reads subword pieces, and {sample.name} has none, so words such as {unknown[0][:20]!r} are "
        f"unknown: add {FLAGS[mark]}"
    )


def too_few_merges(sample: TextSample) -> str | None:
    """The right codes leave every word whole that the dictionary has whole, since they put it there.

    A joint dictionary may hold words from the other side's codes too. So the text must be affected as well.
    """
    vocabulary = sample.vocabulary
    if sample.codes is None or sample.has_own_codes or vocabulary.mark in (None, BYTES):
        return None

    def cut(words: list[str]) -> list[str]:
        return [word for word in words if len(sample.codes.encode(word).split()) > 1]

    whole = _whole_words(vocabulary)
    tried = whole[:: len(whole) // _SYMBOLS_TRIED + 1]
    if len(cut(tried)) <= len(tried) / 20:
        return None
    words = sample.codes.decode(" ".join(sample.pieces)).split()
    known = set(whole)
    harmed = cut([word for word in words if word in known])
    if len(harmed) <= len(words) / 50:
        return None
    pieces = sample.codes.encode(harmed[0])
    return f"the subword codes make {pieces!r} of a word in {sample.name} that the model knows whole: {_cure(sample)}"


def unknown_pieces(sample: TextSample) -> str | None:
    """The right codes make a few pieces that training never met, and any codes make those of unknown letters."""
    if sample.has_own_codes or not (sample.codes or sample.marked):
        return None
    if sample.vocabulary.grows and sample.vocabulary.mark:  # it spells any piece
        return None
    unknown = _spellable(sample)
    if len(set(unknown)) < 4 or len(unknown) < 0.03 * len(sample.pieces):
        return None
    cure = _cure(sample) if sample.vocabulary.mark else "it reads whole words, so leave out --bpe"
    return (
        f"{len(unknown) / len(sample.pieces):.0%} of the pieces of {sample.name} are unknown to the model, such as "
        f"{unknown[0][:20]!r}: {cure}"
    )


def _spellable(sample: TextSample) -> list[str]:
    """The unknown pieces that are made of several letters, all of which the model has met."""
    letters = set("".join(sample.vocabulary.dictionary.symbols) if sample.unknown else "")
    spellings = ((piece, piece.removesuffix(CONTINUES).removeprefix(WORD_START)) for piece in sample.unknown)
    return [piece for piece, spelling in spellings if len(spelling) > 1 and letters.issuperset(spelling)]


def _whole_words(vocabulary: Vocabulary) -> list[str]:
    """Without those that fairseq makes up to fill a dictionary, which have a digit."""
    symbols = vocabulary.dictionary.symbols
    if vocabulary.mark == WORD_START:
        symbols = [symbol[1:] for symbol in symbols if symbol.startswith(WORD_START)]
    return list(filter(str.isalpha, symbols))


def _cure(sample: TextSample) -> str:
    flag = "sentencepiece-model" if sample.vocabulary.mark == WORD_START else "bpe-codes"
    own = f", or if the target side had its own, --target-{flag}" if sample.target else ""
    return f"give the --{flag} that split its training text{own}"
