"""--task neuron_translation in the stock commands."""

import re

import pytest
from support import SENTENCES, TINY_CHARCNN, TRAINING, USER_DIR, assert_one_line, printed, run, write_lines

from fairseq_neurons import BUNDLE, Erase, InputError, SetNeurons, intervene, load_ranking
from fairseq_neurons.plugin.tasks.edit_flags import NeuronTranslationConfig, edits_from_flags

MODEL = ["--user-dir", USER_DIR, "--path", BUNDLE / "model1.pt", "-s", "en", "-t", "es", "--max-len-b", 30, "--cpu"]
TASK = ["--task", "neuron_translation"]
STRONG = dict.fromkeys(range(0, 192, 3), 2.0)
SET = ["--set-neurons", ",".join(f"{neuron}={value}" for neuron, value in STRONG.items())]


def interactive(lines, *flags, **options):
    text = "".join(f"{line}\n" for line in lines)
    return run("fairseq-interactive", BUNDLE, *MODEL, "--tokenizer", "moses", *flags, stdin=text, **options)


@pytest.fixture(scope="module")
def binarised(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("binarised")
    write_lines(folder / "test.en", map(model.tokenize, SENTENCES))
    write_lines(folder / "test.es", ["Hola ."] * len(SENTENCES))
    dictionaries = ["--srcdict", BUNDLE / "dict.en.txt", "--tgtdict", BUNDLE / "dict.es.txt"]
    run("fairseq-preprocess", "-s", "en", "-t", "es", *dictionaries, "--testpref", folder / "test", "--destdir", folder)
    return folder


def results(result):
    return sorted(re.findall(r"^[STHDP]-.*", result.stdout, re.MULTILINE))


@pytest.mark.slow
def test_no_flag_gives_the_stock_output_exactly(binarised):
    stock = results(run("fairseq-generate", binarised, *MODEL))
    assert len(stock) == 5 * len(SENTENCES)
    assert results(run("fairseq-generate", binarised, *MODEL, *TASK)) == stock
    assert results(interactive([*SENTENCES, "Glorp!"], *TASK)) == results(interactive([*SENTENCES, "Glorp!"]))


@pytest.mark.slow
def test_erase_neurons(model):
    with intervene(model, Erase([3, 7, *range(10, 101)], decoder_start=True)):
        expected = model.translate(SENTENCES)
    flags = ["--erase-neurons", "3,7,10-100", "--erase-decoder-start"]
    assert printed(interactive(SENTENCES, *TASK, *flags), "D") == expected != model.translate(SENTENCES)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "end", "amount"), [("svcca.model2", "top", "12.5%"), ("maxcorr", "bottom", "90")])
def test_erase_ranking(model, rankings, name, end, amount):
    path = rankings / f"model1.{name}.json"
    with intervene(model, Erase(getattr(load_ranking(path), end)(amount))):
        expected = model.translate(SENTENCES)
    result = interactive(SENTENCES, *TASK, "--erase-ranking", path, f"--erase-{end}", amount)
    assert printed(result, "D") == expected != model.translate(SENTENCES)


@pytest.mark.slow
@pytest.mark.parametrize("batching", [[], ["--buffer-size", 6, "--batch-size", 4]])
def test_at_words_in_interactive_at_any_batch_size(model, batching):
    lines = ["Yes, I want coffee.", "Yes , I want coffee .", "", *SENTENCES]
    with intervene(model, SetNeurons(STRONG, words=[1, 2])):
        expected = [model.translate(line) for line in lines]
    result = interactive(lines, *TASK, *SET, "--at-words", "1,2", *batching)
    assert printed(result, "D") == expected
    assert expected[0] != expected[1]  # the same tokens, but other words
    assert re.findall(r"input line (\d+) has no word (\d)", result.stdout + result.stderr) == [("5", "2"), ("7", "1")]


@pytest.mark.slow
def test_at_words_in_generate_at_any_batch_size(binarised):
    command = ["fairseq-generate", binarised, *MODEL]
    alone = run(*command, *TASK, *SET, "--at-words", 3, "--batch-size", 1)
    together, stock = run(*command, *TASK, *SET, "--at-words", 3), run(*command)
    assert printed(alone, "H") == printed(together, "H")
    changed = [ours != theirs for ours, theirs in zip(printed(together, "P"), printed(stock, "P"), strict=True)]
    assert changed == [True, True, True, False, True, True]
    assert "1 of the 6 sentences have no word 3" in together.stdout + together.stderr


@pytest.mark.slow
def test_edits_apply_when_scoring_a_reference(binarised):
    command = ["fairseq-generate", binarised, *MODEL, *TASK, "--score-reference"]
    assert printed(run(*command, "--erase-neurons", "0-99"), "P") != printed(run(*command), "P")


@pytest.mark.slow
def test_a_skipped_line_does_not_shift_the_edits(model):
    lines = ["word " * 40, "Yes, I want coffee.", "word " * 40, "word " * 40, "Yes , I want coffee ."]
    limit = ["--max-source-positions", 20, "--skip-invalid-size-inputs-valid-test", "--buffer-size", 3]
    with intervene(model, SetNeurons(STRONG, words=[1])):
        expected = [(str(line), model.translate(lines[line])) for line in (1, 4)]
    result = interactive(lines, *TASK, *SET, "--at-words", 1, *limit, "--batch-size", 2)
    assert re.findall(r"^D-(\d)\t.*\t(.*)", result.stdout, re.MULTILINE) == expected


@pytest.mark.slow
def test_refusals_are_one_line(rankings, binarised, toy_data, tmp_path):
    def refused(*flags):
        return interactive(["Hello."], *TASK, *flags, check=False)

    assert_one_line(refused("--erase-neurons", "5,192"), "neuron 192 is out of range")
    assert_one_line(refused("--erase-ranking", rankings / "model2.linreg.json", "--erase-top", 5), "another model")
    assert_one_line(refused("--erase-neurons", 5, "--path", f"{BUNDLE}/model1.pt:{BUNDLE}/model2.pt"), "ensemble")
    beyond = run("fairseq-generate", binarised, *MODEL, *TASK, *SET, "--at-words", 50, check=False)
    assert_one_line(beyond, "--at-words 50: the longest sentence")
    training = ["fairseq-train", toy_data, "--user-dir", USER_DIR, *f"{TRAINING} {TINY_CHARCNN} --max-epoch 1".split()]
    assert_one_line(run(*training, "--save-dir", tmp_path, *TASK, "--erase-neurons", 1, check=False), "train without")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"erase_neurons": "3,,4"}, "cannot read ''"),
        ({"erase_neurons": "9-3"}, "rising ranges"),
        ({"erase_neurons": "-1"}, "numbers from 0"),
        ({"erase_neurons": "0-99999999999"}, "out of range"),
        ({"erase_top": "5"}, "add --erase-ranking"),
        ({"erase_ranking": "r.json"}, "one of --erase-top and --erase-bottom"),
        ({"erase_ranking": "r.json", "erase_top": "1", "erase_bottom": "1"}, "one of --erase-top and --erase-bottom"),
        ({"erase_ranking": "missing.json", "erase_top": "1"}, "missing.json: no such file"),
        ({"erase_decoder_start": True}, "nothing to erase"),
        ({"set_neurons": "3"}, "NEURON=VALUE"),
        ({"set_neurons": "3=1,3=2"}, "neuron 3 twice"),
        ({"set_neurons": "3=inf"}, "finite"),
        ({"erase_neurons": "3", "at_words": "1"}, "goes with --set-neurons"),
    ],
)
def test_bad_flags(flags, message):
    with pytest.raises(InputError, match=message):
        edits_from_flags(NeuronTranslationConfig(**flags))
