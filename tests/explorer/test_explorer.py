"""The explorer's server, in this process: its answers against the plain API, its copied code, and its guards."""

import shlex
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from autoencoders import drawn, saved
from browsing import small_bundle
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient
from support import USER_DIR, printed, refusal, run, write_lines
from zoo import LINES

from fairseq_neurons import (
    BUNDLE,
    SetNeurons,
    extract,
    intervene,
    load_edits,
    load_ranking,
    read_states,
    trace_relevance,
)
from fairseq_neurons.cli.explore import main
from fairseq_neurons.demo.explored import default_models, with_what_is_shipped
from fairseq_neurons.explorer.app import MAX_BYTES, make_app
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.explorer.opening import own_model
from fairseq_neurons.explorer.serving import listen
from fairseq_neurons.text.differences import changed_words

pytestmark = pytest.mark.slow

TEXT = "My sister lives in Paris."
PAST = {"op": "steer", "controller": "to-past", "strength": 1.15}
SET = {"op": "set", "site": "encoder", "neurons": [18], "value": -40.0, "words": [2]}
ERASE = {"op": "erase", "site": "encoder", "neurons": [90]}
NO_HEADS = [{"op": "erase-heads", "site": "decoder.1.cross_heads", "heads": [head]} for head in range(3)]


def client_of(subjects):
    return TestClient(make_app(subjects, "secret"), "http://127.0.0.1:8765", headers={"Authorization": "token secret"})


@pytest.fixture(scope="module")
def subjects():
    return {subject.name: subject for subject in small_bundle()}


@pytest.fixture(scope="module")
def client():
    return client_of(small_bundle())


def ask(client, question, model="lstm1", status=200, **fields):
    response = client.post(f"/api/{question}", json={"model": model, **fields})
    assert response.status_code == status, response.text
    return response.json()


def printed_by(copied, folder):
    """The translations that a copied command prints. It is split as a shell would split it."""
    script = copied.replace("\\\n", "").replace("$(fairseq-neurons-user-dir)", str(USER_DIR))
    *preparing, translating = script.splitlines()
    for line in preparing:
        run(*shlex.split(line), cwd=folder)
    _, _, typed, _, *command = shlex.split(translating)
    return printed(run(*command, stdin=f"{typed}\n", cwd=folder), "D")


def listed(answer):
    return [row["unit"] for row in answer["groups"][0]["units"]]


@pytest.mark.parametrize("name", ["lstm1", "transformer"])
def test_words_and_probabilities_are_fairseqs(client, subjects, name):
    model = subjects[name].model
    shown = ask(client, "translation", name, text=TEXT)["untouched"]
    (best, *_), *_ = model.generate([model.encode(TEXT)], beam=5)
    assert shown["line"] == model.decode(best["tokens"])
    total = np.prod([word["probability"] for word in shown["words"]])
    assert total == pytest.approx(float(best["positional_scores"][:-1].sum().exp()), rel=1e-3)
    probabilities = [probability for _, probability in shown["words"][0]["pieces"][0]["alternatives"]]
    assert len(probabilities) == 5 and probabilities == sorted(probabilities, reverse=True)


def test_an_edit_marks_the_changed_word_and_is_traced(client, subjects):
    answer = ask(client, "translation", text=TEXT, edits=[PAST])
    changed = [[word["text"] for word in answer[side]["words"] if word["changed"]] for side in ("untouched", "edited")]
    assert changed == [["vive"], ["vivía"]]
    model = subjects["lstm1"].model
    with intervene(model, SetNeurons({18: -40}, words=[2])):
        (trace,) = trace_relevance(model, [TEXT], method="occlusion").traces
    traced = ask(client, "attribution", text=TEXT, edits=[SET], method="occlusion")
    np.testing.assert_allclose([word["source"] for word in traced["words"]], trace.shown().output.source, atol=1e-5)
    assert not any(word["target"][place] for place, word in enumerate(traced["words"]))


@given(st.lists(st.sampled_from("abc"), max_size=8), st.lists(st.sampled_from("abc"), max_size=8))
def test_unmarked_words_are_the_same_on_both_sides(words, others):
    sides = zip((words, others), changed_words(words, others), strict=True)
    first, second = ([word for word, flag in zip(side, flags, strict=True) if not flag] for side, flags in sides)
    assert first == second and (words != others or first == words)


def test_values_and_top_words_are_those_of_a_store(client, subjects, tmp_path):
    subject = subjects["lstm1"]
    own = extract(subject.model, [TEXT], tmp_path / "own.store").activations
    corpus = extract(subject.model, subject.corpus.text, tmp_path / "corpus.store")
    values = np.array(corpus.activations)
    np.testing.assert_allclose(ask(client, "values", site="encoder", unit=7, text=TEXT)["values"], own[:, 7], atol=1e-5)

    excited = ask(client, "units", site="encoder", word={"text": TEXT, "place": 2})
    assert listed(excited)[0] == np.abs((own[2] - values.mean(axis=0)) / values.std(axis=0)).argmax()
    assert listed(ask(client, "units", site="encoder", order="Variance"))[0] == values.var(axis=0).argmax()
    words = np.array([word.lower() for sentence in corpus.sentences() for word in sentence])
    on_the = (values[words == "the"].mean(axis=0) - values.mean(axis=0)) / values.std(axis=0)
    assert listed(ask(client, "units", site="encoder", search={"word": "The"}))[0] == np.abs(on_the).argmax()
    assert listed(ask(client, "units", site="encoder", search={"unit": 12})) == [12]
    assert listed(ask(client, "units", site="encoder", search={"word": "zzz"})) == []
    titles = [order["title"] for order in ask(client, "corpus", site="encoder")["orders"]]
    first = listed(ask(client, "units", site="encoder", search={"orders": [x for x in titles if "position" in x]}))[0]
    matches = ask(client, "facts", site="encoder", unit=first)["entry"]["matches"]
    assert any(match["property"].startswith("position") for match in matches)


def test_a_decoder_word_is_edited_where_it_was_clicked(client):
    text = "Yes, my sister lives in Paris."
    words = ask(client, "translation", text=text)["untouched"]["words"]
    assert words[0]["text"].endswith(",") and [word["numbers"] for word in words[:2]] == [[0, 1], [2]]
    assert ask(client, "values", site="decoder", unit=0, text=text)["words"] == [word["text"] for word in words]
    edit = {"op": "set", "site": "decoder", "neurons": 0, "value": 500, "words": words[2]["numbers"]}
    edited = ask(client, "translation", text=text, edits=[edit])["edited"]
    assert [word["text"] for word in edited["words"][:3]] == [word["text"] for word in words[:3]]


def test_an_edit_that_is_never_reached_is_idle_and_is_not_copied(client):
    edits = [SET | {"site": "decoder", "words": [90]}, PAST]
    answer = ask(client, "translation", text=TEXT, edits=edits)
    assert answer["idle"] == [0] and "vivía" in answer["edited"]["line"]
    assert ask(client, "recipes", text=TEXT, edits=edits) == ask(client, "recipes", text=TEXT, edits=[PAST])
    assert ask(client, "attribution", text=TEXT, edits=edits, method="lrp")["translation"][2] == "vivía"


def test_steering_the_picked_words_is_steering_by_the_rule(client):
    picked = ask(client, "picks", text=TEXT)
    assert picked["to-past"] == [2] and picked["to-present"] == []
    by_rule, by_hand = (ask(client, "translation", text=TEXT, edits=[x]) for x in (PAST, PAST | {"words": [2]}))
    assert by_rule == by_hand


def test_heads_patching_and_lenses(client):
    head = ask(client, "values", "transformer", site="decoder.1.cross_heads", heads=True, unit=1, text=TEXT)
    weights = np.array(head["attention"]["weights"])
    assert weights.shape == (len(head["attention"]["rows"]), len(head["attention"]["columns"]))
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-2)

    encoder = ask(client, "patching", "transformer", text=TEXT, other="My sister lived in Paris.")["maps"][0]
    effects = {row["site"]: dict(zip(encoder["columns"], row["effects"], strict=True)) for row in encoder["rows"]}
    assert effects["encoder"]["all"] == pytest.approx(1, abs=1e-3)
    assert effects["encoder.embeddings"]["lives"] == pytest.approx(1, abs=1e-3)
    assert effects["encoder.embeddings"]["sister"] == pytest.approx(0, abs=1e-3)

    lenses = ask(client, "lenses", "transformer", text=TEXT)
    assert not any(word["changed"] for word in lenses["encoder"]["layers"][-1]["words"])
    assert [guess["text"] for guess in lenses["decoder"]["layers"][-1]["guesses"]] == lenses["decoder"]["tokens"]


@pytest.mark.parametrize(
    ("name", "edits", "as_flags"),
    [
        ("lstm1", [ERASE, PAST | {"words": [2]}, SET], True),
        ("lstm1", [SET, PAST, ERASE | {"site": "decoder.0", "words": [1]}], False),
        ("transformer", NO_HEADS, True),
    ],
)
def test_what_is_copied_gives_the_same_translation(client, subjects, name, edits, as_flags, tmp_path, capsys):
    text = 'My sister\'s dog lives in "Paris" for $5.'
    shown = ask(client, "translation", name, text=text, edits=edits)
    wanted = shown["edited"]["line"]
    assert wanted != shown["untouched"]["line"]
    code = {each["name"]: each["code"] for each in ask(client, "recipes", name, text=text, edits=edits)["recipes"]}
    (tmp_path / "edits.jsonl").write_text(code["file"], "utf-8")

    assert ("--interventions" not in code["command"]) == as_flags
    assert printed_by(code["command"], tmp_path) == [wanted]

    model = subjects[name].model
    with intervene(model, load_edits(tmp_path / "edits.jsonl")):
        assert model.translate(text) == wanted
    capsys.readouterr()
    exec(code["python"], {})
    assert capsys.readouterr().out == f"{wanted}\n"


def test_two_visitors_do_not_disturb_each_other(client, subjects):
    model, jobs = subjects["lstm1"].model, [{"neurons": unit, "value": 30.0} for unit in range(8)]
    with ThreadPoolExecutor(4) as pool:
        reading = pool.submit(ask, client, "units", site="encoder.embeddings")
        answers = list(pool.map(lambda job: ask(client, "translation", text=TEXT, edits=[SET | job]), jobs))
    assert listed(reading.result()) and len({answer["edited"]["line"] for answer in answers}) > 1
    for job, answer in zip(jobs, answers, strict=True):
        with intervene(model, SetNeurons({job["neurons"]: job["value"]}, words=[2])):
            assert answer["edited"]["line"] == model.translate(TEXT)


def test_a_checkpoint_of_ones_own_with_its_results(rankings, tmp_path):
    arguments = ["--cpu", str(BUNDLE), "--tokenizer=moses", "--beam", "1"]
    files = GivenFiles.read([rankings, BUNDLE / "to-past.json"], write_lines(tmp_path / "corpus", [TEXT] * 3))
    own = client_of([own_model(str(BUNDLE / "model1.pt"), arguments, files)])
    (described,) = own.post("/api/models").json()["models"]
    assert [each["name"] for each in described["controllers"]] == ["to-past"] and described["example"] == TEXT
    assert listed(ask(own, "units", "model", site="encoder"))[:5] == [
        *load_ranking(rankings / "model1.maxcorr.json").top(5)
    ]
    assert "beam=1" in ask(own, "recipes", "model", text=TEXT)["recipes"][-1]["code"]

    bare = client_of([own_model(str(BUNDLE / "model2.pt"), arguments, GivenFiles())])
    assert listed(ask(bare, "units", "model", site="encoder"))[:3] == [0, 1, 2]
    assert "--corpus" in ask(bare, "facts", "model", site="encoder", unit=0)["note"]


@pytest.mark.parametrize("kind", ["fconv", "tagged"])
def test_other_architectures_answer_every_question(zoo, kind, tmp_path):
    data, _, path, *flags = map(str, zoo.flags(kind))
    files = GivenFiles.read([], write_lines(tmp_path / "corpus", LINES))
    own = client_of([own_model(path, [f"{data}/", *flags, "--cpu"], files)])
    (described,) = own.post("/api/models").json()["models"]
    sentence = {"text": LINES[0], "edits": [SET | {"neurons": 1}]}
    shown = ask(own, "translation", "model", **sentence)
    for method in described["methods"]:
        traced = ask(own, "attribution", "model", **sentence, method=method["name"])
        assert traced["translation"] == shown["edited"]["line"].split()
    for site in (described["sites"][0], described["sites"][-1]):
        assert len(listed(ask(own, "units", "model", site=site["name"], wait=False))) == site["width"]
        values = ask(own, "values", "model", site=site["name"], unit=0, text=LINES[0])
        assert len(values["words"]) == len(values["values"]) > 0
    assert all(view["layers"] or view["note"] for view in ask(own, "lenses", "model", **sentence).values())
    command = ask(own, "recipes", "model", **sentence)["recipes"][0]["code"]
    assert printed_by(command, tmp_path) == [shown["edited"]["line"]]


def test_t5_by_its_name_has_no_prefix_among_its_words_and_copies_code_that_runs(hub, tmp_path, capsys):
    name = str(hub.folder("t5"))
    text, other = "The dog sees the cat.", "The cat sees a house."
    files = GivenFiles.read([], write_lines(tmp_path / "corpus", [text, other] * 2))
    explored = own_model(None, [name, "-s", "en", "-t", "es", "--max-len-b", "8", "--beam", "1", "--cpu"], files)
    own = client_of([explored])
    (described,) = own.post("/api/models").json()["models"]
    sentence = {"text": text, "edits": [SET | {"neurons": "0-11", "words": [0]}]}
    shown = ask(own, "translation", "model", **sentence)
    wanted = shown["edited"]["line"]
    assert shown["source"] == text.split() and wanted != shown["untouched"]["line"]
    for method in described["methods"]:
        traced = ask(own, "attribution", "model", **sentence, method=method["name"])
        assert {len(word["source"]) for word in traced["words"]} == {5}
    heads = {"site": "encoder.1.heads", "heads": True}
    head = ask(own, "values", "model", **heads, unit=0, text=text)
    assert head["words"] == text.split() and len(listed(ask(own, "units", "model", **heads, wait=False))) == 3
    assert [label[0] for label in head["attention"]["columns"][: explored.prefix + 1]] == [*"(" * explored.prefix, "T"]
    columns = ask(own, "patching", "model", text=text, other=other)["maps"][0]["columns"]
    assert columns == [*text.split(), "(prefix, end)", "all"]
    lenses = ask(own, "lenses", "model", **sentence)
    assert all(view["layers"] for view in lenses.values()) and "▁" not in "".join(lenses["decoder"]["tokens"])

    code = {each["name"]: each["code"] for each in ask(own, "recipes", "model", **sentence)["recipes"]}
    assert explored.model.task.cfg.data not in str([code, described])
    assert [" ".join(line.split()) for line in printed_by(code["command"], tmp_path)] == [wanted]
    capsys.readouterr()
    exec(code["python"], {})
    assert capsys.readouterr().out.split() == wanted.split()


def test_a_model_of_plain_english_gets_the_bundled_sample():
    plain, tokenised = (
        with_what_is_shipped(own_model(str(BUNDLE / "model1.pt"), [str(BUNDLE), *flags], GivenFiles()))
        for flags in (["--tokenizer", "moses"], [])
    )
    assert "bundled sample" in plain.corpus.text.name and plain.example == TEXT and "to-past" in plain.controllers
    assert tokenised.corpus.text is None


def test_features_are_a_site_whose_edits_can_be_copied(tmp_path, capsys):
    folder = saved(drawn(192), tmp_path / "features")
    arguments = [str(BUNDLE), "--tokenizer", "moses", "--cpu", "--features", f"encoder={folder}"]
    corpus = write_lines(tmp_path / "corpus", [TEXT, "My dog lives here."] * 5)
    explored = own_model(str(BUNDLE / "model1.pt"), arguments, GivenFiles.read([], corpus))
    own, at = client_of([explored]), {"site": explored.description["first_site"]}
    values = read_states(explored.model, [TEXT], site="encoder.features", per="word")[0].values
    firing = listed(ask(own, "units", "model", **at, word={"text": TEXT, "place": 2}))
    assert firing == np.argsort(-values[2])[: (values[2] > 0).sum()].tolist()
    assert set(listed(ask(own, "units", "model", **at, search={"word": "Paris"}))) == set(np.flatnonzero(values[4]))
    facts = ask(own, "facts", "model", **at, unit=firing[0])
    assert facts["entry"]["fires"] > 0 and facts["largest"] >= values[2].max() - 1e-3

    sentence = {"text": TEXT, "edits": [SET | at | {"neurons": firing[:1], "value": 50}]}
    shown = ask(own, "translation", "model", **sentence)
    command, _, python = (each["code"] for each in ask(own, "recipes", "model", **sentence)["recipes"])
    capsys.readouterr()
    exec(python, {})
    assert [capsys.readouterr().out.strip()] == printed_by(command, tmp_path) == [shown["edited"]["line"]]
    assert shown["edited"]["line"] != shown["untouched"]["line"]
    assert "--features" not in ask(own, "recipes", "model", text=TEXT, edits=[SET])["recipes"][0]["code"]


def test_it_opens_on_t5_small_in_three_languages(t5_small):
    opening = default_models(GivenFiles(), ["--cpu"])
    own = client_of(opening.models)
    names = [each.name for each in opening.models]
    lines = [ask(own, "translation", name, text="The house is small.")["untouched"]["line"] for name in names[:3]]
    assert lines == ["La maison est petite.", "Das Haus ist klein.", "Casa este mică."]
    assert names[3:] == ["lstm1", "lstm2", "lstm3", "transformer"] and not opening.notice
    past = ask(own, "translation", names[0], text=opening.models[0].example, edits=[PAST | {"strength": None}])
    assert past["edited"]["line"] == "Mon frère travaillait à Paris."
    informal = {"text": "Do you have a minute?", "edits": [{"op": "steer", "controller": "to-informal"}]}
    assert ask(own, "translation", names[1], **informal)["edited"]["line"] == "Hast du eine Minute?"
    assert ask(own, "picks", names[1], **informal)["to-informal"] == [1]


def test_it_answers_only_to_its_token_its_host_and_its_own_files(client):
    assert client.get("/?token=secret").status_code == 200
    assert client.get("/").status_code == client.get("/?token=sécret").status_code == 403
    assert client.post("/api/models", headers={"Authorization": "token wrong"}).status_code == 403
    assert client.get("/?token=secret", headers={"Host": "localhost:9000"}).status_code == 200
    assert client.get("/?token=secret", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert client.get("/static/main.js").headers["content-type"].startswith("text/javascript")
    for path in ("/static/..%2Fapp.py", "/shared/page.html", "/static/gone.js"):
        assert client.get(path).status_code == 404
    by_path = PAST | {"controller": str(BUNDLE / "to-past.json")}
    assert "no controller" in ask(client, "translation", text=TEXT, edits=[by_path])["problem"]
    assert client.post("/api/translation", content=iter([b" " * MAX_BYTES, b"{}"])).status_code == 413


@pytest.mark.parametrize(
    ("question", "fields", "words"),
    [
        ("translation", {"text": " "}, "The sentence cannot be used: it is empty"),
        ("translation", {"text": "a " * 101}, "100 words"),
        ("translation", {"text": TEXT, "model": "gone"}, "There is no model"),
        ("recipes", {"text": TEXT, "edits": [SET | {"value": "NaN"}]}, 'Edit 1: "value" cannot be'),
        ("recipes", {"text": TEXT, "edits": [SET, SET | {"value": 1e30}]}, "Edit 2: the value is too large"),
        ("recipes", {"text": TEXT, "edits": [SET | {"neurons": 192}]}, "use 0 to 191"),
        ("lenses", {"text": TEXT, "edits": [{"op": "project", "directions": "d.npy"}]}, "reads no file"),
        ("translation", {"text": TEXT, "path": "x"}, "'path'"),
        ("values", {"text": TEXT, "site": "encoder", "unit": 192}, "use 0 to 191"),
        ("units", {"site": "encoder", "heads": True}, "has no heads"),
        ("units", {"site": "nowhere"}, "no site"),
        ("attribution", {"text": TEXT, "method": "guess"}, "guess"),
        ("patching", {"text": TEXT, "other": TEXT}, "Both sentences"),
    ],
)
def test_a_bad_request_gets_one_line(client, question, fields, words):
    problem = ask(client, question, status=400, **fields)["problem"]
    assert words in problem and "\n" not in problem


@settings(max_examples=12)
@given(st.text(max_size=20))
def test_no_text_breaks_the_server(client, text):
    response = client.post("/api/translation", json={"model": "transformer", "text": text})
    assert response.status_code in (200, 400)


def test_the_command_refuses_in_one_line(rankings, capsys):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1" and taken.family == socket.AF_INET
        assert f"port {port} is in use" in refusal(main, ["--port", port], capsys)
    assert "give a model's name or folder" in refusal(main, ["--beam", 1, "--port", 0], capsys)
    assert "give it too" in refusal(main, ["--features", "mine"], capsys)
    assert "no such file" in refusal(main, ["--port", 0, "--results", "gone"], capsys)
    third = [BUNDLE, "--path", BUNDLE / "model3.pt", "--tokenizer", "moses", "--port", 0]
    assert "another model" in refusal(main, [*third, "--results", rankings], capsys)
