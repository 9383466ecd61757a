"""Look-alikes of the models that people download: docs/reference/published-models.md, and what is special to each."""

import functools
import json
import re
import shutil

import numpy as np
import pytest
import torch
from fairseq.models.bart import BARTModel
from lookalikes import GPT2_PIECES, LANGUAGE_MODEL, RECIPES, SOURCES, TARGETS, Lookalikes, Recipe, small
from support import ROOT, USER_DIR, printed, refusal, run, write_lines

from fairseq_neurons import (
    Erase,
    InputError,
    SetNeurons,
    extract,
    extract_sites,
    intervene,
    lens,
    list_sites,
    list_words,
    patch_activations,
    rank_heads,
    trace_relevance,
)
from fairseq_neurons import load_model as load
from fairseq_neurons.cli import extract as extract_command
from fairseq_neurons.cli import sites as sites_command
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.splits import read_split
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.model.running.attention import OWN, attention_by_word, source_attention
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.relevance.methods import METHODS, usable
from fairseq_neurons.text.reading import as_text

pytestmark = pytest.mark.slow

BATCH = ["--buffer-size", 4, "--batch-size", 4]
EDIT = {"op": "set", "neurons": "0-7", "value": 9, "line": 2, "words": [1]}
PYTHON_EDIT = SetNeurons(dict.fromkeys(range(8), 9), words=[1], lines=[2])


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    return Lookalikes(tmp_path_factory.mktemp("lookalikes"))


def interactive(made, *flags, twin=True, **options):
    task = ["--user-dir", USER_DIR, "--task", f"neuron_{made.recipe.task}"] if twin else ["--task", made.recipe.task]
    command = ["fairseq-interactive", *made.flags, *made.task_flags, *task, *flags]
    return run(*command, stdin="\n".join(SOURCES), **options)


def generate(made, *flags, **options):
    task = ["--user-dir", USER_DIR, "--task", f"neuron_{made.recipe.task}", "--num-workers", 0]
    return run("fairseq-generate", *made.flags, *made.task_flags, *task, *flags, **options)


def edits(folder, *items):
    return ["--interventions", write_lines(folder / "edits.jsonl", map(json.dumps, items or [EDIT]))]


def scores(result):
    found = re.findall(r"^H-(\d+)\t(\S+)", result.stdout, re.MULTILINE)
    return np.array([float(score) for _, score in sorted(found)])


def changed(before, after):
    return np.flatnonzero(~np.isclose(before, after, atol=1e-5)).tolist()


def changed_words(before, after):
    return np.flatnonzero(np.abs(before.activations[:] - after.activations[:]).max(axis=1) > 1e-4).tolist()


def what_stock_fairseq_needs(made, folder):
    """It loads NLLB only with a dictionary that lists every tag."""
    if "add_data_source_prefix_tags" not in made.recipe.saved:
        return []
    entries = (made.folder / "dict.eng_Latn.txt").read_text("utf-8").splitlines()
    entries += [f"__{language}__ 1" for language in made.recipe.languages]
    tags = ["<MINED_DATA> 1", "<MMT_BT_DATA> 1", "<SMT_BT_DATA> 1"]
    return ["--fixed-dictionary", write_lines(folder / "whole.txt", entries + tags)]


def table():
    page = (ROOT / "docs" / "reference" / "published-models.md").read_text("utf-8")
    rows = re.findall(r"^\| \*\*(.+?)\*\* (.*)$", page, re.MULTILINE)
    return dict(rows)


def test_the_table_has_the_rows_and_flags_that_are_run(lookalikes):
    assert list(table()) == list(RECIPES)
    for name, row in table().items():
        recipe = RECIPES[name]
        assert f"`--task neuron_{recipe.task}" in row
        assert all(flag in row for flag in re.findall(r"--[\w-]+", f"{recipe.task_flags} {recipe.everywhere}")), name


@pytest.mark.parametrize("name", RECIPES)
def test_a_published_model(name, lookalikes, tmp_path):
    made = lookalikes[name]
    model, is_bart = made.load(), name.startswith("BART")
    plain = interactive(made, *BATCH)
    if is_bart:  # its own interface adds <s>, and stock fairseq-interactive does not
        stock = [model.generate([model.encode(source)])[0][0] for source in SOURCES]
        assert printed(plain, "D") == [model.decode(best["tokens"]) for best in stock]
        np.testing.assert_allclose(scores(plain) * np.log(2), [best["score"] for best in stock], atol=1e-4)
    else:
        stock = interactive(made, *BATCH, *what_stock_fairseq_needs(made, tmp_path), twin=False)
        assert [printed(plain, kind) for kind in "DP"] == [printed(stock, kind) for kind in "DP"]
    edited = interactive(made, *BATCH, *edits(tmp_path))
    assert changed(scores(plain), scores(edited)) == [2]

    ours = Translator(model, as_text(SOURCES)).translate()
    with intervene(model, PYTHON_EDIT):
        ours_edited = Translator(model, as_text(SOURCES)).translate()
    assert (ours, ours_edited) == (printed(plain, "D"), printed(edited, "D"))

    if name != "CMLM":
        (seen,) = lens(model, SOURCES[:1], kinds="logit").sentences
        last_layer = np.log2([step.probability for step in seen.logit_lens[-1].steps])
        searched = list(map(float, printed(plain, "P")[0].split()))
        forced = 1 if is_bart or made.recipe.task == "translation_multi_simple_epoch" else 0  # <s>, or a tag
        np.testing.assert_allclose(last_layer[:4], searched[forced : forced + 4], atol=1e-3)

    sites = "all" if name != "CMLM" else "encoder*"
    target = {"target": TARGETS} if name != "CMLM" else {}
    together = extract_sites(model, SOURCES, tmp_path / "a.store", sites, **target)
    model.cfg.dataset.batch_size = 1
    for site, store in extract_sites(model, SOURCES, tmp_path / "b.store", sites, **target).items():
        assert store.words == len(" ".join(TARGETS if site.startswith("decoder") else SOURCES).split())
        np.testing.assert_allclose(store.activations[:], together[site].activations[:], atol=1e-4, err_msg=site)
    with intervene(model, PYTHON_EDIT):
        store = extract(model, SOURCES, tmp_path / "c.store")
    assert changed_words(together["encoder"], store) == [len(" ".join(SOURCES[:2]).split()) + 1]


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "CMLM"])
def test_the_methods_that_the_table_promises(name, lookalikes):
    model, source, target = lookalikes[name].load("--beam", 1), SOURCES[3:], TARGETS[3:]
    lacking = set(METHODS).difference(usable(model))
    assert lacking == set(re.findall(r"`([a-z-]+)`", table()[name].split("|")[3]))
    for method in usable(model):
        steps = 2 if method == "integrated-gradients" else None
        (trace,) = trace_relevance(model, source, target=target, method=method, steps=steps).traces
        assert (trace.source, trace.target) == (source[0].split(), target[0].split())
        assert np.isfinite(trace.output.source).all() and trace.output.source.any(), method

    pair = ["We ate there", "Tom ate there", "Comimos allí", "Tom comió allí"]
    (encoder,) = patch_activations(model, [pair], sites="encoder", confirm=1).sites
    assert np.isfinite(encoder.effect)
    if name != "ConvS2S":
        assert min(rank_heads(model, source, target).scores) > 0


def test_a_non_autoregressive_decoder_is_refused_in_one_line(lookalikes):
    model = lookalikes["CMLM"].load()
    for ask in (lens, *(functools.partial(trace_relevance, method=method) for method in METHODS)):
        with pytest.raises(InputError):
            ask(model, SOURCES, target=TARGETS)
    with pytest.raises(InputError):
        rank_heads(model, SOURCES, TARGETS)
    with pytest.raises(InputError):
        patch_activations(model, [[*SOURCES[:2], *TARGETS[:2]]])


@pytest.mark.parametrize("name", ["LightConv", "mBART25, fine-tuned", "Multilingual Transformer, shared encoder"])
def test_following_a_translation_gives_the_scores_of_the_search(name, lookalikes):
    model = lookalikes[name].load("--beam", 1)
    decoding = Decoding(model)
    (batch,) = ParallelText(model, SOURCES).batches()
    with torch.no_grad(), intervene(model, Erase(range(5), site="decoder", words=[0])):
        found = decoding.search(batch)
        followed, attention = source_attention(decoding, batch, found)
        hypotheses = decoding._hypotheses(batch)
    for (best,), ours, target in zip(hypotheses, followed.log_probabilities(), found, strict=True):
        count = len(target.pieces)
        assert count > 1
        np.testing.assert_allclose(ours[:count], best["positional_scores"][:count], atol=1e-4)
    for weights, source, target in zip(attention[OWN], batch.sentences, found, strict=True):
        assert len(attention_by_word(weights[:-1], source, target).T) == len(source.line.split())


def test_lightconvs_last_layer_comes_before_the_site_decoder(lookalikes, tmp_path):
    model = lookalikes["LightConv"].load()
    with intervene(model, Erase([3], site="decoder")):
        stores = extract_sites(model, SOURCES, tmp_path / "a.store", "decoder.1,decoder", target=TARGETS)
    sentence = model.encode(TARGETS[0])
    source = model.encode(SOURCES[0])[None]
    _, stock = model.models[0](source, None, sentence.roll(1)[None])
    last_word = stock["inner_states"][2][-1, 0].detach()
    np.testing.assert_allclose(stores["decoder.1"].activations[len(TARGETS[0].split()) - 1], last_word, atol=1e-5)
    layer, features = (store.activations[:] for store in stores.values())
    assert layer[:, 3].all() and not features[:, 3].any()
    np.testing.assert_array_equal(layer[:, 4:], features[:, 4:])


@pytest.mark.parametrize("name", ["mBART25, fine-tuned", "NLLB-200", "Multilingual Transformer", "GPT-2's pieces"])
def test_binarised_data_has_the_same_words(name, lookalikes, tmp_path):
    made = lookalikes[name] if name in RECIPES else lookalikes.build("gpt2", GPT2_PIECES)
    edit = edits(tmp_path, EDIT, EDIT | {"site": "decoder.0", "line": 0, "words": [0]})
    np.testing.assert_allclose(scores(generate(made, *edit)), scores(interactive(made, *edit)), atol=1e-4)
    past_the_end = generate(made, *edits(tmp_path, EDIT | {"words": [7]}), check=False)
    assert "S-2 has 7 words" in past_the_end.stderr


def test_a_binarised_split_is_read_as_the_text_that_it_came_from(lookalikes, tmp_path, capsys):
    made = lookalikes["WMT19"]
    expected = extract(made.load(), SOURCES, tmp_path / "a.store", site="decoder", target=TARGETS)
    without_codes = [flag for flag in made.flags if flag not in made.preprocessing]
    command = [*without_codes, "--gen-subset", "test", "--neuron-site", "decoder", "--output", tmp_path / "b.store"]
    extract_command.main([*map(str, command), "--split-target"])
    found = type(expected)(tmp_path / "b.store")
    assert found.sentences() == expected.sentences()
    np.testing.assert_array_equal(found.activations[:], expected.activations[:])
    assert "valid.en-de.en.bin: no such file" in refusal(
        extract_command.main, [*command, "--gen-subset", "valid"], capsys
    )
    assert "only one of" in refusal(extract_command.main, [*command, "--input", "a.en"], capsys)


def test_mbart_with_bos_reads_a_split_as_fairseq_generate_does(lookalikes):
    made = lookalikes["mBART25, fine-tuned"]
    model = made.load("--prepend-bos")
    generated = generate(made, "--prepend-bos")
    assert Translator(model, read_split(model, "test")).translate() == printed(generated, "D")
    np.testing.assert_allclose(scores(interactive(made, "--prepend-bos")), scores(generated), atol=1e-4)


def test_pretrained_mbart_as_it_is_published(lookalikes, tmp_path):
    made = lookalikes["mBART25, pretrained"]
    shutil.copy(made.folder / "dict.en_XX.txt", tmp_path / "dict.txt")
    model = load(tmp_path, made.folder / "model.pt", source_lang="en_XX", target_lang="zh_CN", cpu=True)
    assert reading_settings(model)["tags"] == "[en_XX] → [zh_CN]"
    with pytest.raises(InputError, match="has no language 'en'"):
        load(tmp_path, made.folder / "model.pt", source_lang="en", target_lang="zh_CN")


def with_saved(made, folder, **settings):
    state = torch.load(made.folder / "model.pt")
    vars(state["cfg"]["task"]).update(settings)
    torch.save(state, folder / "model.pt")
    return folder / "model.pt"


def test_m2m_100_as_it_is_published(lookalikes, tmp_path):
    made = lookalikes["M2M-100"]
    expected = made.load("--fixed-dictionary", made.folder / "model_dict.128k.txt").tgt_dict
    shutil.copy(made.folder / "model_dict.128k.txt", tmp_path)
    for saved in (None, "/gone/model_dict.128k.txt", "/gone/dictionary.txt"):
        path = with_saved(made, tmp_path, fixed_dictionary=saved, lang_pairs=None)
        assert load(tmp_path, path, source_lang="en", target_lang="zh", cpu=True).tgt_dict == expected
    (tmp_path / "model_dict.64k.txt").touch()
    with pytest.raises(InputError, match="choose one with --fixed-dictionary"):
        load(tmp_path, path, source_lang="en", target_lang="zh")


def test_a_language_tag_is_honoured_or_refused(zoo, lookalikes, tmp_path):
    assert zoo.load("tagged", encoder_langtok="src").task.args.langtoks["main"] == ("src", "tgt")
    with pytest.raises(InputError, match="was trained with --encoder-langtok src"):
        zoo.load("tagged", encoder_langtok="tgt")
    with pytest.raises(InputError, match="was trained with --encoder-langtok tgt"):
        lookalikes["Multilingual Transformer, shared encoder"].load("--encoder-langtok", "src")
    made = lookalikes["M2M-100"]
    untagged = with_saved(made, tmp_path, encoder_langtok=None, langtoks={"main": (None, "tgt")})
    model = load(made.folder, untagged, source_lang="en", target_lang="zh", encoder_langtok="src", cpu=True)
    assert reading_settings(model)["tags"] == "__en__ → __zh__"


def test_an_unregistered_task_is_refused_until_one_is_named(lookalikes, tmp_path):
    made = lookalikes["ConvS2S"]
    state = torch.load(made.folder / "model.pt")
    state["cfg"]["task"]["_name"] = "our_own"
    torch.save(state, tmp_path / "model.pt")
    with pytest.raises(InputError, match="unknown task 'our_own': give the --user-dir .* or a --task"):
        made.load("--path", tmp_path / "model.pt")
    named = made.load("--path", tmp_path / "model.pt", "--task", "translation")
    assert named.translate(SOURCES) == made.load().translate(SOURCES)


def test_a_fine_tuned_mbart_is_turned_round_only_on_request(lookalikes):
    made, backwards = lookalikes["mBART25, fine-tuned"], ["-s", "es_XX", "-t", "en_XX"]
    with pytest.raises(InputError, match="trained for en_XX-es_XX: .* or --skip-text-checks"):
        made.load(*backwards)
    assert reading_settings(made.load(*backwards, "--skip-text-checks"))["tags"] == "[es_XX] → [en_XX]"


def test_a_word_edit_through_barts_own_interface(lookalikes):
    made = lookalikes["BART, fine-tuned"]
    _, _, _, numbers, _, merges = made.preprocessing
    bart = BARTModel.from_pretrained(str(made.folder), gpt2_encoder_json=numbers, gpt2_vocab_bpe=merges).eval()
    lines = ["Run", "the “niño”, 中文 there", "We ate there"]
    words = list_words(bart, lines[1])
    assert ["".join(pieces).strip("▁") for _, pieces in words] == lines[1].split()
    seen = []
    with intervene(bart, SetNeurons({0: 99}, site="encoder.embeddings", words=[2], lines=[1])):
        bart.model.encoder.layers[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][..., 0].T))
        bart.translate(lines, beam=2, max_len_b=3)
    rows, positions = torch.where(torch.cat(seen) == 99)
    assert len(rows.unique()) == 1
    assert bart.decode(bart.encode(lines[1])[positions]) == " 中文"  # the longest line has no padding


def test_alignments_unknown_words_and_pruning_with_edits(lookalikes, tmp_path):
    made = lookalikes["Aligning Transformer"]
    pruned = ["--model-overrides", "{'decoder_layers_to_keep': '0'}"]
    flags = [*edits(tmp_path), "--print-alignment", "--replace-unk", write_lines(tmp_path / "words", ["a b"]), *pruned]
    alone, together = interactive(made, *flags), interactive(made, *flags, *BATCH)
    assert len(printed(alone, "A")) == 4 and printed(alone, "D") == printed(together, "D")
    np.testing.assert_allclose(scores(alone), scores(together), atol=1e-4)
    assert changed(scores(interactive(made, *pruned, twin=False)), scores(alone)) == [2]

    whole, model = made.load(), made.load("--model-overrides", "{'decoder_layers_to_keep': '1'}")
    assert {"encoder.1", "decoder.0"} <= set(list_sites(model)) and "decoder.1" not in list_sites(model)
    assert torch.equal(model.models[0].decoder.layers[0].fc1.weight, whole.models[0].decoder.layers[1].fc1.weight)


OWN_TASK = """
import fairseq_neurons.plugin
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask

@register_task("backwards", dataclass=TranslationConfig)
class Backwards(TranslationTask):
    def inference_step(self, *args, **kwargs):
        return [found[::-1] for found in super().inference_step(*args, **kwargs)]
"""


def test_a_task_of_the_users_own_takes_edits_by_one_import(lookalikes, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "__init__.py").write_text(OWN_TASK)
    command = ["fairseq-interactive", *lookalikes["WMT19"].flags, "--user-dir", tmp_path / "own", "--task"]
    own = run(*command, "backwards", stdin="\n".join(SOURCES))
    edited = run(*command, "neuron_backwards", *edits(tmp_path), stdin="\n".join(SOURCES))
    assert changed(scores(own), scores(edited)) == [2]


def one_line(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def test_what_is_no_translation_model_is_refused_in_one_line(lookalikes, capsys):
    writer = lookalikes.build("language model", LANGUAGE_MODEL)
    assert "does not translate text" in refusal(sites_command.main, writer.flags, capsys)
    assert "does not translate text" in one_line(interactive(writer, check=False))
    path = writer.folder / "model.pt"
    for data in (writer.folder, lookalikes["WMT19"].folder):  # with one, the task fails first
        command = ["fairseq-generate", data, "--path", path, "--user-dir", USER_DIR, "--task", "neuron_translation"]
        assert "does not translate text" in one_line(run(*command, check=False))


def test_a_model_of_speech_is_refused_in_one_line(lookalikes, capsys):
    made = lookalikes.build("speech", Recipe("subword_nmt", f"--arch transformer {small('encoder', 'decoder')}"))
    state = torch.load(made.folder / "model.pt")
    state["cfg"]["task"]["_name"] = state["cfg"]["model"].task = "speech_to_text"
    torch.save(state, made.folder / "model.pt")
    assert "speech_to_text, does not translate" in refusal(sites_command.main, made.flags, capsys)
    assert "speech_to_text, does not translate" in one_line(interactive(made, check=False))


def test_an_ensemble_without_a_member_is_refused_in_one_line(lookalikes):
    made = lookalikes["WMT19"]
    both = ["--path", f"{made.folder}/model.pt:{made.folder}/model.pt"]
    assert "--neuron-member" in one_line(interactive(made, *both, "--erase-neurons", 1, check=False))


@pytest.mark.parametrize("name", ["WMT16", "ConvS2S", "LightConv"])
def test_scoring_a_few_positions_at_a_time_gives_stock_fairseqs_scores_and_gradients(name, lookalikes, monkeypatch):
    model = lookalikes[name].load()
    (member,) = model.models
    text = ParallelText(model, SOURCES, TARGETS)
    (batch,) = text.batches()
    targets = [text.given[line] for line in batch.lines]
    monkeypatch.setattr("fairseq_neurons.model.running.forced_pass._LOGITS_AT_ONCE", 5 * len(model.tgt_dict))
    followed = Decoding(model).follow(batch, targets)
    tokens, pad = followed.tokens, model.tgt_dict.pad()
    read = torch.cat([torch.full_like(tokens[:, :1], model.tgt_dict.eos()), tokens[:, :-1]], dim=1)
    logits = member(**batch.sample["net_input"], prev_output_tokens=read)[0]
    stock = -torch.nn.functional.cross_entropy(logits.transpose(1, 2), tokens, ignore_index=pad, reduction="none")
    ours = followed.log_probabilities()
    torch.testing.assert_close(ours, stock, atol=1e-4, rtol=0)
    distributions = followed.log_distributions(followed.features[tokens != pad])
    torch.testing.assert_close(distributions, logits[tokens != pad].log_softmax(-1), atol=1e-4, rtol=0)
    weight = [*member.encoder.parameters()][-1]
    gradients = [torch.autograd.grad((scores * tokens).mean(), weight)[0] for scores in (ours, stock)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
