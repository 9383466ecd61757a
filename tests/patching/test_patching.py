"""Activation patching, against a plain loop of forward passes, finite differences and a planted circuit."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import refusal, write_lines
from zoo import BUILT_IN

from fairseq_neurons import Erase, InputError, erasure_sweep, intervene, load_ranking
from fairseq_neurons.cli import patch as patch_command
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.patching import study
from fairseq_neurons.patching.counterparts import counterparts
from fairseq_neurons.patching.halves import halves_of
from fairseq_neurons.patching.pairs import as_pairs
from fairseq_neurons.patching.patch import patch_activations
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.patching.shares import shares
from fairseq_neurons.text.words import Sentence

GENDER = [
    ("He is tired.", "She is tired.", "Él está cansado.", "Ella está cansada."),
    ("My brother is tall.", "My sister is tall.", "Mi hermano es alto.", "Mi hermana es alta."),
    ("I saw the actor.", "I saw the waitress.", "Vi al actor.", "Vi a la camarera."),
    ("The man is here.", "The old woman is here.", "El hombre está aquí.", "La anciana está aquí."),
]


def even_pairs(zoo):
    """Of words with equally many pieces, so that the plain loop needs no rule for matching them."""
    words = ["red", "cat", "dog", "big", "the", "bird", "sees"]
    one, other = next(
        (a, b) for a in words for b in words if a < b and len(zoo.split(a).split()) == len(zoo.split(b).split())
    )
    return [
        (f"the {one} sees", f"the {other} sees", "el gato ve", "el perro ve"),
        (f"{other} bird", f"{one} bird", "rojo", "rojo ave"),
        (f"sees the {one}", f"sees the {other}", "ave", "grande"),
    ]


class Plain:
    """One pair, one patch and one whole forward pass at a time."""

    def __init__(self, model, pair):
        self.member = model.models[0]
        self.sites = architecture_of(self.member).sites()
        batches = [make_batches(model, [(0, as_sentence(model, line, ""))])[0] for line in pair[:2]]
        self.inputs = [batch.sample["net_input"] for batch in batches]
        decoding = Decoding(model)
        first, second = (
            decoding.follow(batches[0], [as_sentence(model, line, "")]).tokens[0].tolist() for line in pair[2:]
        )
        shared = next(place for place, token in enumerate(first) if token != second[place])
        self.read = torch.tensor([decoding.start(batches[0]) + first[:shared]])
        self.tokens = first[shared], second[shared]
        self.own = self.preference(0)
        self.difference = self.preference(1) - self.own

    @torch.no_grad()
    def preference(self, source):
        given = self.inputs[source]
        encoded = self.member.encoder(**given)
        logits = self.member.decoder(self.read, encoder_out=encoded)[0][0, -1]
        return float(logits[self.tokens[1]] - logits[self.tokens[0]])

    def gain(self, site, weight):
        """`weight(position, width)` says how far each neuron moves towards the other source's."""
        taps = [tap for tap in (self.sites[site].tap, self.sites[site].twin) if tap]
        kept = [[] for _ in taps]

        def keeping(rows):
            return lambda states: rows.extend(states[0].clone()) or states

        def writing(rows):
            numbered = enumerate(rows)

            def write(states):
                moved = [
                    own.lerp(other, weight(n, len(own))) for own, (n, other) in zip(states[0], numbered, strict=False)
                ]
                return torch.stack(moved)[None]

            return write

        for source, change in ((1, keeping), (0, writing)):
            with ExitStack() as stack:
                for tap, rows in zip(taps, kept, strict=True):
                    stack.enter_context(tap(change(rows)))
                found = self.preference(source)
        return found - self.own


def share(plains, site, weight):
    return sum(plain.gain(site, weight) for plain in plains) / sum(plain.difference for plain in plains)


def neurons_in(chosen):
    return lambda _, width: torch.tensor([float(neuron in chosen) for neuron in range(width)])


@pytest.mark.slow
@pytest.mark.parametrize("kind", dict.fromkeys([*BUILT_IN, "lightconv"]))
def test_effects_are_those_of_a_plain_loop_and_estimates_are_its_slopes(zoo, kind):
    model = zoo.model(kind)
    pairs = even_pairs(zoo)
    plains = [Plain(model, pair) for pair in pairs]
    result = patch_activations(model, pairs, confirm=2)
    assert [pair.preference for pair in result.pairs] == pytest.approx([plain.own for plain in plains], abs=1e-4)
    assert [each.site for each in result.sites] == list(plains[0].sites)
    close = {"abs": 2e-4 / abs(sum(plain.difference for plain in plains)), "rel": 2e-3}
    for each in result.sites:
        assert each.effect == pytest.approx(share(plains, each.site, lambda *_: 1.0), **close), each.site
    for each in result.heads:
        weight = neurons_in(plains[0].sites[each.site].neurons_of_head(each.head))
        assert each.effect == pytest.approx(share(plains, each.site, weight), **close), each
    for each in result.neurons:
        assert each.effect == pytest.approx(share(plains, each.site, neurons_in([each.neuron])), **close), each
    together = neurons_in(patch_activations(model, pairs[:1], sites="encoder", confirm=0).ranking.top(2))
    alone = patch_activations(model, pairs[:1], sites="encoder", confirm=2).together
    assert alone.effect == pytest.approx(share(plains[:1], "encoder", together), abs=2e-4 / abs(plains[0].difference))

    ranking = patch_activations(model, pairs, confirm=0).ranking_across_sites
    for site in plains[0].sites:
        slope = (share(plains, site, lambda *_: 0.002) - share(plains, site, lambda *_: -0.002)) / 0.004
        estimate = ranking.scores[np.array(ranking.sites) == site].sum()
        assert estimate == pytest.approx(slope, rel=0.1, abs=0.02 + 20 * close["abs"]), site


@pytest.mark.slow
@pytest.mark.parametrize("kind", dict.fromkeys([*BUILT_IN, "lightconv"]))
def test_a_word_is_patched_at_all_its_pieces_and_nowhere_else(zoo, kind):
    model = zoo.model(kind)
    pair = even_pairs(zoo)[0]
    plain = Plain(model, pair)
    tags = plain.inputs[0]["src_tokens"][0].tolist().index(model.encode(pair[0])[0])
    start = len(Decoding(model).start(make_batches(model, [(0, as_sentence(model, pair[0], ""))])[0]))
    words_at = {"e": [None] * tags, "d": [None] * start}
    for side, line in {"e": pair[0], "d": pair[2]}.items():
        for number, word in enumerate(line.split()):
            words_at[side] += [number] * len(zoo.split(word).split())
        words_at[side] += [None] * 2
    result = patch_activations(model, [pair], confirm=0)
    assert {each.word for each in result.words if each.site == "encoder"} == {0, 1, 2, None}
    for each in result.words:
        marked = [float(word == each.word) for word in words_at[each.site[0]]]
        expected = share([plain], each.site, lambda position, _, marked=marked: marked[position])
        assert each.effect == pytest.approx(expected, abs=1e-4 / abs(plain.difference), rel=2e-3), each
    by_word = {(each.site, each.word): each.effect for each in result.words}
    assert all(each.effect == by_word[each.site, each.offset + 1] for each in result.offsets)


def test_the_best_are_chosen_on_one_half_and_scored_on_the_other(transformer):
    pairs = [*GENDER[:2], ("I see a dog.", "I see a cat.", "Veo un perro.", "Veo un gato.")]
    options = {"sites": "encoder,decoder.1.cross_heads", "confirm": 3}
    result = patch_activations(transformer, pairs, **options)
    halves = halves_of([pair[:2] for pair in pairs], seed=1)
    gains = np.zeros(3)
    for half in (0, 1):
        choosing = [pair for pair, own in zip(pairs, halves, strict=True) if own == half]
        chosen = patch_activations(transformer, choosing, **options | {"confirm": 0})
        head = max(chosen.heads, key=lambda each: each.effect)
        across = chosen.ranking_across_sites
        patches = [
            (head.site, range(48 * head.head, 48 * head.head + 48)),
            (across.sites[0], across.neurons[:1]),
            ("encoder", chosen.ranking.top(3)),
        ]
        for plain in (Plain(transformer, pair) for pair in pairs if pair not in choosing):
            gains += [plain.gain(site, neurons_in(list(neurons))) for site, neurons in patches]
    difference = sum(pair.other_preference - pair.preference for pair in result.pairs)
    found = [result.best_head.effect, result.best_neuron.effect, result.together.effect]
    assert found == pytest.approx(gains / difference, abs=1e-4)
    assert result.best_neuron.effect < result.neurons[0].effect  # which the pairs that chose it flatter
    assert "on pairs that had no part in the choice" in result.findings()[-1]
    assert "on the pairs that made the choice" in patch_activations(transformer, pairs[:1], **options).findings()[-1]


@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh")), min_size=1), st.integers(0, 9))
def test_no_source_is_in_both_halves(pairs, seed):
    halves = halves_of(pairs, seed)
    first, second = ({source for pair in np.array(pairs)[halves == half] for source in pair} for half in (0, 1))
    assert not first & second


def test_patching_by_one_unit_gives_that_part_of_the_whole(transformer):
    whole = patch_activations(transformer, GENDER, sites="encoder.1*,decoder.1*", confirm=0)
    for unit, kept in {"site": "sites", "head": "heads", "word": "words"}.items():
        part = patch_activations(transformer, GENDER, sites="encoder.1*,decoder.1*", by=unit)
        found, expected = ([each.effect for each in getattr(result, kept)] for result in (part, whole))
        assert found == pytest.approx(expected, abs=1e-5)
        assert len(part.records()) == len(found) + len(part.offsets) and part.ranking is None


def test_the_whole_encoder_of_a_transformer_restores_exactly_one(transformer):
    for pairs in (GENDER[:2], GENDER):  # sources that line up, and then some that do not
        effects = {each.site: each for each in patch_activations(transformer, pairs, sites="encoder,encoder.?").sites}
        for each in effects.values():
            assert (each.effect, each.low, each.high) == pytest.approx((1, 1, 1), abs=2e-6)


def test_an_lstms_decoder_also_starts_from_its_encoder(model):
    (whole,) = patch_activations(model, GENDER[:2], sites="encoder", confirm=0).sites
    assert whole.effect == pytest.approx(
        share([Plain(model, pair) for pair in GENDER[:2]], "encoder", lambda *_: 1.0), abs=1e-5
    )
    assert 1e-4 < abs(whole.effect - 1) < 0.5


def test_sources_of_unequal_length_are_patched_as_they_are_alone(transformer):
    options = {"sites": "encoder.0.ffn,encoder.1,decoder.1.cross_heads", "confirm": 0}
    together = patch_activations(transformer, GENDER, **options)
    gains = {}
    for pair in GENDER:
        alone = patch_activations(transformer, [pair], **options)
        difference = alone.pairs[0].other_preference - alone.pairs[0].preference
        for each in alone.words:
            gains.setdefault((each.site, each.word), []).append((each.effect * difference, difference))
    for each in together.words:
        gain, difference = np.sum(gains[each.site, each.word], axis=0)
        assert (each.effect, each.pairs) == (
            pytest.approx(gain / difference, abs=1e-4),
            len(gains[each.site, each.word]),
        )


@pytest.mark.slow
def test_a_planted_circuit_is_found(zoo):
    """Words do not mix in the encoder, and one cross-attention head reads one neuron of it."""
    model = zoo.load("pre-norm")
    encoder, decoder = model.models[0].encoder, model.models[0].decoder
    for layer in encoder.layers:
        layer.self_attn.out_proj.weight.data[:] = 0
    decoder.layers[0].encoder_attn.out_proj.weight.data[:] = 0
    reader = decoder.layers[1].encoder_attn
    reader.out_proj.weight.data[:, :8] = 0
    reader.k_proj.weight.data[:] = 0
    reader.v_proj.weight.data[:] = 0
    reader.v_proj.weight.data[8:, 5] = 3
    result = patch_activations(model, even_pairs(zoo)[:1], confirm=3)
    heads = {(each.site, each.head): each.effect for each in result.heads}
    assert heads.pop(("decoder.1.cross_heads", 1)) == pytest.approx(1, abs=0.01)
    assert list(heads.values()) == pytest.approx([0] * 11, abs=0.01)
    words = {each.word: each.effect for each in result.words if each.site == "encoder"}
    assert words == pytest.approx({0: 0, 1: 1, 2: 0, None: 0}, abs=0.01)
    assert result.ranking.neurons[0] == 5
    assert result.ranking.scores.tolist() == pytest.approx([1] + [0] * 15, abs=0.01)


def test_patching_under_an_edit_measures_the_edited_model(transformer):
    with intervene(transformer, Erase(range(48), site="decoder.0.cross_heads")):
        result = patch_activations(transformer, GENDER[:1], sites="*.cross_heads,decoder.1.ffn", confirm=0)
        plain = Plain(transformer, GENDER[0])
        expected = [share([plain], each.site, lambda *_: 1.0) for each in result.sites]
    assert [each.effect for each in result.sites] == pytest.approx(expected, abs=1e-4)
    assert result.heads[0].effect == 0 and result.heads[1].effect != 0 and result.origin.edits


@pytest.mark.parametrize("step", [1, -1], ids=["added", "dropped"])
def test_added_words_get_no_map_and_the_result_says_why(transformer, step):
    pair = (*["I like it.", "I do not like it."][::step], *["Me gusta.", "No me gusta."][::step])
    result = patch_activations(transformer, [pair], by="site,word")
    assert {each.site.partition(".")[0] for each in result.words} == {"decoder"} and not result.offsets
    assert "In 1 of 1 pairs one source has more words, and added words cannot be patched" in result.findings()[1]
    with pytest.raises(InputError, match="added words cannot be patched"):
        patch_activations(transformer, [pair], sites="encoder", by="word")


def in_pieces(line):
    """Each letter is a piece."""
    return Sentence("", line, lambda text: " ".join("@@ ".join(word) for word in text.split()))


@pytest.mark.parametrize(
    ("source", "other", "expected"),
    [
        ("a bc d", "a xyz d", [0, 2, 3, 4]),
        ("a xyz d", "a bc d", [0, 1, 1, 2, 3]),
        ("a b c", "a x yz c", [0, 3, 4]),
        ("a b c", "a c", [0, None, 1]),
        ("a c", "a b c", [0, 2]),
        ("a a", "a a a", [0, 1]),
    ],
)
def test_the_rule_for_unequal_words(source, other, expected):
    assert counterparts(in_pieces(source), in_pieces(other)) == expected


_LINES = st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=5).map(" ".join)


@given(_LINES, _LINES)
def test_counterparts_keep_their_order(source, other):
    found = counterparts(in_pieces(source), in_pieces(other))
    taken = [place for place in found if place is not None]
    assert len(found) == len(source.replace(" ", "")) and taken == sorted(taken)
    assert set(taken) <= set(range(len(other.replace(" ", ""))))


def test_a_share_is_a_ratio_of_sums_and_its_interval_is_scipys():
    from scipy.stats import bootstrap

    random = np.random.default_rng(0)
    differences = random.uniform(1, 9, 200)
    gains = np.column_stack([differences * random.uniform(0, 1, 200), np.r_[2, np.full(199, np.nan)]])
    many, one = shares(gains, differences, seed=1).values()
    expected = bootstrap(
        (gains[:, 0], differences), lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile"
    )
    assert many["effect"] == pytest.approx(gains[:, 0].sum() / differences.sum(), abs=1e-6)
    assert (many["low"], many["high"]) == pytest.approx(tuple(expected.confidence_interval), abs=0.008)
    assert one == {"effect": pytest.approx(2 / differences[0], abs=1e-6), "low": None, "high": None, "pairs": 1}


ROW = ['He said "hi".', "She left, sadly.", "Él salió.", "Ella salió."]


def sentences_in(path):
    return [[*row.sources, *row.translations] for row in as_pairs(path).rows]


@pytest.mark.parametrize(
    "saved",
    [
        "\t".join(ROW),
        "\ufeff" + "\t".join(ROW) + "\t\r\n\r\n",
        "source\tother source\ttranslation\tother translation\n\n" + "\t".join(ROW),
        "clean\tcorrupted\tcorrect\tincorrect\n" + "\t".join(ROW),
        "source\ttranslation\tother source\tother translation\n" + "\t".join(ROW[::2] + ROW[1::2]),
        '"He said ""hi"".","She left, sadly.",Él salió.,Ella salió.\n',
        "src1\tsrc2\ttgt1\ttgt2\n" + "\t".join(ROW).replace("É", "E\u0301"),
        '"He said ""hi""."\t"She left, sadly."\tÉl salió.\tElla salió.\n',
        '"He said ""hi""."\t"She left, sadly."\t"Él salió."\t"Ella salió."\n',
    ],
)
def test_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "pairs.tsv").write_bytes(saved.encode())
    assert sentences_in(tmp_path / "pairs.tsv") == [ROW]


def test_quotation_marks_of_a_sentence_stay(tmp_path):
    rows = [['"Go!" he said.', '"Go!" she said.', '"Vete', '"Idos"'], ["a", "b", "c", "d"]]
    path = write_lines(tmp_path / "pairs.tsv", map("\t".join, rows))
    assert sentences_in(path) == rows


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("He ran.\tHe  ran.\tCorrió.\tCorría.", "the two sources are equal"),
        ("He ran.\tHe ran .\tCorrió.\tCorría.", "the model reads the two sources alike"),
        ("He ran.\tShe ran.\tCorrió.\tCorrió.", "the two translations are equal"),
        ("He ran.\tShe ran.\tCorrió 你\tCorrió 好", "the model reads the two translations alike"),
        ("He ran.\tShe ran.\tCorrió él\tCorrió 好", "the translations part at a word that the model does not know"),
        ("He ran.\t\tÉl corrió.\tElla corrió.", "a source is blank"),
    ],
    ids=range(6),
)
def test_a_pair_that_poses_no_choice_is_left_out_and_counted(transformer, row, reason, tmp_path):
    path = write_lines(tmp_path / "pairs.tsv", ["\t".join(GENDER[0]), row, "\t".join(GENDER[1])])
    options = {"sites": "decoder.1.cross_heads", "by": "head"}
    result = patch_activations(transformer, path, **options)
    assert result.heads == patch_activations(transformer, GENDER[:2], **options).heads
    assert ([pair.line for pair in result.pairs], result.left_out) == ([0, 2], {reason: 1})
    assert f"1 of 3 pairs is left out: 1 because {reason}." in result.findings()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*GENDER, ["He ran.,She ran.,Él corrió.,Ella corrió."]], "pairs.tsv, line 5 has 1 column"),
        (
            [*GENDER, ["He ran.", "She ran.", "Él corrió.", "no " * 1030]],
            "pairs.tsv, line 5 is longer than the model's",
        ),
        ([pair[::2] + pair[1::2] for pair in GENDER], "columns . and . are nearly the same sentences"),
    ],
    ids=range(3),
)
def test_bad_pairs_are_refused(transformer, rows, message, tmp_path):
    path = write_lines(tmp_path / "pairs.tsv", map("\t".join, rows))
    with pytest.raises(InputError, match=message):
        patch_activations(transformer, path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_pairs_without_a_difference_or_the_wrong_way_round(transformer, caplog):
    source, other, translation, other_translation = GENDER[0]
    swapped = (source, other, other_translation, translation)
    with pytest.raises(InputError, match="nothing to restore"):
        patch_activations(transformer, [GENDER[0], swapped], sites="encoder")
    patch_activations(transformer, [swapped], sites="encoder", confirm=0)
    assert "check the order of the columns" in caplog.text


def test_an_interrupted_run_carries_on(transformer, tmp_path, monkeypatch):
    options = {"sites": "encoder,decoder.1.cross_heads", "confirm": 2}
    survey, surveyed = study.survey, []

    def interrupted(group, *more):
        if len(surveyed) == 1:
            surveyed.append(None)
            raise KeyboardInterrupt
        surveyed.append(group.pairs[0].line)
        return survey(group, *more)

    whole = patch_activations(transformer, GENDER, **options)
    monkeypatch.setattr(study, "survey", interrupted)
    with pytest.raises(KeyboardInterrupt):
        patch_activations(transformer, GENDER, tmp_path, **options)
    assert not (tmp_path / "patching.json").exists()
    assert (
        patch_activations(transformer, GENDER, tmp_path, **options)
        == whole
        == Patching.read(tmp_path / "patching.json")
    )
    assert len(surveyed) == len(set(surveyed)) > 2
    assert not list(tmp_path.glob(".*.parts"))


@pytest.mark.slow
def test_the_command_and_its_rankings(transformer, transformer_flags, tmp_path, capsys):
    pairs = write_lines(tmp_path / "pairs.tsv", map("\t".join, GENDER))
    command = [*transformer_flags, "--pairs", pairs, "--output", tmp_path / "out"]
    patch_command.main([*map(str, command), "--neuron-site", "decoder.1.cross_heads", "--ranking-site", "encoder"])
    assert "own translation in 4 of 4 pairs" in capsys.readouterr().out
    saved = json.loads((tmp_path / "out" / "patching.json").read_text("utf-8"))
    assert [each["site"] for each in saved["sites"]] == ["encoder", "decoder.1.cross_heads"]
    assert saved["together"]["effect"] > 1.3 * saved["random"]["effect"] > 0 and saved["held_out"]
    assert len(list((tmp_path / "out").glob("patching-*.pdf"))) == 5

    rankings = [load_ranking(tmp_path / "out" / f"patching.{name}.json") for name in ("encoder", "all-sites")]
    assert (list(map(len, rankings)), rankings[0].origin.site) == ([192, 384], "encoder")
    sources, _, references, _ = zip(*GENDER, strict=True)
    for ranking in rankings:
        options = {"amounts": ["100%"], "random_rankings": 0, "beam": 1, "max_len_b": 10}
        sweep = erasure_sweep(transformer, [ranking], sources, references, tmp_path / ranking.name, **options)
        assert sweep.points[0].score.chrf < sweep.untouched.score.chrf / 2

    patch_activations(transformer, GENDER, tmp_path / "out", sites="encoder.0", confirm=0, overwrite=True)
    left = {path.name for path in (tmp_path / "out").glob("[!.]*")}
    assert left == {"patching.json", "patching.csv", "patching.encoder.0.json", "patching.all-sites.json"}
    write_lines(pairs, ["He ran.\tHe ran.\tCorrió.\tCorría."])
    assert "1 because the two sources are equal (first at line 1)" in refusal(patch_command.main, command, capsys)
