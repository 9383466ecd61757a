"""Scoring alone: one forced pass over a text, with no matrices."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from pydantic import TypeAdapter

from fairseq_neurons.model.inputs.parallel import ParallelText, nothing_to_read
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.model.state import working
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import MAX_SCORED, RelevanceSettings
from fairseq_neurons.relevance.texts import check_short_enough, read_text
from fairseq_neurons.relevance.trust.judging import Judge
from fairseq_neurons.relevance.trust.labels import Labels, read_labels
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.relevance.trust.results import AUCS, FILE, RANKED, Suspicion
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike

_PARTS = ".suspicion.parts"
_LINES_A_PART = 500
_LINES = TypeAdapter(list[ScoredLine])


@writes()
def score_suspicion(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    target: TextLike | None = None,
    labels: Labels | None = None,
    source_share: bool = True,
    negations: Sequence[str] | str = (),
    overwrite: bool = False,
    progress: bool = False,
    before_saving: Callable[[], None] | None = None,
    **generation: Any,
) -> Suspicion:
    """Rank translations by suspicion, and flag their doubtful words, without tracing them.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        target: The translations to score. By default they are the model's own. A blank one ranks first.
        labels: A file or a list with a label for each line: 0 or "ok" for a good translation, 1 or the kind of error
            for a wrong one. The result then has each score's AUC.
        source_share: Also compute ALTI+'s share of the source, which only Transformers have. It takes time,
            and changes no suspicion and no flag.
        negations: Words that negate, of either language, besides the built-in ones.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        before_saving: Called once all is scored. Nothing is saved if it raises.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    negations = RelevanceSettings(negations=negations).negations
    with working(model):
        decoding = Decoding(model, **generation)
        judge = Judge(decoding, negations, source_share=source_share)
        read = read_text(model, text, target)
        _check_size(read)
        given = {} if labels is None else read_labels(labels, len(read.source.lines), set(read.filled))
        claim(FILE, RANKED, *[AUCS] * bool(given), negations=negations, labels=given, before_saving=None)
        folder = None if output is None else Path(output, _PARTS)
        with (
            resumable_on(model, folder, [decoding.settings, judge.recorded]) as parts,
            progress_bar("scoring", len(groups := _groups(read)), "parts", wanted=progress) as bar,
        ):
            found = parts.map(partial(_scored, decoding, judge, read), groups, key=read.key, advance=bar.update)
            lines = _LINES.validate_python(
                [line | {"label": given.get(line["line"])} for part in found for line in part]
            )
            result = _result(read, lines, {**judge.recorded, "beam": decoding.settings["beam"]})
            if before_saving:
                before_saving()
            if output is not None:
                result.save(output)
            return result


def _check_size(text: ParallelText) -> None:
    if (count := len(text.filled)) > MAX_SCORED:
        raise InputError(f"{text.source.name} has {count:,} sentences, and the limit is {MAX_SCORED:,}: split it")


def _groups(text: ParallelText) -> list[list[int]]:
    """Lines of like length, for little padding. The longest come first, so that one over the limit is met at once."""
    sides = [side.lines for side in (text.source, text.target) if side]
    lines = sorted(text.filled, key=lambda line: -max(len(side[line]) for side in sides))
    return [sorted(lines[first : first + _LINES_A_PART]) for first in range(0, len(lines), _LINES_A_PART)]


def _scored(decoding: Decoding, judge: Judge, text: ParallelText, lines: Sequence[int]) -> list[dict[str, Any]]:
    part = text.part(lines)
    targets = part.given if part.target else translate_sentences(decoding, part.sources)
    check_short_enough(targets)
    pairs = [ExplainedPair(line, source, targets[line]) for line, source in part.sources.items()]
    return _LINES.dump_python([each.scored for each in judge.judged(pairs)])


def _result(text: ParallelText, lines: list[ScoredLine], settings: dict[str, Any]) -> Suspicion:
    if not lines:
        raise nothing_to_read(text.source)
    settings = settings | {"target": "given" if text.target else "own", "lines": len(text.source.lines)}
    if left_out := len(text.filled) - len(lines):
        settings["lines_left_out"] = left_out
    return Suspicion(sorted(lines, key=lambda line: line.line), origin_of(text.model, text.source), settings)
