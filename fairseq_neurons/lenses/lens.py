"""`lens`: what a model would say if its decoder, or its encoder, ended at an earlier layer."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from pydantic import TypeAdapter

from fairseq_neurons.lenses.results import KINDS, MAX_SAVED_SENTENCES, Lens, LensSentence
from fairseq_neurons.lenses.summary import summarise
from fairseq_neurons.lenses.views import DecoderLens, LogitLens
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.identity import only_member, origin_of, resumable_on
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.inputs.checks import check_scorable
from fairseq_neurons.model.running.following import Following, read_sides
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike

_MOST_GUESSES = 20
_SENTENCES = TypeAdapter(list[LensSentence])


def lens(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    target: TextLike | None = None,
    kinds: str | Iterable[str] = KINDS,
    top: int = 5,
    seed: int = 1,
    progress: bool = False,
    **generation: Any,
) -> Lens:
    """The "logit" lens on the decoder's layers, and the "decoder" lens (DecoderLens) on the encoder's.

    The logit lens follows `target`, or else the model's own translation, and keeps each step's `top` guesses.
    `generation` overrides the model's settings, by fairseq's names: beam=1. With `output`, an interrupted run carries
    on where it stopped.
    """
    wanted = _checked_kinds(kinds)
    if not 1 <= top <= _MOST_GUESSES:
        raise InputError(f"cannot keep {top} guesses for each step: give from 1 to {_MOST_GUESSES}")
    if seed < 0:
        raise InputError(f"the seed cannot be {seed}: give a whole number from 0")
    if generation and target is not None and "decoder" not in wanted:
        raise InputError(
            f"{next(iter(generation))} is for a search, and the logit lens on a target has none: leave it out"
        )
    source_text, target_text = read_sides(text, target)
    if output is not None and sum(map(bool, source_text.lines)) > MAX_SAVED_SENTENCES:
        raise InputError(
            f"{source_text.name} has more than the limit of {MAX_SAVED_SENTENCES:,} lines: use a part of it"
        )
    with owning(output), working(model):
        following = Following(model, source_text, target_text, **generation)
        if "decoder" in wanted and target_text is not None:
            check_scorable(model, [target_text])
        viewer = _Viewer(model, following, wanted, top)
        settings = {"kinds": wanted, "top": top, "target": target_text and target_text.fingerprint}
        settings["generation"] = following.decoding.settings
        sentences: list[LensSentence] = []
        with (
            resumable_on(model, None if output is None else Path(output, ".lens.parts"), settings) as parts,
            progress_bar("lenses", following.sentences, "sentences", wanted=progress) as bar,
        ):
            for batch in following.batches:
                key = [(line, source_text.lines[line]) for line in batch.lines]
                sentences += _SENTENCES.validate_python(parts.kept(key, partial(viewer.look, batch)))
                bar.update(len(batch.lines))
            sentences.sort(key=lambda sentence: sentence.line)
            result = Lens(
                origin=origin_of(model, source_text),
                settings=settings | {"seed": seed},
                layers=summarise(sentences, seed),
                sentences=sentences,
            )
            if output is not None:
                result.save(output)
    return result


def _checked_kinds(kinds: str | Iterable[str]) -> list[str]:
    wanted = {kind.strip().lower() for kind in (kinds.split(",") if isinstance(kinds, str) else kinds)}
    if not wanted or not wanted <= set(KINDS):
        raise InputError(f"there is no lens '{min(wanted - set(KINDS), default='')}': choose from {', '.join(KINDS)}")
    return [kind for kind in KINDS if kind in wanted]


class _Viewer:
    def __init__(self, model: GeneratorHubInterface, following: Following, kinds: list[str], top: int) -> None:
        architecture = architecture_of(only_member(model.models))
        self._following = following
        self._end = model.tgt_dict.eos_word
        self._logit = LogitLens(architecture, following.decoding, top) if "logit" in kinds else None
        self._decoder = DecoderLens(architecture, following.decoding) if "decoder" in kinds else None

    def look(self, batch: Batch) -> list[dict[str, Any]]:
        """A `LensSentence` for each row, as JSON data."""
        targets = self._following.targets(batch)
        guesses = self._logit.look(batch, targets) if self._logit else None
        translations = self._decoder.look(batch) if self._decoder else None
        sentences = []
        for row, target in enumerate(targets):
            sentence = LensSentence(
                line=batch.lines[row],
                source=batch.sentences[row].line,
                translation=target.line,
                tokens=[*target.readable, self._end],
                logit_lens=guesses[row] if guesses else [],
                decoder_lens=translations[row] if translations else [],
            )
            sentences.append(asdict(sentence))
        return sentences
