"""Running a model over a text and storing each word's state."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.extraction_settings import ExtractionSettings, Precision
from fairseq_neurons.activations.sparse_rows import entries_of
from fairseq_neurons.activations.store import SparseStoreWriter, Store, StoreWriter, site_path, write_store
from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.model.architectures import architecture_of, in_decoder, matching_sites
from fairseq_neurons.model.identity import languages, only_member
from fairseq_neurons.model.inputs.batches import even_batches
from fairseq_neurons.model.inputs.parallel import ParallelText, nothing_to_read
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.jobs import Parts, packed, unpacked
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text, TextLike
from fairseq_neurons.text.words import Pool

_WORDS_IN_MEMORY = 25_000  # enough to sort into batches with little padding
_NUMBERS_IN_MEMORY = 1 << 26  # the limit where many wide sites are read at once
_LETTERS_A_WORD = 8  # at most, in counting a run: unsegmented text has many tokens to a word

# The rows of each site, and "lines": those that were read, each with its target. Features are sparse entries, and
# "SITE words" says for how many rows.
Run = dict[str, np.ndarray]


@writes(file=True)
def extract(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath,
    *,
    site: str = "encoder",
    pool: Pool = ExtractionSettings.pool,
    target: TextLike | None = None,
    dtype: Precision = ExtractionSettings.dtype,
    overwrite: bool = False,
    progress: bool = False,
) -> Store:
    """Write the state of every word of a text to a store.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        output: The store's file.
        site: Where to read.
        pool: Which of a word's pieces stand for it: "last", "first" or "mean".
        target: The text whose words a decoder site reads. By default it is the model's own translation.
        dtype: "float16" halves the file. A site with values above 65,504 is then refused.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    return _extract(model, text, {site: Path(output)}, ExtractionSettings(pool, dtype), target, progress)[site]


@writes(file=True)
def extract_sites(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath,
    sites: str | Sequence[str],
    *,
    pool: Pool = ExtractionSettings.pool,
    target: TextLike | None = None,
    dtype: Precision = ExtractionSettings.dtype,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Store]:
    """Do as `extract` does, for several sites in one pass.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        output: With a.store, the site encoder.0 goes to a.encoder.0.store.
        sites: Names, patterns such as "encoder.?", or "all".
        pool: Which of a word's pieces stand for it: "last", "first" or "mean".
        target: The text whose words a decoder site reads. By default it is the model's own translation.
        dtype: "float16" halves the files.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.

    Returns:
        The stores by site. Whatever takes several stores takes this dict as it is.
    """
    names = matching_sites(architecture_of(only_member(model.models)).sites(), sites)
    paths = {name: site_path(Path(output), name) for name in names}
    return _extract(model, text, paths, ExtractionSettings(pool, dtype), target, progress)


def _extract(
    model: GeneratorHubInterface,
    text: TextLike,
    paths: dict[str, Path],
    settings: ExtractionSettings,
    target: TextLike | None,
    progress: bool,
) -> dict[str, Store]:
    reader = StateReader(model, list(paths), settings.pool)
    if target is not None and not reader.needs_targets:
        raise InputError("a target is read only at decoder sites: add --neuron-site decoder, or leave it out")
    for site, path in paths.items():  # a store is the same whichever function made it, and with whichever others
        claim(path.name, function="extract", sites=None, site=site, target=target if in_decoder(site) else None)
    parallel = ParallelText(model, text, target)
    runs = _Runs(parallel, reader, settings.dtype)
    dtype = np.dtype(settings.dtype)
    first = next(iter(paths.values()))
    with (
        working(model),
        resumable_on(model, first.parent / f".{first.name}.parts", [list(paths), settings.saved()]) as parts,
        ExitStack() as files,
    ):
        writers = {
            name: files.enter_context(write_store(paths[name], site.width, dtype, sparse=bool(site.autoencoder)))
            for name, site in reader.sites.items()
            if team().leads
        }
        targets: dict[int, str] = {}
        for run in runs.in_order(parts, progress):
            for name, writer in writers.items():
                if isinstance(writer, SparseStoreWriter):
                    writer.append_entries(run[name], int(run[f"{name} words"]))
                else:
                    writer.append(run[name])
            targets.update(unpacked(run["lines"]))
        if writers:
            _finish(parallel, writers, targets, settings.pool)
    return {name: Store(path) for name, path in paths.items()}


def _finish(text: ParallelText, writers: dict[str, StoreWriter], targets: dict[int, str], pool: Pool) -> None:
    """`targets` has every line that was read, with the words that the decoder read for it."""
    model = text.model
    given = text.target
    source = text.source.keeping(targets)
    target_name = given.name if given else f"the translation of {Path(source.name).name}"
    read = Text(target_name, tuple(targets.get(index, "") for index in range(len(source.lines))))
    if any(map(in_decoder, writers)) and not any(read.lines):
        raise InputError(f"{target_name} has no words that the decoder could read: give another target")
    if not targets:
        raise nothing_to_read(source)
    origin = origin_of(model)
    decoded: dict[str, Any] = {"source": source.fingerprint, "target": "given" if given else "own"}
    for name, writer in writers.items():
        words = read if in_decoder(name) else source
        more = decoded if in_decoder(name) else {}
        settings = {**origin.settings, "pool": pool, **more, "language": languages(model)[in_decoder(name)]}
        own = replace(origin, text=words.fingerprint, text_name=Path(words.name).name, site=name, settings=settings)
        writer.finish(words.lines, own)


class _Runs:
    """The text in runs of lines. They do not depend on the number of processes, so neither do the batches."""

    def __init__(self, text: ParallelText, reader: StateReader, dtype: Precision) -> None:
        self._text = text
        self._reader = reader
        self._dtype = dtype
        self._decoding = Decoding(text.model) if reader.needs_targets else None
        numbers_a_word = sum(site.width for site in reader.sites.values())
        size = min(_WORDS_IN_MEMORY, _NUMBERS_IN_MEMORY // numbers_a_word)
        self._runs = _in_runs(text.source, text.filled, size)

    def in_order(self, parts: Parts, progress: bool) -> Iterator[Run]:
        """For the leader, which also makes any run that it cannot find. Other processes only save their share."""
        with progress_bar("extracting", len(self._runs), "parts", wanted=progress) as bar:
            if team().size > 1:
                for lines in team().share(self._runs):
                    self._kept(parts, lines)
                    bar.update(team().size)
                team().wait()
                bar.reset()
            for lines in self._runs if team().leads else ():
                saved = parts.load(self._text.key(lines)) if team().size > 1 else None
                yield saved or self._kept(parts, lines)
                bar.update()

    def _kept(self, parts: Parts, lines: list[int]) -> Run:
        key = self._text.key(lines)
        if (run := parts.find(key)) is None:
            run = self._read(lines)
            if team().size > 1 or lines is not self._runs[-1]:  # a lone process ends with its last run
                parts.save(key, run)
        return run

    def _read(self, lines: list[int]) -> Run:
        part = self._text.part(lines)
        decoding = self._decoding
        batches = part.batches() if decoding else even_batches(part.model, part.sources.items())
        decoder_read: dict[int, str] = {}
        rows: dict[str, dict[int, np.ndarray]] = {name: {} for name in self._reader.sites}
        for batch in batches:
            targets = part.targets(batch, decoding.search) if decoding else []
            for name, states in self._reader.read(batch, decoding, targets).items():
                rows[name].update(zip(batch.lines, states, strict=True))
            for row, line in enumerate(batch.lines):
                decoder_read[line] = " ".join(targets[row].line.split()) if targets else ""
        run = {name: self._joined(own) for name, own in rows.items()}
        for name, site in self._reader.sites.items():
            if site.autoencoder:
                run |= {name: entries_of(run[name]), f"{name} words": np.array(len(run[name]))}
        return run | {"lines": packed(list(decoder_read.items()))}

    def _joined(self, rows: dict[int, np.ndarray]) -> np.ndarray:
        def fits(states: np.ndarray) -> bool:  # false of NaN too
            return max(states.max(initial=0), -states.min(initial=0)) <= np.finfo(self._dtype).max

        joined = np.concatenate([rows[line] for line in sorted(rows)]) if rows else np.zeros(0)
        if not fits(joined):
            line = next(line for line in sorted(rows) if not fits(rows[line]))
            cure = "use --dtype float32" if np.isfinite(rows[line]).all() else "check the checkpoint, or drop --fp16"
            raise InputError(
                f"{self._text.source.where(line)}: the activations are not finite in {self._dtype}; {cure}"
            )
        return joined.astype(self._dtype, copy=False)


def _in_runs(source: Text, lines: Iterable[int], size: int) -> list[list[int]]:
    """Consecutive lines with about `size` words in each run."""
    runs: list[list[int]] = []
    words = size
    for line in lines:
        if words >= size:
            runs.append([])
            words = 0
        runs[-1].append(line)
        words += max(source.lines[line].count(" ") + 1, len(source.lines[line]) // _LETTERS_A_WORD)
    return runs
