"""The model of Bau et al. (2019): fairseq's LSTM encoder-decoder, reading both its inputs through a character CNN."""

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.lstm import DEFAULT_MAX_SOURCE_POSITIONS as MAX_POSITIONS
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder, LSTMModel
from fairseq.tasks import FairseqTask
from torch import nn

from fairseq_neurons.plugin.models.charcnn import GATE_BIAS, CharacterEmbedding, CharCNNEmbedder, Highway
from fairseq_neurons.plugin.models.open_dictionary import open_source_vocabulary
from fairseq_neurons.runtime.errors import InputError


@register_model("lstm_charcnn")
class CharCNNLSTMModel(LSTMModel):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--char-embed-dim", type=int, metavar="N", help="width of a character's vector")
        add("--char-kernel-widths", metavar="N,...", help="widths of the convolutions, in characters")
        add("--char-filters", metavar="N,...", help="filters for each kernel width, or one number for all")
        add("--char-highway-layers", type=int, metavar="N", help="highway layers after the convolutions")
        add("--char-max-word-length", type=int, metavar="N", help="cut words here, begin and end marks included")
        add("--char-no-layer-norm", action="store_true", help="no layer norm on the word vectors, as in the paper")
        add("--uniform-init", type=float, metavar="R", help="draw every weight from ±R; the paper has 0.1")
        add("--encoder-hidden-size", type=int, metavar="N", help="encoder width, per direction")
        add("--encoder-layers", type=int, metavar="N", help="encoder layers")
        add("--encoder-bidirectional", action="store_true", help="make all encoder layers bidirectional")
        add("--decoder-hidden-size", type=int, metavar="N", help="decoder width (default: the encoder's)")
        add("--decoder-layers", type=int, metavar="N", help="decoder layers (must equal the encoder's)")
        add("--decoder-out-embed-dim", type=int, metavar="N", help="width of the layer under the softmax")
        add("--dropout", type=float, metavar="D", help="dropout probability")
        for side in ("encoder", "decoder"):
            add(f"--{side}-dropout-in", type=float, metavar="D", help=f"dropout on the {side}'s word vectors")
            add(f"--{side}-dropout-out", type=float, metavar="D", help=f"dropout on the {side}'s states")

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "CharCNNLSTMModel":
        paper_sizes(args)
        if args.encoder_layers != args.decoder_layers:
            raise InputError(
                "the decoder starts from the encoder's states: make --decoder-layers equal --encoder-layers"
            )
        open_source_vocabulary(task)
        source = _embedder(args, task.source_dictionary)
        target = _embedder(args, task.target_dictionary)
        encoder = LSTMEncoder(
            task.source_dictionary,
            embed_dim=source.embedding_dim,
            hidden_size=args.encoder_hidden_size,
            num_layers=args.encoder_layers,
            dropout_in=args.encoder_dropout_in,
            dropout_out=args.encoder_dropout_out,
            bidirectional=args.encoder_bidirectional,
            pretrained_embed=source,
            max_source_positions=getattr(args, "max_source_positions", MAX_POSITIONS),
        )
        decoder = LSTMDecoder(
            task.target_dictionary,
            embed_dim=target.embedding_dim,
            hidden_size=args.decoder_hidden_size,
            out_embed_dim=args.decoder_out_embed_dim,
            num_layers=args.decoder_layers,
            dropout_in=args.decoder_dropout_in,
            dropout_out=args.decoder_dropout_out,
            encoder_output_units=encoder.output_units,
            pretrained_embed=target,
            max_target_positions=getattr(args, "max_target_positions", MAX_POSITIONS),
        )
        model = cls(encoder, decoder)
        if args.uniform_init is None:
            _initialise(model, task.target_dictionary)
        else:
            _initialise_uniformly(model, args.uniform_init)
        return model


@torch.no_grad()
def _initialise(model: CharCNNLSTMModel, target: Dictionary) -> None:
    """Xavier weights, and an output layer that starts out knowing how common each word is.

    Otherwise the first updates drive the encoder's states to a constant to supply those frequencies, attention
    sticks to the first word, and learning is several times slower.
    """
    for name, parameter in model.named_parameters():
        if parameter.dim() > 1 and ".embed_tokens." not in name:
            nn.init.xavier_uniform_(parameter)
    output = model.decoder.fc_out
    output.weight.normal_(std=output.in_features**-0.5)
    counts = torch.tensor(target.count, dtype=torch.float).clamp(min=0) + 1
    counts[[target.eos(), target.unk()]] = counts.max()  # dictionaries do not count these two
    output.bias.copy_((counts / counts.sum()).log())


@torch.no_grad()
def _initialise_uniformly(model: CharCNNLSTMModel, reach: float) -> None:
    """The paper's initialisation, from which plain SGD learns. Layer norms start as the identity."""
    if not reach > 0:
        raise InputError(f"--uniform-init {reach}: give a positive number, such as 0.1")
    for parameter in model.parameters():
        parameter.uniform_(-reach, reach)
    for module in model.modules():
        if isinstance(module, nn.LayerNorm):
            module.reset_parameters()
        elif isinstance(module, Highway):
            module.gate.bias.add_(GATE_BIAS)
        elif isinstance(module, CharacterEmbedding):
            module.weight[256:] = 0  # a character's vector is a sum of three rows, and the sum is to be uniform


def _positive_numbers(value: object, flag: str) -> list[int]:
    items = [item.strip() for item in str(value).strip("[]()").split(",")]
    if not all(item.isdecimal() and int(item) > 0 for item in items):
        raise InputError(f"{flag} {value}: give positive whole numbers with commas between them, such as 3,5")
    return [int(item) for item in items]


def _embedder(args: Namespace, dictionary: Dictionary) -> CharCNNEmbedder:
    widths = _positive_numbers(args.char_kernel_widths, "--char-kernel-widths")
    filters = _positive_numbers(args.char_filters, "--char-filters")
    if len(filters) not in (1, len(widths)):
        raise InputError(
            f"--char-filters has {len(filters)} numbers and --char-kernel-widths has {len(widths)}: "
            "give one number of filters for each width, or one for all"
        )
    if args.char_max_word_length < 3:
        raise InputError("--char-max-word-length counts the begin and end marks: give at least 3")
    return CharCNNEmbedder(
        dictionary,
        char_dim=args.char_embed_dim,
        kernel_widths=widths,
        filters=filters * (len(widths) // len(filters)),
        highway_layers=args.char_highway_layers,
        max_word_length=args.char_max_word_length,
        layer_norm=not args.char_no_layer_norm,
    )


def _default(args: Namespace, **defaults: Any) -> None:
    for name, value in defaults.items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)


@register_model_architecture("lstm_charcnn", "lstm_charcnn")
def paper_sizes(args: Namespace) -> None:
    _default(args, char_embed_dim=25, char_kernel_widths="6", char_filters="1000", char_highway_layers=2)
    _default(args, char_max_word_length=35, char_no_layer_norm=False, uniform_init=None)
    _default(args, encoder_hidden_size=500, encoder_layers=2, encoder_bidirectional=False, dropout=0.3)
    _default(args, decoder_hidden_size=args.encoder_hidden_size, decoder_layers=args.encoder_layers)
    _default(args, decoder_out_embed_dim=args.decoder_hidden_size)
    _default(args, encoder_dropout_in=args.dropout, encoder_dropout_out=args.dropout)
    _default(args, decoder_dropout_in=args.dropout, decoder_dropout_out=args.dropout)


@register_model_architecture("lstm_charcnn", "lstm_charcnn_small")
def small_sizes(args: Namespace) -> None:
    _default(args, char_kernel_widths="5", char_filters="256", char_highway_layers=1)
    _default(args, encoder_hidden_size=192, decoder_out_embed_dim=128, dropout=0.15)
    paper_sizes(args)
