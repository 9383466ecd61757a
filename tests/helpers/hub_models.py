"""Hugging Face models: real ones, and small random ones that `transformers` saves with its own tokenizer classes.

Each small one has the configuration of the published model that it is named after, apart from its sizes.
"""

import io
import json
import os

import pytest
import sentencepiece
import torch
from support import made_once

from fairseq_neurons import BUNDLE, InputError, load_model

T5_SMALL = "google-t5/t5-small"
PROMPTS = {
    f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
    for code, name in {"de": "German", "fr": "French", "es": "Spanish"}.items()
}
SIZES = {"d_model": 24, "encoder_layers": 2, "decoder_layers": 2, "max_position_embeddings": 256}
SIZES |= {"encoder_ffn_dim": 40, "decoder_ffn_dim": 40, "encoder_attention_heads": 3, "decoder_attention_heads": 3}
T5_SIZES = {"d_model": 24, "d_ff": 40, "num_layers": 2, "num_heads": 3}


def lines(*languages):
    return [line for each in languages for line in (BUNDLE / f"sample.{each}").read_text("utf-8").splitlines()]


def pieces_file(path, text, **options):
    model = io.BytesIO()
    prompts = [each["prefix"] for each in PROMPTS.values()] * 9
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text + prompts),
        model_writer=model,
        vocab_size=400,
        character_coverage=1,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    found = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [found.id_to_piece(number) for number in range(len(found))]


def vocabulary_file(path, symbols):
    path.write_text(json.dumps({symbol: number for number, symbol in enumerate(dict.fromkeys(symbols))}))
    return str(path)


def t5(hf, folder, **config):
    pieces_file(folder / "spiece.model", lines("en", "es"), pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer = hf.T5Tokenizer.from_pretrained(folder)
    config = {"d_kv": 8, "task_specific_params": PROMPTS, "decoder_start_token_id": 0} | T5_SIZES | config
    return hf.T5ForConditionalGeneration(hf.T5Config(vocab_size=len(tokenizer) + 4, **config)), tokenizer


def flan(hf, folder):
    model, tokenizer = t5(hf, folder, d_kv=6, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    return model, tokenizer


def madlad(hf, folder):
    """Its decoder starts from <unk>, and it pads with <s>."""
    tags = ["<2es>", "<2de>", "<2zh>", "<2zh_Hant>"]
    pieces_file(folder / "spiece.model", lines("en", "es"), user_defined_symbols=tags)
    tokenizer = hf.T5Tokenizer.from_pretrained(folder, pad_token="<s>", extra_ids=0)
    ids = {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = hf.T5Config(
        vocab_size=400, d_kv=16, feed_forward_proj="gated-gelu", tie_word_embeddings=False, **T5_SIZES, **ids
    )
    model = hf.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    return model, tokenizer


def marian(hf, folder, *, tags=(), languages=("en", "es"), separate=False):
    sides = pieces_file(folder / "source.spm", lines("en"))[3:], pieces_file(folder / "target.spm", lines("es"))[3:]
    source = ["</s>", "<unk>", *tags, *sides[0], *([] if separate else sides[1]), "<pad>"]
    files = [str(folder / "source.spm"), str(folder / "target.spm"), vocabulary_file(folder / "vocab.json", source)]
    if separate:
        files.append(vocabulary_file(folder / "target_vocab.json", ["</s>", "<unk>", *sides[1], "<pad>"]))
    tokenizer = hf.MarianTokenizer(*files, source_lang=languages[0], target_lang=languages[1], separate_vocabs=separate)
    pad = tokenizer.pad_token_id
    config = hf.MarianConfig(
        vocab_size=pad + 1,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        scale_embedding=True,
        share_encoder_decoder_embeddings=not separate,
        **SIZES,
    )
    model = hf.MarianMTModel(config)
    model.final_logits_bias.normal_()
    return model, tokenizer


def m2m(hf, folder):
    pieces = pieces_file(folder / "sentencepiece.bpe.model", lines("en", "es"), model_type="bpe")
    vocabulary = vocabulary_file(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces[3:])])
    tokenizer = hf.M2M100Tokenizer(vocabulary, str(folder / "sentencepiece.bpe.model"))
    return hf.M2M100ForConditionalGeneration(hf.M2M100Config(vocab_size=401 + 100 + 8, **SIZES)), tokenizer


def nllb(hf, folder):
    pieces_file(folder / "sentencepiece.bpe.model", lines("en", "es"), model_type="bpe")
    tags = hf.models.nllb.tokenization_nllb.FAIRSEQ_LANGUAGE_CODES
    tokenizer = hf.NllbTokenizer.from_pretrained(folder, extra_special_tokens=list(tags))
    return hf.M2M100ForConditionalGeneration(hf.M2M100Config(vocab_size=len(tokenizer) + 2, **SIZES)), tokenizer


def mbart(hf, folder, tokenizer="MBartTokenizer", **config):
    pieces_file(folder / "sentencepiece.bpe.model", lines("en", "es"))
    tokenizer = getattr(hf, tokenizer).from_pretrained(folder)
    config = hf.MBartConfig(vocab_size=len(tokenizer), scale_embedding=True, **SIZES, **config)
    return hf.MBartForConditionalGeneration(config), tokenizer


def bart(hf, folder):
    from tokenizers import ByteLevelBPETokenizer

    codes = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    codes.train_from_iterator(lines("en", "es"), vocab_size=500, special_tokens=special, show_progress=False)
    codes.save_model(str(folder))
    tokenizer = hf.BartTokenizer.from_pretrained(folder)
    return hf.BartForConditionalGeneration(hf.BartConfig(vocab_size=len(tokenizer), **SIZES)), tokenizer


def fsmt(hf, folder):
    """Like wmt19-en-ru, it has a dictionary for each side."""
    from sacremoses import MosesTokenizer
    from subword_nmt import apply_bpe, learn_bpe

    texts = {each: [MosesTokenizer(each).tokenize(x, True, True) for x in lines(each)[:300]] for each in ("en", "es")}
    merges = io.StringIO()
    learn_bpe.learn_bpe(io.StringIO("\n".join(texts["en"] + texts["es"])), merges, 300)
    (folder / "merges.txt").write_text("".join(f"{line} 1\n" for line in merges.getvalue().splitlines()[1:]), "utf-8")
    files = []
    for side, text in zip(("src", "tgt"), texts.values(), strict=True):
        pieces = sorted(set(apply_bpe.BPE(merges).process_line(" ".join(text)).split()))
        marked = [piece.removesuffix("@@") if piece.endswith("@@") else f"{piece}</w>" for piece in pieces]
        files.append(vocabulary_file(folder / f"vocab-{side}.json", ["<s>", "<pad>", "</s>", "<unk>", *marked]))
    tokenizer = hf.FSMTTokenizer(["en", "es"], *files, str(folder / "merges.txt"))
    sizes = {"src_vocab_size": tokenizer.src_vocab_size, "tgt_vocab_size": tokenizer.tgt_vocab_size}
    return hf.FSMTForConditionalGeneration(hf.FSMTConfig(langs=["en", "es"], **sizes, **SIZES)), tokenizer


SMALL = {
    "t5": t5,
    "flan": flan,
    "madlad": madlad,
    "opus": marian,
    "opus-groups": lambda *given: marian(*given, tags=[">>fra<<", ">>spa<<"], languages=("gem", "ROMANCE")),
    "opus-separate": lambda *given: marian(*given, separate=True),
    "m2m": m2m,
    "nllb": nllb,
    "mbart": mbart,
    "mbart50": lambda *given: mbart(*given, "MBart50Tokenizer", activation_function="relu", decoder_start_token_id=2),
    "bart": bart,
    "fsmt": fsmt,
}


class Hub:
    """`hub.folder(name)` is a small model's; `hub.ours(name)` and `hub.theirs(name)` load it, or a real one."""

    def __init__(self, home):
        self.home = home
        home.mkdir(exist_ok=True)

    def folder(self, name):
        return made_once(self.home / name, lambda folder: self._save(name, folder))

    def ours(self, name, source_lang="en", target_lang="es", **flags):
        """It skips the test if a real model cannot be had, unless FAIRSEQ_NEURONS_DOWNLOADS says that it must."""
        flags = {"source_lang": source_lang, "target_lang": target_lang, "cpu": True} | flags
        if name in SMALL:
            return load_model(self.folder(name), **{"max_len_b": 12} | flags)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("XDG_CACHE_HOME", str(self.home / "cache"))  # shared by the workers
                return load_model(name, **flags)
        except InputError as error:
            if "Hugging Face" not in str(error) or os.environ.get("FAIRSEQ_NEURONS_DOWNLOADS"):
                raise
            pytest.skip(str(error))

    def theirs(self, name, **options):
        """The model and its tokenizer."""
        hf = pytest.importorskip("transformers")
        source = self.folder(name) if name in SMALL else name
        model = hf.AutoModelForSeq2SeqLM.from_pretrained(source, **options)
        return model.eval(), hf.AutoTokenizer.from_pretrained(source)

    @staticmethod
    def _save(name, folder):
        """With weights large enough for the translation to depend on the source, and no norm or bias left at rest."""
        hf = pytest.importorskip("transformers")
        with torch.random.fork_rng([]), torch.no_grad():
            torch.manual_seed(1)
            model, tokenizer = SMALL[name](hf, folder)
            for key, weight in model.named_parameters():
                if weight.dim() == 1:
                    weight.normal_(float(key.endswith("weight")), 0.1)
                elif "embed_positions" not in key or "bart" in name:
                    weight.normal_(0, 1 if "EncDecAttention.o" in key else 0.3)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


@pytest.fixture(scope="session")
def hub(common_folder):
    return Hub(common_folder / "hub")


@pytest.fixture(scope="session")
def t5_small(hub):
    return hub.ours(T5_SMALL, target_lang="fr")


@pytest.fixture(scope="session")
def tiny_t5(hub):
    return hub.ours("t5")
