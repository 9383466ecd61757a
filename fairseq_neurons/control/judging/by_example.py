"""Judging a translation by an example alone: no tagger, no aligner, and no knowledge of the language."""

import re

from fairseq_neurons.control.judging.outcomes import KIND_OF, Outcome
from fairseq_neurons.text.differences import changed_words

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han, which are compared by character
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+|\S")


def outcome_of(wanted: str, unwanted: str, before: str, after: str) -> Outcome:
    """`after` is `to` if it has a word that only `wanted` has, and none that only `unwanted` has.

    Those words may come and go. Any other difference from `before`, the untouched translation, is collateral.
    """
    right, wrong, old, new = (_TOKEN.findall(line) for line in (wanted, unwanted, before, after))
    signs = set(right) - set(wrong)
    counter_signs = set(wrong) - set(right)
    has_wanted = not signs.isdisjoint(new)
    has_unwanted = not counter_signs.isdisjoint(new)
    if not signs:  # words are only dropped, or moved
        has_wanted = bool(new) and not has_unwanted if counter_signs else new == right
    if not counter_signs:
        has_unwanted = not has_wanted
    gone, come = changed_words(old, new)
    dropped = sum(changed and word not in counter_signs for word, changed in zip(old, gone, strict=True))
    added = sum(changed and word not in signs for word, changed in zip(new, come, strict=True))
    return Outcome(KIND_OF[has_unwanted, has_wanted], None, min(max(dropped, added), len(old)), len(old))


def share_differing(wanted: str, unwanted: str) -> float:
    changed, _ = changed_words(_TOKEN.findall(wanted), _TOKEN.findall(unwanted))
    return sum(changed) / max(len(changed), 1)
