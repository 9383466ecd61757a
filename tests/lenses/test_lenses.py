"""The lenses, against the model itself and against a model whose later layers were cut off."""

import copy

import pytest
import sacrebleu
import torch
from support import refusal, write_lines
from zoo import BUILT_IN, LINES

from fairseq_neurons import InputError
from fairseq_neurons.cli import lens as lens_command
from fairseq_neurons.lenses import views
from fairseq_neurons.lenses.lens import lens
from fairseq_neurons.lenses.results import Lens
from fairseq_neurons.model.inputs import batches
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding

SOURCES = ["My sister lives in a very old house.", "", "Where are the keys?"]
TARGETS = ["Mi hermana vive en una casa muy vieja.", "", "¿Dónde están las llaves?"]


def probabilities(layer):
    return [step.probability for step in layer.steps]


@torch.no_grad()
def likeliest_next(model, sentence):
    """At each step of the translation, by a stock forward pass."""
    (batch,) = ParallelText(model, [sentence.source]).batches()
    tokens = [model.tgt_dict.index(token) for token in sentence.tokens]
    read = torch.tensor([Decoding(model).start(batch) + tokens[:-1]])
    given = batch.sample["net_input"]
    logits = model.models[0](given["src_tokens"], given["src_lengths"], read)[0][0, -len(tokens) :]
    return [model.tgt_dict[token] for token in logits.argmax(dim=1)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", dict.fromkeys([*BUILT_IN, "lightconv"]))
def test_the_last_layer_of_each_lens_is_the_model(zoo, kind):
    model = zoo.model(kind)
    result = lens(model, LINES[:3], beam=2)
    for sentence in result.sentences:
        best = model.generate(model.encode(sentence.source), beam=2)[0]
        expected = best["positional_scores"].exp().tolist()[-len(sentence.tokens) :]
        assert probabilities(sentence.logit_lens[-1]) == pytest.approx(expected, abs=1e-4)
        assert sentence.decoder_lens[-1].translation == model.decode(best["tokens"]).removeprefix("__es__ ")
        assert sentence.logit_lens[-1].best_guesses == likeliest_next(model, sentence)
    assert result.scores("encoder", "chrf")[-1].value == 100


@pytest.mark.slow
def test_an_earlier_layer_is_the_model_without_its_later_ones(zoo):
    """It has a final norm on both sides."""
    model = zoo.model("pre-norm")
    result = lens(model, LINES[:3], beam=2)
    without_encoder_layer, without_decoder_layer = zoo.load("pre-norm"), copy.deepcopy(model.models[0])
    del without_encoder_layer.models[0].encoder.layers[1], without_decoder_layer.decoder.layers[1]
    for sentence in result.sentences:
        assert [layer.site for layer in sentence.decoder_lens] == ["encoder.embeddings", "encoder.0", "encoder.1"]
        assert sentence.decoder_lens[1].translation == without_encoder_layer.translate(sentence.source, beam=2)
        source = model.encode(sentence.source)[None]
        target = torch.tensor([list(map(model.tgt_dict.index, sentence.tokens))])
        expected = without_decoder_layer(source, None, target.roll(1, 1))[0][0].softmax(-1)
        for step, row, token in zip(sentence.logit_lens[1].steps, expected, target[0], strict=True):
            assert step.probabilities == pytest.approx(row.topk(5).values.tolist(), abs=1e-4)
            assert (step.tokens[0], step.rank) == (model.tgt_dict[row.argmax()], (row > row[token]).sum())


def test_the_summary_counts_what_the_sentences_show(transformer):
    result = lens(transformer, SOURCES, target=TARGETS, beam=1, max_len_b=20)
    assert [(each.line, each.translation) for each in result.sentences] == [(0, TARGETS[0]), (2, TARGETS[2])]
    steps = [step for sentence in result.sentences for step in sentence.logit_lens[1].steps]
    tokens = [token for sentence in result.sentences for token in sentence.tokens]
    right = sum(step.tokens[0] == token for step, token in zip(steps, tokens, strict=True))
    assert 0 < result.scores("decoder", "right")[1].value == pytest.approx(100 * right / len(tokens))
    copied = [score.value for score in result.scores("decoder", "copied")]
    assert copied[0] > 50 > copied[-1]  # the output layer shares the embeddings


def test_several_references_are_scored_as_sacrebleu_scores_them(transformer, tmp_path):
    others = ["Mi hermana vive en una casa muy antigua.", "", "¿En dónde están las llaves?"]
    table = write_lines(
        tmp_path / "es", [f"{one}\t{other}".strip() for one, other in zip(TARGETS, others, strict=True)]
    )
    result = lens(transformer, SOURCES, target=table, beam=1)
    assert [each.translation for each in result.sentences] == TARGETS[::2]
    scores = [
        sacrebleu.sentence_chrf(transformer.translate(SOURCES[line], beam=1), [TARGETS[line], others[line]]).score
        for line in (0, 2)
    ]
    assert result.scores("encoder", "chrf")[-1].value == pytest.approx(sum(scores) / 2)
    assert lens(transformer, SOURCES, target=[TARGETS, others], beam=1).layers == result.layers


def test_an_interrupted_run_carries_on(transformer, tmp_path, monkeypatch):
    look, looked = views.LogitLens.look, []

    def interrupted(self, batch, targets):
        looked.append(batch.lines)
        if len(looked) == 2:
            raise KeyboardInterrupt
        return look(self, batch, targets)

    monkeypatch.setattr(batches, "DEFAULT_MAX_TOKENS", 1)  # a batch for each sentence
    options = {"target": TARGETS, "kinds": "logit"}
    whole = lens(transformer, SOURCES, **options)
    monkeypatch.setattr(views.LogitLens, "look", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lens(transformer, SOURCES, tmp_path, **options)
    assert lens(transformer, SOURCES, tmp_path, **options) == whole == Lens.read(tmp_path / "lens.json")
    assert len(looked) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": "tuned"}, "--lens cannot be 'tuned'"),
        ({"top": 0}, "--top cannot be 0"),
        ({"beam": 100_000}, "--beam 100000: give 1 or more, up to 1,000"),
        ({"kinds": "logit", "target": TARGETS, "beam": 2}, "beam is for a search"),
        ({"target": TARGETS[:1]}, "has 3 lines"),
    ],
)
def test_refusals(transformer, options, message):
    with pytest.raises(InputError, match=message):
        lens(transformer, SOURCES, **options)


@pytest.mark.slow
def test_the_command(transformer, transformer_flags, tmp_path, capsys):
    command = [*transformer_flags, "--input", write_lines(tmp_path / "en", SOURCES), "--output", tmp_path / "out"]
    lens_command.main([*map(str, command), "--max-len-b", "20"])
    assert f"encoder.2           {transformer.translate(SOURCES[2])}" in capsys.readouterr().out
    assert {path.stem for path in (tmp_path / "out").glob("*.pdf")} == {"lens-layers", "lens-1", "lens-3"}
    target = write_lines(tmp_path / "es", ["a", "b", "c"])
    assert "en, line 2 is blank" in refusal(lens_command.main, [*command, "--target", target, "--overwrite"], capsys)
