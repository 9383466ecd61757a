"""A few sentences' states in memory: exactly, by piece; by word; or as one vector a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, overload

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.architectures import architecture_of, in_decoder, matching_sites, site_named
from fairseq_neurons.model.architectures.base import Site
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.tokens import first_piece
from fairseq_neurons.model.running.decoding import Decoding, run_encoder
from fairseq_neurons.model.running.recording import recorded
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.words import POOLS, Pool, Sentence

Per = Literal["piece", "word"]


@dataclass(frozen=True, eq=False, repr=False)
class States:
    """The states of one sentence, or at a decoder site of its translation. `read_states` makes them.

    Attributes:
        line: Of the text, from 0.
        site: Where they were read.
        words: The sentence's words.
        pieces: All that the model read, end-of-sentence, language tags and a task's prefix included.
        word_of: The number of each piece's word, or None.
        values: Pieces × neurons, or words × neurons.
        per: Whether a row of `values` is a "piece" or a "word".
        pool: How a word's row was made.
    """

    line: int
    site: str
    words: list[str]
    pieces: list[str]
    word_of: list[int | None]
    values: np.ndarray
    per: Per = "piece"
    pool: Pool = "last"

    def __repr__(self) -> str:
        return f"States({' '.join(self.words)!r} at {self.site}: {len(self.values)} {self.per}s)"


@overload
def read_states(
    model: GeneratorHubInterface,
    text: TextLike,
    *,
    site: str = ...,
    per: Per = ...,
    pool: Pool | None = ...,
    target: TextLike | None = ...,
) -> list[States]: ...


@overload
def read_states(
    model: GeneratorHubInterface,
    text: TextLike,
    *,
    site: list[str] | tuple[str, ...],
    per: Per = ...,
    pool: Pool | None = ...,
    target: TextLike | None = ...,
) -> dict[str, list[States]]: ...


def read_states(
    model: GeneratorHubInterface,
    text: TextLike,
    *,
    site: str | Sequence[str] = "encoder",
    per: Per = "piece",
    pool: Pool | None = None,
    target: TextLike | None = None,
) -> list[States] | dict[str, list[States]]:
    """Read the exact states of every piece, which a store pools into words.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        site: Where to read. A list of names or patterns, such as ["encoder", "decoder.?.ffn"], is read in one pass.
        per: A row for each "piece", or for each "word".
        pool: With `per="word"`, which pieces stand for a word: "last" (the default), "first" or "mean".
        target: What a decoder site reads. By default it is the model's own translation.

    Returns:
        An item for each line. For a list of sites, a dict of such lists by site.
    """
    if per not in ("piece", "word"):
        raise InputError(f"states are read per piece or per word, not per {per}")
    if pool is not None and (per == "piece" or pool not in POOLS):
        raise InputError(f'pool is for per="word", and is one of {", ".join(POOLS)}')
    sites = _sites(model, site)
    with working(model):
        lines, found = _read(model, text, sites, target)
        states = {}
        for name, tapped in sites.items():
            blank = States(0, name, [], [], [], np.zeros((0, tapped.width), np.float32), per)
            states[name] = [replace(blank, line=line) for line in range(lines)]
        for own, sentence in found:
            states[own.site][own.line] = own if per == "piece" else _by_word(own, sentence, pool or "last")
    return states[site] if isinstance(site, str) else states


def sentence_vectors(
    model: GeneratorHubInterface, text: TextLike, *, site: str = "encoder", target: TextLike | None = None
) -> np.ndarray:
    """Give each sentence the mean state of its pieces, without end-of-sentence and tags.

    Args:
        model: What `load_model` returned.
        text: A file, or a list of sentences.
        site: Where to read.
        target: What a decoder site reads. By default it is the model's own translation.

    Returns:
        Lines × neurons. A blank line's row is NaN.
    """
    sites = _sites(model, site)
    with working(model):
        lines, found = _read(model, text, sites, target)
        vectors = np.full((lines, sites[site].width), np.nan, np.float32)
        for own, sentence in found:
            if sentence.pieces:
                vectors[own.line] = own.values[[word is not None for word in own.word_of]].mean(axis=0)
    return vectors


def _sites(model: GeneratorHubInterface, wanted: str | Sequence[str]) -> dict[str, Site]:
    known = architecture_of(only_member(model.models)).sites()
    if not isinstance(wanted, str):
        return {name: known[name] for name in matching_sites(known, wanted)}
    if wanted == "all" or set(wanted) & set(",*?["):
        raise InputError(
            f"'{wanted}' stands for several sites: give read_states a list, as in site={wanted.split(',')}"
        )
    return {wanted: site_named(known, wanted)}


def _read(
    model: GeneratorHubInterface, text: TextLike, sites: Mapping[str, Site], target: TextLike | None
) -> tuple[int, Iterator[tuple[States, Sentence]]]:
    """The number of lines, and the states at each site of the lines that are not blank."""
    decodes = any(map(in_decoder, sites))
    if target is not None and not decodes:
        raise InputError(f"a target is read only at decoder sites, and {next(iter(sites))} is not one: leave it out")
    parallel = ParallelText(model, text, target)
    decoding = Decoding(model) if decodes else None

    def of_batch(batch: Batch) -> Iterator[tuple[States, Sentence]]:
        targets = parallel.targets(batch, decoding.search) if decoding else []
        with torch.no_grad(), recorded(sites) as states:
            if decoding:
                decoding.follow(batch, targets)
            else:
                run_encoder(model, batch)
        for site in sites:
            values = states[site].float().cpu().numpy()
            if decoding and in_decoder(site):
                yield from _of_decoder(decoding, site, batch, targets, values)
            else:
                yield from _of_encoder(model, site, batch, values)

    return len(parallel.source.lines), (each for batch in parallel.batches() for each in of_batch(batch))


def _of_encoder(
    model: GeneratorHubInterface, site: str, batch: Batch, values: np.ndarray
) -> Iterator[tuple[States, Sentence]]:
    tokens = batch.sample["net_input"]["src_tokens"]
    real = ~architecture_of(only_member(model.models)).source_padding(tokens).cpu().numpy()
    for row, (line, sentence) in enumerate(zip(batch.lines, batch.sentences, strict=True)):
        ids = [token for token in tokens[row].tolist() if token != model.src_dict.pad()]
        start = first_piece(ids, sentence, model.src_dict)
        pieces = [model.src_dict[token] for token in ids]
        yield _states(line, site, sentence, pieces, start, values[row, real[row]]), sentence


def _of_decoder(
    decoding: Decoding, site: str, batch: Batch, targets: Sequence[Sentence], values: np.ndarray
) -> Iterator[tuple[States, Sentence]]:
    start = [decoding.model.tgt_dict[token] for token in decoding.start(batch)]
    for row, (line, target) in enumerate(zip(batch.lines, targets, strict=True)):
        pieces = [*start, *target.pieces]
        yield _states(line, site, target, pieces, len(start), values[row, : len(pieces)]), target


def _states(line: int, site: str, sentence: Sentence, pieces: list[str], start: int, values: np.ndarray) -> States:
    word_of: list[int | None] = [None] * len(pieces)
    for word, span in enumerate(sentence.spans):
        word_of[start + span.start : start + span.stop] = [word] * len(span)
    return States(line, site, sentence.line.split(), pieces, word_of, values)


def _by_word(states: States, sentence: Sentence, pool: Pool) -> States:
    own = states.values[[word is not None for word in states.word_of]]
    rows = [own[span.start : span.stop].mean(axis=0) for span in sentence.pooled(pool)]
    return replace(states, values=np.array(rows).reshape(len(rows), states.values.shape[1]), per="word", pool=pool)
