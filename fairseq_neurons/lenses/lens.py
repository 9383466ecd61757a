"""`lens`: what a model would say if its decoder, or its encoder, ended at an earlier layer."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from pydantic import TypeAdapter

from fairseq_neurons.lenses.results import MAX_SAVED_SENTENCES, Lens
from fairseq_neurons.lenses.sentences import LensSentence
from fairseq_neurons.lenses.settings import LensSettings
from fairseq_neurons.lenses.summary import summarise
from fairseq_neurons.lenses.views import DecoderLens, LogitLens
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import writes
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike, as_text
from fairseq_neurons.text.references import References, read_references

_SENTENCES = TypeAdapter(list[LensSentence])


@writes("lens.json", "lens.csv")
def lens(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath | None = None,
    *,
    target: References | None = None,
    kinds: str | Sequence[str] = LensSettings.kinds,
    top: int = LensSettings.top,
    seed: int = LensSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> Lens:
    """Show what the model would say if it ended at an earlier layer.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        target: What the logit lens follows, and what chrF compares with. By default it is the model's own translation.
            Of several, the lens follows the first, and chrF compares with all.
        kinds: The "logit" lens on the decoder's layers, and the "decoder" lens (DecoderLens) on the encoder's.
        top: How many guesses to keep for each step.
        seed: Of the intervals.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    settings = LensSettings(kinds=kinds, top=top, seed=seed)
    translates = "decoder" in settings.kinds
    if generation and target is not None and not translates:
        raise InputError(
            f"{next(iter(generation))} is for a search, and the logit lens on a target has none: leave it out"
        )
    with working(model):
        parallel = _read(model, text, target, scored=translates)
        if output is not None and len(parallel.filled) > MAX_SAVED_SENTENCES:
            raise InputError(
                f"{parallel.source.name} has more than the limit of {MAX_SAVED_SENTENCES:,} lines: use a part of it"
            )
        decoding = Decoding(model, **generation)
        viewer = _Viewer(decoding, parallel, settings)
        saved = settings.saved() | {
            "target": parallel.target and parallel.target.fingerprint,
            "references": [reference.fingerprint for reference in parallel.references],
            "generation": decoding.settings,
            "left_out": parallel.left_out,
        }
        batches = parallel.batches()
        with (
            resumable_on(model, None if output is None else Path(output, ".lens.parts"), saved) as parts,
            progress_bar("lenses", len(batches), "batches", wanted=progress) as bar,
        ):
            seen = parts.map(viewer.look, batches, lambda batch: parallel.key(batch.lines), bar.update)
            sentences = _SENTENCES.validate_python([sentence for rows in seen for sentence in rows])
            sentences.sort(key=lambda sentence: sentence.line)
            result = Lens(
                origin=origin_of(model, parallel.source),
                settings=saved,
                layers=summarise(sentences, settings.seed),
                sentences=sentences,
            )
            if output is not None:
                result.save(output)
    return result


def _read(model: GeneratorHubInterface, text: TextLike, target: References | None, *, scored: bool) -> ParallelText:
    if target is None:
        return ParallelText(model, text)
    source, targets = read_references(as_text(text, "the source", as_written=True), target)
    if scored and len(targets) > 1:
        return ParallelText(model, source, targets[0], references=targets)
    return ParallelText(model, source, targets[0], scored=scored)


class _Viewer:
    def __init__(self, decoding: Decoding, text: ParallelText, settings: LensSettings) -> None:
        architecture = architecture_of(only_member(decoding.model.models))
        self._decoding = decoding
        self._text = text
        self._logit = LogitLens(architecture, decoding, settings.top) if "logit" in settings.kinds else None
        self._decoder = DecoderLens(architecture, decoding) if "decoder" in settings.kinds else None

    def look(self, batch: Batch) -> list[dict[str, Any]]:
        """A `LensSentence` for each row, as JSON data."""
        targets = self._text.targets(batch, self._decoding.search)
        guesses = self._logit.look(batch, targets) if self._logit else None
        translations = self._decoder.look(batch) if self._decoder else None
        sentences = []
        for row, (line, target) in enumerate(zip(batch.lines, targets, strict=True)):
            sentence = LensSentence(
                line=line,
                source=batch.sentences[row].line,
                translation=target.line,
                tokens=[*target.readable, self._decoding.model.tgt_dict.eos_word],
                logit_lens=guesses[row] if guesses else [],
                decoder_lens=translations[row] if translations else [],
                references=[text.lines[line] for text in self._text.references if text.lines[line]],
            )
            sentences.append(asdict(sentence))
        return sentences
