"""Imported models against `transformers`: the tokens, the states, the probabilities and the greedy translations."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from hub_models import SMALL, T5_SMALL, lines

from fairseq_neurons import list_sites, list_words, load_model, read_states, score_translations

pytestmark = pytest.mark.slow

ODD = ['"Naïve" people (like me) don’t pay 1,000.50 € — or ½ … do they?', "A 中文 word, and a well-known one.", "to"]
SOURCES = [*lines("en")[:9], *ODD, " ".join(lines("en")[10:18])]  # the last is longer than T5's exact positions
TARGETS = [*lines("es")[:9], "¿Sí?", "Una palabra conocida.", "a", " ".join(lines("es")[10:18])]
# How a user of transformers asks for Spanish: a prompt, the tokenizer's languages, and the decoder's start.
ASKING = {
    "t5": ("translate English to Spanish: ", None, []),
    "flan": ("translate English to Spanish: ", None, []),
    "madlad": ("<2es> ", None, []),
    "opus-groups": (">>spa<< ", None, []),
    "m2m": ("", ("en", "es"), ["__es__"]),
    "nllb": ("", ("eng_Latn", "spa_Latn"), ["spa_Latn"]),
    "mbart": ("", ("en_XX", "es_XX"), ["es_XX"]),
    "mbart50": ("", ("en_XX", "es_XX"), ["es_XX"]),
    "bart": ("", None, ["<s>"]),
    "facebook/bart-large-cnn": ("", None, ["<s>"]),
    T5_SMALL: ("translate English to French: ", None, []),
    "google/flan-t5-small": ("translate English to French: ", None, []),
}


class Oracle:
    def __init__(self, hub, name):
        self.model, self.tokenizer = hub.theirs(name)
        self.prompt, languages, tags = ASKING.get(name, ("", None, []))
        if languages:
            self.tokenizer.src_lang, self.tokenizer.tgt_lang = languages
        start = [] if name == "mbart" else [self.model.config.decoder_start_token_id]
        self.start = start + self.tokenizer.convert_tokens_to_ids(tags)
        self.name = name

    def read(self, sources):
        return self.tokenizer([self.prompt + line for line in sources], return_tensors="pt", padding=True)

    def symbols(self, ids, target=False):
        """As fairseq spells them."""
        tokenizer = self.tokenizer
        if self.name == "fsmt":
            names = tokenizer.decoder if target else {number: piece for piece, number in tokenizer.encoder.items()}
            return [names[x] if x < 4 else f"{names[x]}@@".removesuffix("</w>@@") for x in ids]
        if self.name == "opus-separate" and not target:
            return [list(tokenizer.encoder)[x] for x in ids]
        return tokenizer.convert_ids_to_tokens(ids)

    def target_ids(self, line):
        """Its own tokenizer for FSMT can only split sources."""
        if self.name != "fsmt":
            return self.tokenizer(text_target=line, add_special_tokens=False).input_ids
        known = {piece: number for number, piece in self.tokenizer.decoder.items()}
        self.tokenizer.src_lang = "es"
        pieces = self.tokenizer.tokenize(line)
        self.tokenizer.src_lang = "en"
        return [known.get(piece, 3) for piece in pieces]

    @torch.no_grad()
    def run(self, source, ids):
        decoder = torch.tensor([self.start + ids])
        return self.model(**self.read([source]), decoder_input_ids=decoder, output_hidden_states=True, use_cache=False)

    def greedy(self, sources, steps):
        """fairseq never writes padding, nor ends before the first step."""
        config = self.model.config
        start = torch.tensor([self.start] * len(sources))
        search = {"num_beams": 1, "max_new_tokens": steps, "min_new_tokens": int(len(self.start) == 1)}
        search |= {"suppress_tokens": [config.pad_token_id], "forced_eos_token_id": None}
        if self.name == "mbart":
            search["decoder_start_token_id"] = self.start[0]
        found = self.model.generate(**self.read(sources), decoder_input_ids=start, **search)[:, len(self.start) :]
        return [row[: row.index(config.eos_token_id)] if config.eos_token_id in row else row for row in found.tolist()]


def check_tokens_and_states(ours, oracle, sources, targets):
    sites = list_sites(ours)
    passes = [oracle.run(source, oracle.target_ids(target)) for source, target in zip(sources, targets, strict=True)]
    for side in ("encoder", "decoder"):
        last = sum(name.startswith(side) and name.endswith(".ffn") for name in sites) - 1
        for site, layer in {f"{side}.embeddings": 0, f"{side}.{last - 1}": last, side: -1}.items():
            found = read_states(ours, sources, site=site, target=targets if side == "decoder" else None)
            for states, theirs in zip(found, passes, strict=True):
                wanted = theirs[f"{side}_hidden_states"][layer][0].numpy()
                assert states.values.shape == wanted.shape, (site, states.pieces)
                assert np.abs(states.values - wanted).max() <= 1e-4 * np.abs(wanted).max(), (site, states.pieces)
            if side == "encoder":
                for states, source in zip(found, sources, strict=True):
                    assert states.pieces == oracle.symbols(oracle.read([source]).input_ids[0].tolist())
                    assert set(states.word_of) == {None, *range(len(source.split()))}
    for scored, target, theirs in zip(score_translations(ours, sources, targets), targets, passes, strict=True):
        ids = [*oracle.target_ids(target), oracle.model.config.eos_token_id]
        wanted = theirs.logits[0, len(oracle.start) - 1 :].log_softmax(-1)[range(len(ids)), ids]
        assert np.allclose(scored.log_probabilities, wanted, atol=2e-3)


def written(ours, sources, oracle):
    """Greedy, by fairseq's own interface, without the forced tags and end-of-sentence."""
    found = ours.generate([ours.encode(line) for line in sources], beam=1)
    return [best["tokens"].tolist()[len(oracle.start) - 1 : -1] for (best,) in found]


@pytest.mark.parametrize("name", SMALL)
def test_a_small_model_of_each_family(hub, name):
    ours, oracle = hub.ours(name), Oracle(hub, name)
    # transformers takes T5's id for <unk> to be 2, which is MADLAD's end-of-sentence.
    sources = [*SOURCES[:9], *SOURCES[:2], *SOURCES[11:]] if name == "madlad" else SOURCES
    check_tokens_and_states(ours, oracle, sources, TARGETS)
    wanted = oracle.greedy(sources, 13 - len(oracle.start))
    assert len({tuple(row) for row in wanted}) >= 3
    for tokens, ids in zip(written(ours, sources, oracle), wanted, strict=True):
        names = [ours.tgt_dict[token] for token in tokens]
        assert len(names) == len(ids)
        assert all(a == b or a.startswith("<unused") for a, b in zip(names, oracle.symbols(ids, True), strict=True))
    assert [word for word, _ in list_words(ours, ODD[0])] == ODD[0].split()
    assert ours.bpe.decode(ours.bpe.target.encode(TARGETS[0])) == TARGETS[0]


@pytest.mark.parametrize("name", ["t5", "madlad", "nllb", "mbart", "mbart50", "bart"])
def test_without_tokenizer_json_as_older_models_are_published(hub, name, tmp_path):
    folder = shutil.copytree(hub.folder(name), tmp_path / name, ignore=shutil.ignore_patterns("tokenizer.json"))
    if name == "nllb":  # as transformers 4 listed them
        added = json.loads((hub.folder(name) / "tokenizer.json").read_text("utf-8"))["added_tokens"]
        listed = {"added_tokens_decoder": {token.pop("id"): token for token in added}}
        (folder / "tokenizer_config.json").write_text(json.dumps(listed))
    older, newer = load_model(folder, source_lang="en", target_lang="es", cpu=True), hub.ours(name)
    assert older.src_dict.symbols == newer.src_dict.symbols
    assert [each.pieces for each in read_states(older, SOURCES)] == [
        each.pieces for each in read_states(newer, SOURCES)
    ]


@pytest.mark.parametrize("name", [T5_SMALL, "google/flan-t5-small", "facebook/bart-large-cnn"])
def test_real_weights(hub, corpora, name):
    """Each token that we write is, ties aside, the one that they find likeliest there. So the searches are equal."""
    if name != T5_SMALL and os.environ.get("FAIRSEQ_NEURONS_DOWNLOADS") != "all":
        pytest.skip("2 GB of downloads: set FAIRSEQ_NEURONS_DOWNLOADS=all")
    ours, oracle = hub.ours(name, target_lang="fr", max_tokens=3000, max_len_b=60), Oracle(hub, name)
    english, french = ((corpora / f"un/UNv1.0.devset.{each}").read_text("utf-8").splitlines() for each in ("en", "fr"))
    for line in english:
        assert [ours.src_dict[token] for token in ours.encode(line)][:-1] == oracle.symbols(
            oracle.tokenizer(line, add_special_tokens=False).input_ids
        )
    check_tokens_and_states(ours, oracle, english[:4] + ODD, french[:4] + TARGETS[:3])

    sources = sorted([line for line in english if len(line.split()) <= 25][:200], key=len)
    translations = written(ours, sources, oracle)
    eos = oracle.model.config.eos_token_id
    for first in range(0, 200, 20):
        pieces = [[ours.tgt_dict[token] for token in row] for row in translations[first:][:20]]
        rows = list(map(oracle.tokenizer.convert_tokens_to_ids, pieces))
        decoder = torch.nn.utils.rnn.pad_sequence([torch.tensor(oracle.start + row) for row in rows], batch_first=True)
        with torch.no_grad():
            logits = oracle.model(**oracle.read(sources[first:][:20]), decoder_input_ids=decoder).logits
        for row, scores in zip(rows, logits[:, len(oracle.start) - 1 :], strict=True):
            ids = [*row, eos][: 61 - len(oracle.start)]  # at the limit, fairseq forces the end
            assert (scores[: len(ids)].amax(1) - scores[range(len(ids)), ids]).max() < 1e-3
