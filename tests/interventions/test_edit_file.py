"""--interventions: the arithmetic of each op, the stock commands, and files as people write them."""

import json
import re

import numpy as np
import pytest
from fairseq.models.transformer import TransformerModel
from support import USER_DIR, assert_one_line, printed, run, write_lines
from zoo import LINES

from fairseq_neurons import Erase, InputError, extract, intervene, load_edits, rank

EDITS = [
    {"op": "set", "line": 0, "words": "1-2", "neurons": "0-7", "value": 4},
    {"op": "scale", "line": [2, 4], "neurons": "0-11", "value": -2, "site": "encoder.0"},
    {"op": "add", "line": 3, "words": [0], "neurons": [1, 2, 3], "value": [6, -6, 5], "site": "decoder.0"},
]
MULTILINGUAL = ["--lang-pairs", "en-es,en-fr", "--encoder-langtok", "src", "--decoder-langtok"]


def edit_file(folder, *edits):
    return write_lines(folder / "edits.jsonl", map(json.dumps, edits))


def stock(command, zoo, *flags, kind="pre-norm", lines=LINES, **options):
    task = ["neuron_translation_multi_simple_epoch", *MULTILINGUAL] if kind == "tagged" else ["neuron_translation"]
    flags = [*zoo.flags(kind), "--user-dir", USER_DIR, "--task", *task, *flags]
    return run(f"fairseq-{command}", *flags, stdin="\n".join(lines) + "\n", **options)


@pytest.mark.slow
def test_each_op_is_the_arithmetic_that_it_names(zoo, tmp_path):
    model = zoo.model("pre-norm")
    store = extract(model, LINES, tmp_path / "s.store")
    before, best = np.array(store.activations), rank([store], tmp_path, methods="variance")["s.variance"].neurons
    directions = np.random.default_rng(0).normal(size=(3, 16))
    np.save(tmp_path / "d.npy", [*directions, directions[0] * 1e-9])
    onto, mean, neuron = np.linalg.pinv(directions) @ directions, before.mean(axis=0), np.eye(16)
    cases = [
        (
            [{"op": "set", "neurons": [5, 2], "value": [1, -1]}],
            lambda x: x * (1 - neuron[5] - neuron[2]) + neuron[5] - neuron[2],
        ),
        ([{"op": "add", "neurons": "1-2", "value": 0.5}], lambda x: x + (neuron[1] + neuron[2]) / 2),
        (
            [{"op": "scale", "ranking": "s.variance.json", "top": 1, "value": 3}],
            lambda x: x * (1 + 2 * neuron[best[0]]),
        ),
        ([{"op": "erase", "ranking": "s.variance.json", "bottom": "5%"}], lambda x: x * (1 - neuron[best[-1]])),
        ([{"op": "mean", "neurons": 4, "store": "s.store"}], lambda x: x + (mean - x) * neuron[4]),
        ([{"op": "project", "directions": "d.npy"}], lambda x: x - x @ onto),
        ([{"op": "project", "directions": directions.tolist(), "store": "s.store"}], lambda x: x - (x - mean) @ onto),
        (
            [{"op": "add", "neurons": 0, "value": 1}, {"op": "scale", "neurons": 0, "value": 2}],
            lambda x: (x + neuron[0]) * (1 + neuron[0]),
        ),
    ]
    for edits, change in cases:
        for place, rows in (({}, slice(None)), ({"line": 2, "words": [1, 2]}, slice(9, 11))):
            with intervene(model, load_edits(edit_file(tmp_path, *({**edit, **place} for edit in edits)))):
                after = extract(model, LINES, tmp_path / "after.store", overwrite=True).activations
            expected = before.copy()
            expected[rows] = change(before[rows])
            np.testing.assert_allclose(after, expected, atol=1e-5, err_msg=str(edits))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pre-norm", "fconv", "tagged"])
def test_the_stock_commands_at_any_batch_size(zoo, kind, tmp_path):
    model, path = zoo.model(kind), edit_file(tmp_path, *EDITS)
    with intervene(model, load_edits(path)):
        found = model.generate([model.encode(line) for line in LINES])
    untouched = model.generate([model.encode(line) for line in LINES])
    expected = [best["score"].item() / np.log(2) for best, *_ in found]
    same = [abs(a[0]["score"] - b[0]["score"]) < 1e-5 for a, b in zip(found, untouched, strict=True)]
    assert same == [False, True, False, False, False]
    for command, *batching in (["generate"], ["interactive"], ["interactive", "--buffer-size", 3, "--batch-size", 2]):
        result = stock(command, zoo, "--interventions", path, *batching, kind=kind)
        scores = sorted(re.findall(r"^H-(\d)\t(\S+)", result.stdout, re.MULTILINE))
        np.testing.assert_allclose([float(score) for _, score in scores], expected, atol=1e-4)


@pytest.mark.slow
def test_an_ensemble_edits_the_named_member_alone(zoo, tmp_path):
    paths = [str(zoo.checkpoint(kind)) for kind in ("pre-norm", "post-norm")]
    options = {"bpe": "subword_nmt", "bpe_codes": str(zoo.codes), "min_len": 12}
    pair, cut = (TransformerModel.from_pretrained("/", ":".join(paths), str(zoo.data), **options) for _ in range(2))
    cut.models[1].decoder.output_projection.weight = type(cut.models[1].decoder.output_projection.weight)(
        cut.models[1].decoder.output_projection.weight.data * (np.arange(16) > 11)
    ).float()
    expected = cut.translate(LINES, max_len_b=20)
    with intervene(pair, Erase(range(12), site="decoder", member=1)):
        assert pair.translate(LINES, max_len_b=20) == expected
    assert expected != pair.translate(LINES, max_len_b=20)
    ensemble, edit = ["--path", ":".join(paths)], {"op": "erase", "neurons": "0-11", "site": "decoder"}
    in_file = ["--interventions", edit_file(tmp_path, {**edit, "member": 1})]
    for flags in (in_file, ["--erase-neurons", "0-11", "--neuron-site", "decoder", "--neuron-member", 1]):
        assert printed(stock("interactive", zoo, *ensemble, *flags), "D") == expected
    unnamed = stock("generate", zoo, *ensemble, "--interventions", edit_file(tmp_path, edit), check=False)
    assert_one_line(unnamed, "edits.jsonl, line 1: an ensemble of 2 .*name the edit's member")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["generate", "interactive"])
def test_an_edit_that_cannot_land_ends_the_command(zoo, command, tmp_path):
    for place, message in (
        ({"line": 5}, '"line" 5 is past the end'),
        ({"line": 1, "words": 1}, "1 words, so no word 1"),
    ):
        path = edit_file(tmp_path, EDITS[0], {"op": "erase", "neurons": 1, **place})
        assert_one_line(stock(command, zoo, "--interventions", path, check=False), f"edits.jsonl, line 2: .*{message}")
    result = stock(command, zoo, "--set-neurons", "1=1", "--at-words", 50, "--neuron-site", "decoder")
    assert "translation H-4 has no word 50" in result.stdout + result.stderr


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "e").write_bytes(
        '\ufeff\r\n {"OP": "Set", "Neurons": "1 - 2", "value": 3, "line": null, "member": 0.0}\u00a0\r\n\r\n'.encode()
    )
    (edit,) = load_edits(tmp_path / "e")
    assert (edit.values, edit.lines, edit.label) == ({1: 3, 2: 3}, None, f"{tmp_path / 'e'}, line 2")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("my edits", "not JSON"),
        ('{"op":\u00a0"erase"}', r"not JSON.*\\xa0"),
        ('[{"op": "erase", "neurons": 1}]', "one JSON object a line"),
        ("[" * 100_000, "one JSON object a line"),
        ('{"neurons": 1}', 'no "op"'),
        ('{"op": "zero", "neurons": 1}', "no op 'zero'"),
        ('{"op": "erase", "neurons": 1, "word": 2}', "no field 'word'"),
        ('{"op": "erase", "neurons": 1, "neurons": 2}', "given twice"),
        ('{"op": "erase", "neurons": [1, 1]}', "lists one twice"),
        ('{"op": "erase", "neurons": true}', "whole number"),
        ('{"op": "erase", "neurons": 1, "words": []}', "whole number"),
        ('{"op": "erase", "neurons": 1, "line": -1}', "whole number"),
        ('{"op": "erase", "neurons": 1, "member": "a"}', "whole number"),
        ('{"op": "erase", "neurons": 1, "member": 1}', "no member 1"),
        ('{"op": "erase", "neurons": 1, "format": 2}', "upgrade"),
        ('{"op": "erase", "neurons": 16}', "neuron 16 is out of range"),
        ('{"op": "erase", "neurons": 1, "site": "encoder.7"}', "no site 'encoder.7'"),
        ('{"op": "erase", "neurons": 1, "line": 1}', r"lines \[1\] was never applied"),
        ('{"op": "erase"}', 'either "neurons"'),
        ('{"op": "erase", "ranking": "r.json", "top": 1}', "r.json: no such file"),
        ('{"op": "set", "neurons": [1, 2], "value": [1]}', "a list of 2"),
        ('{"op": "set", "neurons": "2,1", "value": [1, 2]}', "as a list too"),
        ('{"op": "add", "neurons": 1, "value": NaN}', "finite"),
        ('{"op": "mean", "neurons": 1}', '"store" is missing'),
        ('{"op": "mean", "neurons": 1, "store": "other.store"}', "other.store comes from another model"),
        ('{"op": "project", "directions": [[1, 2], [3]]}', "must be a vector"),
        ('{"op": "project", "directions": [0, 0]}', "not all zero"),
        ('{"op": "project", "directions": [1, 2]}', "each of the 16 neurons"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_edit_is_named_with_its_line(zoo, line, message, tmp_path):
    model = zoo.model("pre-norm")
    if "other.store" in line:
        extract(zoo.model("post-norm"), LINES, tmp_path / "other.store")
    path = write_lines(tmp_path / "e", ['{"op": "erase", "neurons": 0}', "", line])
    with pytest.raises(InputError, match=f"e, line 3: .*{message}"), intervene(model, load_edits(path)):
        model.translate("cat")
