"""A source with its translations, checked against the model and each other, and cut into batches."""

import copy
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import Batch, as_sentence, make_batches, token_limit
from fairseq_neurons.model.inputs.checks import check_fit, check_lined_up, check_scorable
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

Search = Callable[[Batch], list[Sentence]]  # the model's own translation of each row


class ParallelText:
    """Every job's way from the user's text to the model. Lines are counted from 0, as in the user's files.

    The decoder follows `target`, or without one the model's own translations. `references` are only compared with
    those, as plain text. A target that is `scored` serves as the reference too, and may be the model's own output.
    A line that has a source but no translation is refused, unless `gaps` allows leaving it out. `limit` is a job's own
    limit on the tokens of a line, where that is below the model's.

    The checks run at once, on samples. Lines are split into pieces when first asked for, so take a long text by `part`.
    """

    def __init__(
        self,
        model: GeneratorHubInterface,
        source: TextLike,
        target: TextLike | None = None,
        *,
        references: Sequence[Text] = (),
        scored: bool = False,
        gaps: bool = False,
        limit: int | None = None,
    ) -> None:
        self.model = model
        self.source = as_text(source, "the text" if target is None and not references else "the source")
        self.target = None if target is None else self._lined_up(as_text(target, "the target"), gaps)
        self.references = [self._lined_up(reference, gaps) for reference in references]
        self._limit = limit
        self._whole = True
        if scored and self.target:
            self.references = [self.target]
        self._check(scored)
        if text_settings(model).lowercase:
            self.references = [replace(text, lines=tuple(map(str.lower, text.lines))) for text in self.references]
        self.filled = [line for line in range(len(self.source.lines)) if self._is_filled(line)]

    def part(self, lines: Iterable[int]) -> "ParallelText":
        """The same text, of which only `lines` are read. They are among `filled`. It is not checked again."""
        part = copy.copy(self)
        vars(part).pop("_read", None)
        part.filled = list(lines)
        part._whole = False
        return part

    @property
    def sources(self) -> dict[int, Sentence]:
        """The lines that are read: those that are `filled`, without the over-long ones if the user skips them."""
        return self._read[0]

    @property
    def given(self) -> dict[int, Sentence]:
        """The target of each of `sources`. Empty if there is no `target`."""
        return self._read[1]

    @property
    def left_out(self) -> int:
        """How many lines have words in some file, and are not read."""
        texts = [self.source, *self._translations]
        return sum(map(any, zip(*(text.lines for text in texts), strict=True))) - len(self.sources)

    def batches(self, size: int | None = None) -> list[Batch]:
        """`size` overrides --batch-size."""
        return make_batches(self.model, self.sources.items(), size)

    def targets(self, batch: Batch, search: Search) -> list[Sentence]:
        """What the decoder is to follow for each row. `search` runs only if no target was given."""
        return search(batch) if self.target is None else [self.given[line] for line in batch.lines]

    def key(self, lines: Iterable[int]) -> list[tuple[int, str, str | None]]:
        """What the model reads for `lines`, to name saved work on them."""
        return [(line, self.source.lines[line], self.target.lines[line] if self.target else None) for line in lines]

    @property
    def _translations(self) -> list[Text]:
        return [self.target, *self.references] if self.target else self.references

    def _lined_up(self, translation: Text, gaps: bool) -> Text:
        """With as many lines as the source."""
        _, translation = as_parallel(self.source, translation, blanks_must_match=not gaps)
        missing = len(self.source.lines) - len(translation.lines)
        return replace(translation, lines=translation.lines + ("",) * missing)

    def _check(self, scored: bool) -> None:
        check_fit(self.model, self.source)
        if self.references:
            check_scorable(self.model, self.source, self.references, whole=not scored)
        if self.target:
            check_fit(self.model, self.target, target=True)
        for translation in dict.fromkeys(self._translations):
            check_lined_up(self.model, self.source, translation)

    def _is_filled(self, line: int) -> bool:
        has_target = self.target is None or self.target.lines[line]
        has_reference = not self.references or any(reference.lines[line] for reference in self.references)
        return bool(self.source.lines[line] and has_target and has_reference)

    @cached_property
    def _read(self) -> tuple[dict[int, Sentence], dict[int, Sentence]]:
        sources = self._sentences(self.source, self.filled, target=False)
        given = {}
        if self.target:
            given = self._sentences(self.target, sources, target=True)
            sources = {line: sources[line] for line in given}
        if self._whole and not sources:
            raise nothing_to_read(self.source)
        return sources, given

    def _sentences(self, text: Text, lines: Iterable[int], *, target: bool) -> dict[int, Sentence]:
        models_limit = token_limit(self.model, target=target)
        limit = min(models_limit, self._limit or models_limit)
        fitting = {}
        too_long = []
        for line in lines:
            sentence = as_sentence(self.model, text.lines[line], text.where(line), target=target)
            if sentence.line.count(" ") < limit and len(sentence.pieces) <= limit:  # counting words is much the quicker
                fitting[line] = sentence
            else:
                too_long.append(line)
        if too_long:
            whose = "the model's" if limit == models_limit else "this command's"
            self._report_too_long(text, too_long, f"{whose} limit of {limit:,} tokens")
        return fitting

    def _report_too_long(self, text: Text, lines: Sequence[int], limit: str) -> None:
        problem = f"{text.where(lines[0])} is longer than {limit}{_likewise(lines[1:])}"
        if not self.model.cfg.dataset.skip_invalid_size_inputs_valid_test:
            raise InputError(f"{problem}: split it, or pass --skip-invalid-size-inputs-valid-test to treat it as blank")
        logger.warning(f"{problem}, and is treated as blank")


def nothing_to_read(text: Text) -> InputError:
    return InputError(f"{text.name} has no line short enough for the model: give one sentence a line")


def _likewise(lines: Sequence[int], most: int = 10) -> str:
    named = [str(line + 1) for line in lines[:most]]
    if len(lines) > most:
        named.append(f"and {len(lines) - most:,} more")
    return f" (likewise line{'s' * (len(lines) > 1)} {', '.join(named)})" if lines else ""
