"""Whether a text has the tokens, letter case and tags that the model was trained on."""

import itertools
from collections import Counter

from fairseq_neurons.model.inputs.checks.sample import TextSample
from fairseq_neurons.model.inputs.checks.subwords import FLAGS
from fairseq_neurons.model.inputs.frames import frame_of
from fairseq_neurons.model.inputs.pieces import joined
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.inputs.vocabulary import TAG

_SYMBOLS_OF_A_REAL_VOCABULARY = 1000


def tagged(sample: TextSample) -> str | None:
    """A tag in front of a line would be taken for its first word."""
    starts = Counter(" ".join(_leading_tags(sample, line)) for line in sample.lines)
    if sample.target or starts[""] > len(sample.lines) / 10:
        return None
    ((tags, _),) = starts.most_common(1)
    has_own = frame_of(sample.vocabulary.dictionary).before
    cure = "since the model adds its own" if has_own else f"and give them as --source-prefix '{tags}'"
    return f"the lines of {sample.name} start with tags, which would count as words: take them out, {cure}"


def prompted(sample: TextSample) -> str | None:
    """With the model's own prompt, or one that starts like it, as T5's for another language does."""
    dictionary = sample.vocabulary.dictionary
    prompt = [dictionary[token] for token in frame_of(dictionary).before if token >= dictionary.nspecial]
    start = prompt[: max(len(prompt) // 2, 2)]
    if sample.target or not start or any(pieces[: len(start)] != start for pieces in sample.split_lines):
        return None
    return (
        f"the lines of {sample.name} start with a prompt, and the model adds its own, "
        f"{joined(sample.model, prompt)!r}: take it out, and choose it with -t or --source-prefix"
    )


def _leading_tags(sample: TextSample, line: str) -> list[str]:
    def is_tag(word: str) -> bool:
        return word != dictionary.unk_word and word in dictionary and TAG.fullmatch(word) is not None

    dictionary = sample.vocabulary.dictionary
    return list(itertools.takewhile(is_tag, line.split()))


def tokenised_twice(sample: TextSample) -> str | None:
    if not sample.escapes:
        return None
    found = f"{sample.name} is tokenised already"
    if sample.by_moses:
        return f"{found}, and Moses would break up its {sample.escapes[0]}: give plain text, or leave out --tokenizer"
    if sample.has_own_codes:
        return f"{found}, as its {sample.escapes[0]} shows, and the model reads raw text: give plain text"
    return None


def not_tokenised(sample: TextSample) -> str | None:
    vocabulary = sample.vocabulary
    if sample.model.tokenizer is not None or sample.has_own_codes:
        return None
    if not (vocabulary.tokenised and sample.looks_untokenised):
        return None
    also = f" and {FLAGS[vocabulary.mark]}" if vocabulary.mark and sample.codes is None else ""
    return (
        f"the model was trained on tokenised text, and in {sample.name} punctuation clings to the words, as in "
        f"{sample.clinging[0][-20:]!r}: add --tokenizer moses{also}"
    )


def read_in_capitals(sample: TextSample) -> str | None:
    """An imported model's codes lower the case themselves, if they should."""
    return None if sample.has_own_codes else in_capitals(sample)


def in_capitals(sample: TextSample) -> str | None:
    if not sample.vocabulary.lower_cased or text_settings(sample.model).lowercase:
        return None
    if sample.share_of_lines(lambda line: any(map(str.isupper, TAG.sub("", line)))) < 0.05:
        return None
    return f"the model was trained on lower-cased text, and {sample.name} has capitals: add --lowercase"


def unknown_words(sample: TextSample) -> str | None:
    """A vocabulary of words lacks up to half of a text from another field. A toy's lacks nearly all of any."""
    vocabulary = sample.vocabulary
    if vocabulary.mark or vocabulary.grows or len(vocabulary.dictionary) < _SYMBOLS_OF_A_REAL_VOCABULARY:
        return None
    words = [piece for piece in sample.pieces if any(map(str.isalpha, piece))]
    unknown = [word for word in words if not vocabulary.knows(word) and word != vocabulary.dictionary.unk_word]
    if len(set(unknown)) < 50 or len(unknown) < 0.75 * len(words):
        return None
    return (
        f"{len(unknown) / len(words):.0%} of the words of {sample.name} are unknown to the model, such as "
        f"{unknown[0][:20]!r}: prepare it as the training text was"
    )
