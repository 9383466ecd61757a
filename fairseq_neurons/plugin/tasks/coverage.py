"""Whether the lines and words that edits name exist. A stock command has no end at which to find out afterwards."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence

from fairseq_neurons.interventions.edits import Edit, Steer
from fairseq_neurons.interventions.operations import site_of
from fairseq_neurons.model.architectures import in_decoder

logger = logging.getLogger(__name__)

_FROM_ZERO = "(words count from 0)"


class Coverage:
    """An edit of particular lines must find its words there. An edit of every line may miss some, with a warning."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._with_lines = [edit for edit in edits if edit.lines]
        # By line, or None for every line: the edits of source words, and those of target words.
        self._source: dict[int | None, list[Edit]] = defaultdict(list)
        self._target: dict[int | None, list[Edit]] = defaultdict(list)
        for edit in edits:
            if edit.words:
                of_target = in_decoder(site_of(edit)) and not isinstance(edit, Steer)
                for line in [None] if edit.lines is None else edit.lines:
                    (self._target if of_target else self._source)[line].append(edit)

    def check_data(self, split: str, lines: int, count_words: Callable[[int], int]) -> None:
        self.check_length(lines, f"the '{split}' data")
        for line, edits in self._source.items():
            if line is not None:
                _require_words(edits, count_words(line), f"sentence S-{line}")
        if None in self._source:
            lengths = [count_words(line) for line in range(lines)]
            for edit in self._source[None]:
                last = max(edit.words or ())
                short = sum(length <= last for length in lengths)
                if short == lines:
                    raise edit.error(
                        f"{'word' if edit.label else '--at-words'} {last}: the longest sentence of the '{split}' data "
                        f"has {max(lengths, default=0)} words, counted from 0; give a lower number"
                    )
                if short:
                    logger.warning(f"{short:,} of the {lines:,} sentences have no word {last} {_FROM_ZERO} to edit")

    def check_length(self, lines: int, name: str) -> None:
        for edit in self._with_lines:
            if max(edit.lines or ()) >= lines:
                raise edit.error(
                    f'"line" {max(edit.lines or ())} is past the end of {name}, which has {lines:,}: '
                    "give the number that fairseq prints after S-, which counts from 0"
                )

    def check_input(self, line: int, words: int) -> None:
        where = f"input line {line + 1}"
        _require_words(self._source.get(line, ()), words, f"{where} (S-{line})")
        if words:
            _warn_of_missing_words(self._source.get(None, ()), words, where)

    def check_translation(self, line: int, count_words: Callable[[], int]) -> None:
        edits = [*self._target.get(None, ()), *self._target.get(line, ())]
        if edits:
            _warn_of_missing_words(edits, count_words(), f"translation H-{line}")


def _require_words(edits: Sequence[Edit], count: int, where: str) -> None:
    for edit in edits:
        if max(edit.words or ()) >= count:
            raise edit.error(
                f"{where} has {count} words, so no word {max(edit.words or ())} {_FROM_ZERO}: check the line and the "
                "words; fairseq-neurons-words shows their numbers"
            )


def _warn_of_missing_words(edits: Sequence[Edit], count: int, where: str) -> None:
    missing = [word for edit in edits for word in edit.words or () if word >= count]
    if missing:
        logger.warning(f"{where} has no word {min(missing)} {_FROM_ZERO} to edit")
