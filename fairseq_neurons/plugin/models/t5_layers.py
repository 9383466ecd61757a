"""T5's layers. Their parts have the names, and take the arguments, of those in fairseq's Transformer."""

import math
from typing import Any

import torch
from fairseq import utils
from fairseq.modules import FairseqDropout, MultiheadAttention
from torch import Tensor, nn


def t5_norm(cfg: Any) -> nn.RMSNorm:
    return nn.RMSNorm(cfg.encoder.embed_dim, eps=cfg.norm_epsilon)


class RelativePositions(nn.Embedding):
    """What each head adds to a score for the distance from query to key. The layers of a stack share one."""

    buckets: Tensor

    def __init__(self, cfg: Any, *, looks_ahead: bool) -> None:
        super().__init__(cfg.position_buckets, cfg.encoder.attention_heads)
        self.reach = cfg.position_reach
        offsets = torch.arange(-self.reach, self.reach + 1)
        if looks_ahead:
            half = cfg.position_buckets // 2
            buckets = _bucket(offsets.abs(), half, self.reach) + half * (offsets > 0)
        else:
            buckets = _bucket((-offsets).clamp(min=0), cfg.position_buckets, self.reach)
        self.register_buffer("buckets", buckets, persistent=False)

    def scores(self, queries: int, keys: int) -> Tensor:
        """Heads × queries × keys. The queries are the last positions."""
        places = torch.arange(keys, device=self.buckets.device)
        offsets = (places - places[keys - queries :, None]).clamp(-self.reach, self.reach)
        return self.weight.T[:, self.buckets[offsets + self.reach]]


def _bucket(distances: Tensor, count: int, reach: int) -> Tensor:
    """Half of the buckets hold one distance each. The others widen geometrically, up to `reach`."""
    exact = count // 2
    way = (distances.clamp(min=exact) / exact).log() / math.log(reach / exact)
    far = exact + (way * (count - exact)).long()
    return torch.where(distances < exact, distances, far.clamp(max=count - 1))


class T5Attention(MultiheadAttention):
    """The heads together need not be as wide as the states, and the scores are not scaled."""

    positions: RelativePositions | None

    def __init__(self, cfg: Any, *, cross: bool = False) -> None:
        width = cfg.encoder.embed_dim
        heads = cfg.encoder.attention_heads
        inner = heads * cfg.head_dim
        super().__init__(
            inner,
            heads,
            dropout=cfg.attention_dropout,
            bias=False,
            self_attention=not cross,
            encoder_decoder_attention=cross,
        )
        self.q_proj = nn.Linear(width, inner, bias=False)
        self.k_proj = nn.Linear(width, inner, bias=False)
        self.v_proj = nn.Linear(width, inner, bias=False)
        self.out_proj = nn.Linear(inner, width, bias=False)
        self.scaling = 1.0
        self.skip_embed_dim_check = True  # which also keeps fairseq from torch's fused path
        self.positions = None

    def apply_sparse_mask(self, attn_weights: Tensor, tgt_len: int, src_len: int, bsz: int) -> Tensor:
        """fairseq's hook on the scores, which are (sentences × heads) × queries × keys."""
        if self.positions is None:
            return attn_weights
        return (attn_weights.unflatten(0, (bsz, -1)) + self.positions.scores(tgt_len, src_len)).flatten(0, 1)


class _T5Layer(nn.Module):
    normalize_before = True
    runs_as_stock = True  # it calls its parts in fairseq's order, which the shortcuts of patching and search rely on

    def __init__(self, cfg: Any) -> None:
        super().__init__()
        width = cfg.encoder.embed_dim
        units = cfg.encoder.ffn_embed_dim
        self.dropout_module = FairseqDropout(cfg.dropout)
        self.self_attn_layer_norm = t5_norm(cfg)
        self.self_attn = T5Attention(cfg)
        self.final_layer_norm = t5_norm(cfg)
        self.gate = nn.Linear(width, units, bias=False) if cfg.gated_ffn else None
        self.fc1 = nn.Linear(width, units, bias=False)
        self.activation_fn = utils.get_activation_fn(str(cfg.activation_fn))
        self.activation_dropout_module = FairseqDropout(cfg.activation_dropout)
        self.fc2 = nn.Linear(units, width, bias=False)

    def _attend_to_itself(self, states: Tensor, **options: Any) -> Tensor:
        normed = self.self_attn_layer_norm(states)
        added, _ = self.self_attn(query=normed, key=normed, value=normed, need_weights=False, **options)
        return states + self.dropout_module(added)

    def _feed_forward(self, states: Tensor) -> Tensor:
        normed = self.final_layer_norm(states)
        units = self.fc1(normed)
        units = self.activation_fn(units) if self.gate is None else self.activation_fn(self.gate(normed)) * units
        return states + self.dropout_module(self.fc2(self.activation_dropout_module(units)))


class T5EncoderLayer(_T5Layer):
    load_to_BT = False  # fairseq 0.12.2 asks, for a fused path

    def forward(self, x: Tensor, encoder_padding_mask: Tensor | None) -> Tensor:
        return self._feed_forward(self._attend_to_itself(x, key_padding_mask=encoder_padding_mask))

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """fairseq's encoder calls this on every layer, to rename the weights of its own early versions."""


class T5DecoderLayer(_T5Layer):
    def __init__(self, cfg: Any) -> None:
        super().__init__(cfg)
        self.encoder_attn_layer_norm = t5_norm(cfg)
        self.encoder_attn = T5Attention(cfg, cross=True)

    def forward(
        self,
        x: Tensor,
        encoder_out: Tensor,
        encoder_padding_mask: Tensor | None,
        incremental_state: Any = None,
        self_attn_mask: Tensor | None = None,
        self_attn_padding_mask: Tensor | None = None,
        need_attn: bool = False,
        need_head_weights: bool = False,
    ) -> tuple[Tensor, Tensor | None, None]:
        states = self._attend_to_itself(
            x, key_padding_mask=self_attn_padding_mask, incremental_state=incremental_state, attn_mask=self_attn_mask
        )
        added, weights = self.encoder_attn(
            query=self.encoder_attn_layer_norm(states),
            key=encoder_out,
            value=encoder_out,
            key_padding_mask=encoder_padding_mask,
            incremental_state=incremental_state,
            static_kv=True,
            need_weights=need_attn,
            need_head_weights=need_head_weights,
        )
        return self._feed_forward(states + self.dropout_module(added)), weights, None
