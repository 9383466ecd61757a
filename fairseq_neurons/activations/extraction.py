"""Running a model over a text and storing each word's state."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.origin import Origin
from fairseq_neurons.activations.states import StateReader
from fairseq_neurons.activations.store import Store, site_path, write_store
from fairseq_neurons.architectures import architecture_of, in_decoder, matching_sites
from fairseq_neurons.decoding import Decoding
from fairseq_neurons.errors import InputError
from fairseq_neurons.files import AnyPath
from fairseq_neurons.models import checkpoint_name, languages, model_fingerprint, only_member, preprocessing
from fairseq_neurons.progress import progress_bar
from fairseq_neurons.text.batches import as_sentence, make_batches, report_too_long, token_limit, tokenise
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Pool, Sentence

_TOKENS_IN_MEMORY = 30_000  # enough to sort into batches with little padding
_NUMBERS_IN_MEMORY = 1 << 26  # the limit where many wide sites are read at once

Precision = Literal["float32", "float16"]


def extract(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath,
    *,
    site: str = "encoder",
    pool: Pool = "last",
    target: TextLike | None = None,
    dtype: Precision = "float32",
    progress: bool = False,
) -> Store:
    """Write the state of every word of `text` (a file, or a list of sentences) to a store.

    At a decoder site the words are those of `target`, or else of the model's own translation.
    """
    return _extract(model, text, {site: Path(output)}, pool, target, dtype, progress)[site]


def extract_sites(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath,
    sites: str | Sequence[str],
    *,
    pool: Pool = "last",
    target: TextLike | None = None,
    dtype: Precision = "float32",
    progress: bool = False,
) -> dict[str, Store]:
    """As `extract`, for several sites in one pass. With the output a.store, encoder.0 goes to a.encoder.0.store."""
    names = matching_sites(architecture_of(only_member(model.models)).sites(), sites)
    paths = {name: site_path(Path(output), name) for name in names}
    return _extract(model, text, paths, pool, target, dtype, progress)


@dataclass(frozen=True)
class _Line:
    index: int
    target: str
    states: dict[str, np.ndarray]


def _extract(
    model: GeneratorHubInterface,
    text: TextLike,
    paths: dict[str, Path],
    pool: Pool,
    target: TextLike | None,
    dtype: Precision,
    progress: bool,
) -> dict[str, Store]:
    if dtype not in ("float32", "float16"):
        raise InputError(f"a store cannot hold {dtype}: use float32 or float16")
    reader = StateReader(model, list(paths), pool)
    if target is not None and not reader.needs_targets:
        raise InputError("a target is read only at decoder sites: add --neuron-site decoder, or leave it out")
    source, given = (as_text(text), None) if target is None else as_parallel(text, target, blanks_must_match=True)
    targets: dict[int, str] = {}
    with ExitStack() as files, progress_bar("extracting", len(source.lines), "lines", wanted=progress) as bar:
        writers = {
            name: files.enter_context(write_store(path, reader.sites[name].width, np.dtype(dtype)))
            for name, path in paths.items()
        }
        for line in _lines(model, reader, source, given):
            for name, rows in line.states.items():
                if not np.abs(rows).max(initial=0) <= np.finfo(dtype).max:  # also true of NaN
                    cure = "use --dtype float32" if np.isfinite(rows).all() else "check the checkpoint, or drop --fp16"
                    raise InputError(f"{source.where(line.index)}: the activations are not finite in {dtype}; {cure}")
                writers[name].append(rows)
            targets[line.index] = line.target
            bar.update(line.index + 1 - bar.n)
        source = source.keeping(targets)
        target_name = given.name if given else f"the translation of {Path(source.name).name}"
        read = Text(target_name, tuple(targets.get(index, "") for index in range(len(source.lines))))
        if reader.needs_targets and not any(read.lines):
            raise InputError(f"{target_name} has no words that the decoder could read: give another target")
        identity, settings = model_fingerprint(only_member(model.models)), {**preprocessing(model), "pool": pool}
        decoded: dict[str, Any] = {"source": source.fingerprint, "target": "given" if given else "own"}
        for name, writer in writers.items():
            words, more = (read, decoded) if in_decoder(name) else (source, {})
            more = {**more, "language": languages(model)[in_decoder(name)]}
            origin = Origin(
                identity, checkpoint_name(model), words.fingerprint, Path(words.name).name, name, settings | more
            )
            writer.finish(words.lines, origin)
    return {name: Store(path) for name, path in paths.items()}


def _lines(model: GeneratorHubInterface, reader: StateReader, source: Text, given: Text | None) -> Iterator[_Line]:
    decoding = Decoding(model) if reader.needs_targets else None
    size = min(_TOKENS_IN_MEMORY, _NUMBERS_IN_MEMORY // sum(site.width for site in reader.sites.values()))
    for run in _runs(tokenise(model, source), size):
        wanted = _given_targets(model, given, [index for index, _ in run]) if given else {}
        done: dict[int, _Line] = {}
        for batch in make_batches(model, [item for item in run if not given or item[0] in wanted]):
            targets: list[Sentence] = []
            if decoding:
                targets = [wanted[index] for index in batch.lines] if given else decoding.search(batch)
            states = reader.read(batch, decoding, targets)
            for row, index in enumerate(batch.lines):
                words = " ".join(targets[row].line.split()) if targets else ""
                done[index] = _Line(index, words, {name: rows[row] for name, rows in states.items()})
        yield from (done[index] for index in sorted(done))


def _given_targets(model: GeneratorHubInterface, target: Text, lines: Iterable[int]) -> dict[int, Sentence]:
    limit, sentences = token_limit(model, target=True), {}
    for index in lines:
        sentence = as_sentence(model, target.lines[index], target.where(index))
        if sentence.line.count(" ") >= limit or len(sentence.pieces) > limit:
            report_too_long(model, sentence.where, limit)
        else:
            sentences[index] = sentence
    return sentences


def _runs(sentences: Iterator[tuple[int, Sentence]], size: int) -> Iterator[list[tuple[int, Sentence]]]:
    run, tokens = [], 0
    for line, sentence in sentences:
        run.append((line, sentence))
        tokens += len(sentence.pieces)
        if tokens >= size:
            yield run
            run, tokens = [], 0
    yield run
