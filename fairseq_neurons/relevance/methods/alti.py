"""ALTI+ (Ferrando et al. 2022): how much of each token the attention blocks have mixed into the decoder's states."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np
import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.interventions.editor import edits_again
from fairseq_neurons.model.architectures.graph import Change, linear_part
from fairseq_neurons.model.architectures.transformer_blocks import Block, Blocks, has_blocks
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.methods.base import Amounts, Attribution, Method
from fairseq_neurons.relevance.methods.differentiability import check_differentiable
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import RelevanceSettings
from fairseq_neurons.runtime.errors import InputError

_NUMBERS_AT_ONCE = 1 << 21


class Alti(Method):
    """It explains the state that chose a word, and not the choice: every piece has 1 to share out."""

    title = "ALTI+"

    def __init__(self, decoding: Decoding, settings: RelevanceSettings) -> None:
        super().__init__(decoding, settings)
        self.blocks = Blocks(self.member)

    @staticmethod
    def check(member: BaseFairseqModel) -> None:
        if not has_blocks(member):
            raise InputError("ALTI+ is defined for Transformers only")

    def try_on(self, pair: ExplainedPair) -> None:
        """An edit elsewhere than at the heads acts on one position at a time, and so mixes nothing."""
        check_differentiable(self.decoding, pair, concerns=lambda site: site.endswith("heads"))

    def watching(self, pairs: Sequence[ExplainedPair]) -> AbstractContextManager[None]:
        for pair in pairs:
            self.try_on(pair)
        return self.blocks.watching()

    @torch.no_grad()
    def attribute(self, batch: Sequence[ForcedPair]) -> list[Attribution]:
        edits = edits_again(self.member)
        mixings = {role: list[Tensor]() for role in ("encoder", "decoder", "cross")}
        for block in self.blocks:
            mixings[block.role].append(_mixing(block, edits.get(block.site, ())))
        source, target = (side.cpu().double().numpy() for side in _roll_out(**mixings))
        return [_of_one(*row) for row in zip(batch, source, target, strict=True)]


def _of_one(forced: ForcedPair, source: np.ndarray, target: np.ndarray) -> Attribution:
    pair = forced.pair
    pieces = len(pair.target.pieces)
    choosing = slice(forced.target_start - 1, forced.target_start - 1 + pieces)
    starts = (forced.source_start, forced.target_start)
    by_piece = Amounts.of_positions(pair, starts, source[choosing], target[choosing], np.ones(pieces))
    share = source[choosing.start : choosing.stop + 1].sum(axis=1).mean()  # of the pieces and the end
    return Attribution(by_piece.merged(pair.target.membership), source_share=float(share))


def _roll_out(encoder: list[Tensor], decoder: list[Tensor], cross: list[Tensor]) -> tuple[Tensor, Tensor]:
    """What the last states are made of: sentences × their positions × source positions, and × target positions."""
    encoded = encoder[0]
    for mixing in encoder[1:]:
        encoded = mixing @ encoded
    source = torch.zeros_like(cross[0][..., :-1])
    target = torch.eye(source.size(1)).to(source)
    for among_targets, across in zip(decoder, cross, strict=True):
        kept = across[..., -1:] * among_targets
        source = kept @ source + across[..., :-1] @ encoded
        target = kept @ target
    return source, target


def _mixing(block: Block, edits: Sequence[Change]) -> Tensor:
    """Sentences × queries × keys, with rows that add up to 1. Across, a last column stands for the residual.

    A key counts for as much as its vector brings the block's result nearer, in Manhattan distance, than nothing does.
    """
    scaled, offset = _norm_as_affine(block)
    result = (scaled(block.total[:, :, None]) + offset).contiguous()
    size = result.abs().sum(dim=3)

    def nearness(vectors: Tensor) -> Tensor:
        """It overwrites `vectors`: allocating another tensor of that size would take longer than the arithmetic."""
        return (size - scaled(vectors).sub_(result).abs_().sum(dim=3)).clamp(min=0)

    columns = []
    for first, vectors in _added_by_keys(block, edits):
        if block.role != "cross":  # the residual belongs to a query's own position
            own = vectors.diagonal(-first, dim1=1, dim2=2)
            own += block.residual[:, first : first + vectors.size(2)].mT
        columns.append(nearness(vectors))
    if block.role == "cross":
        columns.append(nearness(block.residual[:, :, None].clone()))
    mixing = torch.cat(columns, dim=2)

    itself = mixing[..., -1] if block.role == "cross" else mixing.diagonal(dim1=1, dim2=2)
    itself += mixing.sum(dim=2) == 0  # where no vector comes nearer, nothing is mixed in
    return mixing / mixing.sum(dim=2, keepdim=True)


def _norm_as_affine(block: Block) -> tuple[Callable[[Tensor], Tensor], Tensor | float]:
    """The linear part of the norm that follows the block, and its bias."""
    if block.norm is None:
        return lambda vectors: vectors, 0
    # With Bessel's correction, which the norm itself lacks: so do the method's authors, and the figures are theirs.
    gain = block.norm.weight.float() / block.total.std(dim=2)[:, :, None, None]
    return lambda vectors: (vectors - vectors.mean(dim=3, keepdim=True)) * gain, block.norm.bias.float()


def _added_by_keys(block: Block, edits: Sequence[Change]) -> Iterator[tuple[int, Tensor]]:
    """A few keys at a time: the first one's position, and sentences × queries × those keys × neurons."""
    weight = block.projection.weight.float()
    heads = (block.weights @ block.values).transpose(1, 2).flatten(2)
    edited, through_edits = _edited(heads, edits, block.projection.weight.dtype)
    _check_total(block, edited @ weight.T)
    by_head = weight.T.unflatten(0, (block.values.size(1), -1))
    at_once = 1 if edits else max(_NUMBERS_AT_ONCE // block.total.numel(), 1)
    for first in range(0, block.values.size(2), at_once):
        weights = block.weights[..., first : first + at_once]
        values = block.values[:, :, first : first + at_once]
        if edits:
            yield first, (through_edits((weights * values).transpose(1, 2).flatten(2)) @ weight.T)[:, :, None]
        else:
            projected = torch.einsum("bhke,hen->bkhn", values, by_head)
            yield first, (weights.permute(0, 3, 2, 1) @ projected).transpose(1, 2)


def _edited(heads: Tensor, edits: Sequence[Change], dtype: torch.dtype) -> tuple[Tensor, Change]:
    """The heads' outputs after the edits, and the linear map that those count as. What else they add is a bias."""
    if not edits:
        return heads, lambda vectors: vectors
    with torch.enable_grad():
        edited = heads = heads.detach().requires_grad_()
        for edit in edits:
            edited = edit(edited.to(dtype)).float()
        return edited.detach(), linear_part(edited, heads)


def _check_total(block: Block, added: Tensor) -> None:
    bias = block.projection.bias
    total = block.residual + added + (0 if bias is None else bias.float())
    if not torch.dist(total, block.total) <= 0.02 * block.total.norm():
        raise InputError(
            f"at {block.site}, this model does not compute what fairseq's stock attention block does, "
            "so ALTI+ cannot follow it: use --method occlusion"
        )
