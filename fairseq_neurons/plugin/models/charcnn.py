"""Word vectors built from spelling (Kim et al. 2016), with no weight that belongs to any one word."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from torch import Tensor, nn

# Marks take the code points just past the end of Unicode, so that no text can spell them.
_PAD, _BEGIN, _END, _FIRST_SPECIAL = range(0x110000, 0x110004)
_WORDS_AT_ONCE = 2048
_FILLING = threading.Lock()  # not the embedder's own, which must stay fit to copy
GATE_BIAS = -2.0  # a highway layer starts out mostly passing its input on


class CharacterEmbedding(nn.Embedding):
    """A vector for every Unicode character: the sum of one row for each of the three bytes of its code point.

    So the alphabet is the same for every dictionary, and a Cyrillic or Chinese character is still one position.
    """

    def __init__(self, dim: int) -> None:
        super().__init__(256 + 256 + (_PAD >> 16) + 1, dim)
        nn.init.normal_(self.weight[:256], std=0.3)
        nn.init.normal_(self.weight[256:], std=0.03)  # most characters of a language share their upper bytes

    def forward(self, codes: Tensor) -> Tensor:
        rows = torch.stack([codes & 255, 256 + (codes >> 8 & 255), 512 + (codes >> 16)])
        return super().forward(rows).sum(0) * codes.ne(_PAD).unsqueeze(-1)


class Highway(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.transform = nn.Linear(dim, dim)
        self.gate = nn.Linear(dim, dim)
        nn.init.xavier_uniform_(self.transform.weight)
        nn.init.xavier_uniform_(self.gate.weight)
        nn.init.constant_(self.gate.bias, GATE_BIAS)

    def forward(self, x: Tensor) -> Tensor:
        gate = torch.sigmoid(self.gate(x))
        return gate * F.relu(self.transform(x)) + (1 - gate) * x


class CharCNNEmbedder(nn.Module):
    """Stands in for `nn.Embedding`: token ids in, vectors out.

    Spellings are read from the live dictionary, which may grow after the model is built. In training the network
    runs once per distinct word of a batch; at inference, once per distinct word ever seen.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        *,
        char_dim: int,
        kernel_widths: Sequence[int],
        filters: Sequence[int],
        highway_layers: int,
        max_word_length: int,
        layer_norm: bool,
    ) -> None:
        super().__init__()
        self.dictionary = dictionary
        self.padding_idx = dictionary.pad()
        self.embedding_dim = sum(filters)
        self.max_word_length = max_word_length
        self.characters = CharacterEmbedding(char_dim)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(char_dim, count, width) for width, count in zip(kernel_widths, filters, strict=True)
        )
        self.highways = nn.Sequential(*(Highway(self.embedding_dim) for _ in range(highway_layers)))
        self.norm = nn.LayerNorm(self.embedding_dim) if layer_norm else nn.Identity()
        # Small enough that neither the tanh here nor the LSTM's gates start out saturated.
        for module in self.modules():
            if isinstance(module, nn.Conv1d):
                nn.init.kaiming_uniform_(module.weight, nonlinearity="relu")
            elif isinstance(module, nn.LayerNorm):
                nn.init.constant_(module.weight, 0.4)
        self._cache: tuple[Tensor, Tensor] | None = None  # a vector per token id, and which of them are filled in

    def forward(self, tokens: Tensor) -> Tensor:
        if self.training or (torch.is_grad_enabled() and self.characters.weight.requires_grad):
            self._cache = None  # the weights are about to change
            distinct, places = tokens.unique(return_inverse=True)
            return F.embedding(places, self._embed(distinct))
        return F.embedding(tokens, self._table_with(tokens))

    def _spell(self, token: int) -> list[int]:
        if token < self.dictionary.nspecial:
            return [_BEGIN, _FIRST_SPECIAL + token, _END]
        return [_BEGIN, *map(ord, self.dictionary[token][: self.max_word_length - 2]), _END]

    def _embed(self, tokens: Tensor) -> Tensor:
        spellings = [self._spell(token) for token in tokens.tolist()]
        longest = max(map(len, spellings))
        codes = torch.tensor([word + [_PAD] * (longest - len(word)) for word in spellings], device=tokens.device)
        characters = self.characters(codes).transpose(1, 2)
        # One window starts at each character of the word and none after it, so the longest word of the batch
        # has no effect on the others.
        past_the_end = codes.eq(_PAD).unsqueeze(1)
        features = [
            convolution(F.pad(characters, (0, convolution.weight.size(2) - 1)))  # type: ignore[operator]
            .masked_fill(past_the_end, float("-inf"))
            .max(dim=2)
            .values
            for convolution in self.convolutions
        ]
        return self.norm(self.highways(torch.tanh(torch.cat(features, dim=1))))

    def _table_with(self, tokens: Tensor) -> Tensor:
        # Outside inference mode, or a later call under plain no_grad could not write to the table.
        with _FILLING, torch.inference_mode(False), torch.no_grad():
            table, filled = self._cache = self._grown_cache()
            missing = tokens[~filled[tokens]]
            if len(missing):
                for part in missing.unique().split(_WORDS_AT_ONCE):
                    table[part] = self._embed(part).to(table)
                    filled[part] = True
        return table

    def _grown_cache(self) -> tuple[Tensor, Tensor]:
        weight = self.characters.weight
        table, filled = self._cache or (weight.new_zeros(0, self.embedding_dim), weight.new_zeros(0, dtype=torch.bool))
        if len(table) >= len(self.dictionary):
            return table, filled
        extra = len(self.dictionary) * 5 // 4 - len(table)
        return F.pad(table, (0, 0, 0, extra)), F.pad(filled, (0, extra))

    def _apply(self, *args: Any, **kwargs: Any) -> Any:
        self._cache = None  # another device or precision
        return super()._apply(*args, **kwargs)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._cache = None
        super()._load_from_state_dict(*args, **kwargs)
