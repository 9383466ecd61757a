"""Tiny models of every kind that users bring, made by stock commands alone."""

import functools
import io

import sentencepiece
import torch
from subword_nmt import apply_bpe, learn_bpe
from support import TRAINING, made_once, run, toy_pairs, write_lines

from fairseq_neurons import load_model

_TRANSFORMER = "--arch transformer " + " ".join(
    f"--{side}-layers 2 --{side}-embed-dim 16 --{side}-ffn-embed-dim 24 --{side}-attention-heads 2"
    for side in ("encoder", "decoder")
)
_MULTILINGUAL = f"{_TRANSFORMER} --task translation_multi_simple_epoch --lang-pairs en-es,en-fr --decoder-langtok"
KINDS = {
    "lstm": "--arch lstm --encoder-embed-dim 10 --encoder-hidden-size 8 --encoder-layers 2 --encoder-bidirectional "
    "--decoder-embed-dim 10 --decoder-hidden-size 20 --decoder-layers 2 --decoder-out-embed-dim 12",
    "post-norm": f"{_TRANSFORMER} --share-all-embeddings",
    "pre-norm": f"{_TRANSFORMER} --encoder-normalize-before --decoder-normalize-before --layernorm-embedding",
    "fconv": "--arch fconv --encoder-embed-dim 12 --decoder-embed-dim 12 --decoder-out-embed-dim 10 "
    "--encoder-layers [(16,3),(14,2),(14,3,2)] --decoder-layers [(16,3),(14,2)]",
    "tagged": f"{_MULTILINGUAL} --encoder-langtok src",
    "tags-for-eos": f"{_MULTILINGUAL} --encoder-langtok tgt --lang-tok-replacing-bos-eos",
    "lightconv": _TRANSFORMER.replace("transformer", "lightconv")
    + " --encoder-kernel-size-list [3] --decoder-kernel-size-list [3]",
}
BUILT_IN = [kind for kind in KINDS if kind != "lightconv"]
LINES = ["the big bird sees the red dog", "cat", "red cat sees bird", "big dog", "the dog sees the big red cat bird"]


class Zoo:
    def __init__(self, folder):
        self.folder, self.data, self.codes = folder, folder / "data", folder / "bpecodes"
        made_once(folder, self._prepare)

    @functools.cached_property
    def split(self):
        with self.codes.open(encoding="utf-8") as codes:
            return apply_bpe.BPE(codes).process_line

    def _prepare(self, folder):
        source, target = toy_pairs(300, seed=0)
        learn_subword_nmt(source + target, self.codes, merges=12)
        for language, lines in {"en": source, "es": target, "fr": source}.items():
            write_lines(folder / f"train.{language}", map(self.split, lines))
            write_lines(folder / f"test.{language}", map(self.split, LINES if language != "es" else target[:5]))
        parts = ["--trainpref", folder / "train", "--validpref", folder / "test", "--testpref", folder / "test"]
        common = ["fairseq-preprocess", "-s", "en", *parts, "--destdir", self.data, "--joined-dictionary"]
        run(*common, "-t", "es")
        run(*common, "-t", "fr", "--srcdict", self.data / "dict.en.txt")

    def checkpoint(self, kind):
        return made_once(self.folder / kind, functools.partial(self._train, kind)) / "checkpoint_last.pt"

    def _train(self, kind, folder):
        updates = 1 if kind == "lstm" else 80
        flags = f"{TRAINING} {KINDS[kind]} --lr 0.01 --max-update {updates} --dropout 0 --disable-validation".split()
        flags += [] if "--lang-pairs" in flags else ["-s", "en", "-t", "es"]
        run("fairseq-train", self.data, "--save-dir", folder, "--no-epoch-checkpoints", *flags)
        path = folder / "checkpoint_last.pt"
        if kind == "lstm":  # one this small learns to repeat a letter; large random weights give varied words
            state = torch.load(path)
            torch.save({**state, "model": {name: weights * 8 for name, weights in state["model"].items()}}, path)

    def flags(self, kind):
        subwords = ["--bpe", "subword_nmt", "--bpe-codes", self.codes]
        lengths = ["--min-len", 12, "--max-len-b", 20]  # so that even a poor translation has several words
        return [self.data, "--path", self.checkpoint(kind), "-s", "en", "-t", "es", *subwords, *lengths]

    def load(self, kind, **flags):
        flags = {
            "bpe": "subword_nmt",
            "bpe_codes": self.codes,
            "target_lang": "es",
            "min_len": 12,
            "max_len_b": 20,
            **flags,
        }
        return load_model(self.data, self.checkpoint(kind), cpu=True, **flags)

    model = functools.cache(load)


def learn_subword_nmt(lines, path, merges):
    with path.open("w", encoding="utf-8") as codes:
        learn_bpe.learn_bpe(io.StringIO("\n".join(lines)), codes, merges)
    return path


def learn_sentencepiece(lines, path, size):
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=model, vocab_size=size, model_type="bpe", minloglevel=2
        )
    return path
