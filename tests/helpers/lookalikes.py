"""Tiny random checkpoints with the task, flags and dictionaries of the models that people download.

The text is English and Spanish whatever the language codes say. Like the published ones, the checkpoints name the
folders of a machine that is gone.
"""

import functools
import json
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import sentencepiece
import torch
from fairseq import options, tasks
from fairseq.data import Dictionary, indexed_dataset
from fairseq.data.encoders.gpt2_bpe_utils import bytes_to_unicode, get_encoder
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from omegaconf import OmegaConf
from sacremoses import MosesTokenizer
from subword_nmt import apply_bpe
from support import write_lines
from zoo import learn_sentencepiece, learn_subword_nmt

from fairseq_neurons import BUNDLE
from fairseq_neurons.compat.transformer import without_fused_copies
from fairseq_neurons.model.loading import load_from_arguments

SOURCES = ["Tom bought a red car", "Run", "My sister lives in the old house", "We ate there"]
TARGETS = ["Tom compró un coche rojo", "Corre", "Mi hermana vive en la casa vieja", "Comimos allí"]


def small(*sides):
    sizes = "--{0}-layers 2 --{0}-embed-dim 16 --{0}-ffn-embed-dim 24 --{0}-attention-heads 2"
    return " ".join(sizes.format(side) for side in sides)


SMALL = small("encoder", "decoder")
PRE_NORM = f"{SMALL} --encoder-normalize-before --decoder-normalize-before"
MBART = f"--arch mbart_large --layernorm-embedding {PRE_NORM}"
TAGGED = "--encoder-langtok src --decoder-langtok"
CC25 = "--langs de_DE,en_XX,es_XX,zh_CN"
CONVOLUTIONS = f"--arch lightconv {SMALL} --encoder-kernel-size-list [3,7] --decoder-kernel-size-list [3,7]"
NAT = f"{SMALL} --share-all-embeddings --criterion nat_loss --noise random_mask"
# The last joins a space to the first byte of a character, as many of GPT-2's do.
GPT2_MERGES = ["Ġ t", "h e", "Ġt he", "i n", "Ġ a", "e r", "o u", "Ġ h", "Ġ c", "a r", "r e", "Ġ â"]
GONE = "/checkpoint/someone"


@dataclass(frozen=True)
class Recipe:
    pieces: str  # subword_nmt, sentencepiece or gpt2
    model: str  # flags for training
    task: str = "translation"
    languages: tuple = ("en", "de")  # source, target, and others that have a dictionary
    task_flags: str = ""  # which stock commands need again, and ours read from the checkpoint
    everywhere: str = ""  # flags that every command needs
    saved: dict = field(default_factory=dict)  # settings that differ in the checkpoint
    unused_rows: int = 0  # at the end of the embeddings
    old_file: bool = False  # as fairseq and torch wrote them before 2021


RECIPES = {
    "WMT16": Recipe(
        "subword_nmt", f"--arch transformer_vaswani_wmt_en_de_big --share-all-embeddings {SMALL}", old_file=True
    ),
    "WMT19": Recipe("subword_nmt", f"--arch transformer_wmt_en_de_big {SMALL}", old_file=True),
    "ConvS2S": Recipe(
        "subword_nmt",
        "--arch fconv --encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16 "
        "--encoder-layers [(16,3)]*2+[(20,1)] --decoder-layers [(16,3)]*2",
    ),
    "Aligning Transformer": Recipe(
        "subword_nmt",
        f"--arch transformer_align {SMALL} --alignment-layer 0 --full-context-alignment",
        everywhere="--moses-no-escape --moses-no-dash-splits",
    ),
    "LightConv": Recipe(
        "subword_nmt", f"{CONVOLUTIONS} --encoder-conv-type lightweight --decoder-conv-type lightweight"
    ),
    "DynamicConv": Recipe("subword_nmt", f"{CONVOLUTIONS} --encoder-normalize-before --decoder-normalize-before"),
    "CMLM": Recipe(
        "subword_nmt",
        f"--arch cmlm_transformer {NAT} --apply-bert-init",
        "translation_lev",
        everywhere="--iter-decode-max-iter 2",
    ),
    "Multilingual Transformer": Recipe(
        "sentencepiece",
        f"--arch multilingual_transformer {SMALL} --share-decoders",
        "multilingual_translation",
        ("en", "de", "fr"),
        "--lang-pairs fr-de,en-de",
    ),
    "Multilingual Transformer, shared encoder": Recipe(
        "sentencepiece",
        f"--arch multilingual_transformer {SMALL} --share-encoders --share-decoders",
        "multilingual_translation",
        ("en", "de", "fr"),
        "--lang-pairs en-fr,en-de --encoder-langtok tgt --decoder-langtok",
    ),
    "mBART25, fine-tuned": Recipe("sentencepiece", MBART, "translation_from_pretrained_bart", ("en_XX", "es_XX"), CC25),
    "mBART25, pretrained": Recipe(
        "sentencepiece",
        MBART,
        "translation_from_pretrained_bart",
        ("en_XX", "es_XX"),
        CC25,
        saved={"task": "multilingual_denoising", "add_lang_token": True, "source_lang": None, "target_lang": None},
        old_file=True,
    ),
    "mBART50": Recipe(
        "sentencepiece",
        MBART,
        "translation_multi_simple_epoch",
        ("en_XX", "es_XX", "zh_CN"),
        f"{TAGGED} --lang-dict DATA/ML50_langs.txt --lang-pairs en_XX-es_XX,en_XX-zh_CN",
        saved={"lang_dict": f"{GONE}/ML50_langs.txt"},
        unused_rows=1,  # <mask>
    ),
    "M2M-100": Recipe(
        "sentencepiece",
        f"--arch transformer_wmt_en_de_big --share-all-embeddings --encoder-layerdrop 0.05 {PRE_NORM}",
        "translation_multi_simple_epoch",
        ("en", "es", "zh"),
        f"{TAGGED} --fixed-dictionary DATA/model_dict.128k.txt --lang-pairs en-es,en-zh",
        saved={"fixed_dictionary": None},  # its instructions pass the flag
    ),
    "NLLB-200": Recipe(
        "sentencepiece",
        f"--arch transformer --share-all-embeddings {PRE_NORM}",
        "translation_multi_simple_epoch",
        ("eng_Latn", "spa_Latn", "zho_Hans"),
        f"{TAGGED} --langs eng_Latn,spa_Latn,zho_Hans --lang-pairs eng_Latn-spa_Latn,eng_Latn-zho_Hans",
        saved={"add_data_source_prefix_tags": True},
        unused_rows=3,  # the tags of its data sources
    ),
    "BART, fine-tuned": Recipe("gpt2", f"--arch bart_large {SMALL}", languages=("source", "target")),
    "BART, pretrained": Recipe("gpt2", f"--arch bart_large {SMALL}", "denoising", (), "--sample-break-mode eos"),
}
GPT2_PIECES = Recipe("gpt2", f"--arch transformer {SMALL}")  # unlike BART, it reads typed text without <s>
LANGUAGE_MODEL = Recipe("subword_nmt", f"--arch transformer_lm {small('decoder')}", "language_modeling", ())


@dataclass(frozen=True)
class Lookalike:
    folder: Path
    recipe: Recipe
    preprocessing: list

    @property
    def flags(self):
        """For our commands."""
        search = ["--max-len-b", "8", "--min-len", "4", *self.recipe.everywhere.split()]
        path = str(self.folder / "model.pt")
        return [str(self.folder), "--path", path, *self.direction, *self.preprocessing, *search, "--cpu"]

    @property
    def direction(self):
        return ["-s", self.recipe.languages[0], "-t", self.recipe.languages[1]] if self.recipe.languages else []

    @property
    def task_flags(self):
        return self.recipe.task_flags.replace("DATA", str(self.folder)).split()

    def load(self, *flags):
        return load_from_arguments([*self.flags, *map(str, flags)])


class Lookalikes:
    def __init__(self, folder):
        self._folder = folder
        samples = [(BUNDLE / f"sample.{language}").read_text("utf-8").splitlines()[:150] for language in ("en", "es")]
        self._lines = [*SOURCES, *TARGETS, *samples[0], *samples[1]]

    @functools.cache  # noqa: B019
    def _codes(self, pieces):
        """The flags of a way to split text, and a function that does it."""
        path = self._folder / pieces
        if pieces == "sentencepiece":
            model = sentencepiece.SentencePieceProcessor(str(learn_sentencepiece(self._lines, path, 300)))
            return ["--bpe", pieces, "--sentencepiece-model", str(path)], functools.partial(model.encode, out_type=str)
        if pieces == "subword_nmt":
            tokenise = functools.partial(MosesTokenizer().tokenize, aggressive_dash_splits=True, return_str=True)
            with learn_subword_nmt(map(tokenise, self._lines), path, 150).open(encoding="utf-8") as file:
                codes = apply_bpe.BPE(file)
            flags = ["--tokenizer", "moses", "--bpe", pieces, "--bpe-codes", str(path)]
            return flags, lambda line: codes.process_line(tokenise(line)).split()
        numbers, merges = write_gpt2_codes(self._folder)
        encoder = get_encoder(numbers, merges)
        flags = ["--bpe", pieces, "--gpt2-encoder-json", str(numbers), "--gpt2-vocab-bpe", str(merges)]
        return flags, lambda line: list(map(str, encoder.encode(line)))

    @functools.cache  # noqa: B019
    def __getitem__(self, name):
        return self.build(name, RECIPES[name])

    def build(self, name, recipe):
        preprocessing, split = self._codes(recipe.pieces)
        made = Lookalike(self._folder / "-".join(name.replace(",", "").split()), recipe, preprocessing)
        made.folder.mkdir()
        counts = Counter(piece for line in self._lines for piece in split(line))
        if recipe.pieces == "gpt2":
            counts.update(map(str, range(256 + len(GPT2_MERGES))))
        _write_dictionaries(made, [f"{piece} {count}" for piece, count in counts.most_common()])
        for language, lines in zip(recipe.languages, (SOURCES, TARGETS), strict=False):
            _binarise(made, language, [" ".join(split(line)) for line in lines])
        _write_checkpoint(made)
        return made


def write_gpt2_codes(folder):
    pieces = [*bytes_to_unicode().values(), *(merge.replace(" ", "") for merge in GPT2_MERGES)]
    (folder / "encoder.json").write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    return folder / "encoder.json", write_lines(folder / "vocab.bpe", ["#version: 0.2", *GPT2_MERGES])


def _write_dictionaries(made, entries):
    languages = made.recipe.languages
    for language in languages:
        write_lines(made.folder / f"dict.{language}.txt", entries)
    if not languages:
        write_lines(made.folder / "dict.txt", entries)
    write_lines(made.folder / "ML50_langs.txt", languages)
    if "--fixed-dictionary" in made.task_flags:  # it is padded, after its tags
        tags = [f"__{language}__ 1" for language in languages]
        write_lines(made.folder / "model_dict.128k.txt", [*entries, *tags, "madeupwordforbt 1", "madeupword0000 0"])


def _binarise(made, language, lines):
    dictionary = Dictionary.load(str(made.folder / f"dict.{language}.txt"))
    stem = made.folder / f"test.{'-'.join(made.recipe.languages[:2])}.{language}"
    data = indexed_dataset.make_builder(f"{stem}.bin", "mmap", len(dictionary))
    for line in lines:
        data.add_item(dictionary.encode_line(line, add_if_not_exist=False))
    data.finalize(f"{stem}.idx")


def _write_checkpoint(made):
    recipe = made.recipe
    direction = [] if "--lang-pairs" in recipe.task_flags else made.direction
    flags = [str(made.folder), "--task", recipe.task, *direction, *made.task_flags, *recipe.model.split()]
    parser = options.get_training_parser()
    parser._optionals.conflict_handler = "resolve"  # the denoising task repeats two of the Transformer's flags
    args = options.parse_args_and_arch(parser, flags)
    settings = convert_namespace_to_omegaconf(args)
    with torch.random.fork_rng([]), without_fused_copies():
        torch.manual_seed(1)
        weights = tasks.setup_task(settings.task).build_model(settings.model).state_dict()
    for name, weight in weights.items():
        if weight.dim() == 2 and recipe.model.startswith(("--arch bart", "--arch mbart", "--arch cmlm")):
            weights[name] = weight = weight * 12  # from BERT's small ones, nothing would depend on the source
        if name.endswith(("embed_tokens.weight", "output_projection.weight")):
            weights[name] = torch.cat([weight, torch.zeros(recipe.unused_rows, weight.size(1))])
    history = [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 1}]
    state = {"model": weights, "optimizer_history": history, "extra_state": {}}
    changes = {"data": f"{GONE}/data-bin", **recipe.saved}
    if recipe.old_file:
        state["args"] = Namespace(**vars(args) | changes)
    else:
        state["cfg"] = OmegaConf.to_container(settings, resolve=True, enum_to_str=True)
        for group in (state["cfg"]["task"], state["cfg"]["model"]):
            if isinstance(group, Namespace):
                vars(group).update(changes)
    torch.save(state, made.folder / "model.pt", _use_new_zipfile_serialization=not recipe.old_file)
