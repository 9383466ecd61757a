"""`attention_weights`: where each head of each layer looks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.heads.results import MAX_SAVED_WEIGHTS, Attention
from fairseq_neurons.heads.sites import sites_with_heads
from fairseq_neurons.heads.texts import with_each_reference
from fairseq_neurons.heads.weights import SentenceAttention, looks_across
from fairseq_neurons.model.architectures import Site, architecture_of, in_decoder
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.provenance import origin_of
from fairseq_neurons.model.running.attention import head_weights
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import writes
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.references import References
from fairseq_neurons.text.words import Sentence


@writes("attention.json", "attention.csv")
def attention_weights(
    model: GeneratorHubInterface,
    source: TextLike,
    target: References | None = None,
    output: AnyPath | None = None,
    *,
    sites: str | Iterable[str] = "all",
    overwrite: bool = False,
    **generation: Any,
) -> Attention:
    """Record where each attention head looks, piece by piece.

    Args:
        model: What `load_model` returned.
        source: A file, or a list of sentences.
        target: What the decoder follows; of several, the first. By default it is the model's own translation.
        output: A folder for the result's files.
        sites: Names or patterns of sites of heads, such as "*cross_heads".
        overwrite: Replace a different result, or a file of yours, of the same name.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    if target is not None and generation:
        raise InputError(f"{next(iter(generation))} is for the model's own translation: leave it or the target out")
    with working(model):
        chosen = sites_with_heads(architecture_of(only_member(model.models)).sites(), sites)
        text = ParallelText(model, source) if target is None else with_each_reference(model, source, target)[0]
        decoding = Decoding(model, **generation)
        sentences: list[SentenceAttention] = []
        for batch in text.batches():
            sentences += _attention_in(decoding, chosen, batch, text.targets(batch, decoding.search))
            if output is not None and sum(sentence.size for sentence in sentences) > MAX_SAVED_WEIGHTS:
                raise InputError(
                    f"a file holds up to {MAX_SAVED_WEIGHTS:,} attention weights: give fewer lines or sites"
                )
        result = Attention(
            origin=origin_of(model, text.source),
            settings={"sites": list(chosen), "target": text.target and text.target.fingerprint},
            sentences=sorted(sentences, key=lambda sentence: sentence.line),
        )
        if output is not None:
            result.save(output)
    return result


@torch.no_grad()
def _attention_in(
    decoding: Decoding, sites: dict[str, Site], batch: Batch, targets: Sequence[Sentence]
) -> Iterator[SentenceAttention]:
    model = decoding.model
    member = only_member(model.models)
    with head_weights(sites) as shown:
        decoding.follow(batch, targets)
    start = [model.tgt_dict[token] for token in decoding.start(batch)]
    tokens = batch.sample["net_input"]["src_tokens"]
    for row, first_piece in enumerate(source_starts(member, batch)):
        pieces = batch.sentences[row].readable
        symbols = [model.src_dict[token] for token in tokens[row].tolist()]
        symbols[first_piece : first_piece + len(pieces)] = pieces  # and not <unk>
        source_places = tokens[row].ne(model.src_dict.pad()).nonzero()[:, 0].tolist()
        target_tokens = [*start, *targets[row].readable]
        target_places = list(range(len(target_tokens)))
        weights = {}
        for name in sites:
            looking = target_places if in_decoder(name) else source_places
            looked_at = source_places if looks_across(name) else looking
            _check_square(name, shown[name])
            weights[name] = shown[name][row][:, looking][:, :, looked_at].float().cpu().numpy()
        yield SentenceAttention(batch.lines[row], [symbols[place] for place in source_places], target_tokens, weights)


def _check_square(site: str, weights: Tensor) -> None:
    if not looks_across(site) and weights.size(2) != weights.size(3):
        raise InputError(
            f"the heads of {site} look beyond their own side's tokens (--cross-self-attention): leave it out"
        )
