"""Steering a model whose sources begin with a prompt, and whose states are very large."""

import itertools

import numpy as np
import pytest
from support import USER_DIR, printed, run

from fairseq_neurons import Property, Steer, control_sweep, intervene, read_states
from fairseq_neurons.control.fitting.rules import fit_picker, picker_scores

WORDS = ("dog", "cat", "house", "book", "door", "car")
LINES = [f"The {a} sees the {b} and a {c}." for a, b, c in itertools.product(WORDS, repeat=3)]


@pytest.mark.slow
def test_a_sweep_on_t5_makes_controllers_that_leave_the_prompt_alone(tiny_t5, tmp_path):
    length = Property.of_sentences("length", lambda line: "odd" if len(line) % 2 else "even")
    options = {"neurons": [2], "betas": [8], "strengths": [1], "updates": 3, "trials": 10, "beam": 1, "max_len_b": 4}
    sweep = control_sweep(tiny_t5, length, LINES, tmp_path, site="encoder", **options)
    path = tmp_path / "to-odd.json"
    (before,) = read_states(tiny_t5, LINES[:1])
    assert before.word_of[0] is None and sweep.controllers["to-odd"].origin.settings["languages"] == "en-es"
    for words, edited in ((None, range(8)), ([1], [1])):
        with intervene(tiny_t5, Steer(path, words=words)):
            (after,) = read_states(tiny_t5, LINES[:1])
        assert np.any(after.values != before.values, axis=1).tolist() == [word in edited for word in before.word_of]

    with intervene(tiny_t5, Steer(path, words=[1], strength=50)):
        expected = tiny_t5.translate(LINES[:3], beam=1)
    model = [tiny_t5.task.cfg.data, "--path", tiny_t5.cfg.common_eval.path, "-s", "en", "-t", "es"]
    flags = ["--user-dir", USER_DIR, "--task", "neuron_translation", "--beam", 1, "--max-len-b", 12]
    flags += ["--controller", path, "--controller-strength", 50, "--at-words", 1]
    result = run("fairseq-interactive", *model, *flags, stdin="\n".join(LINES[:3]))
    assert printed(result, "D") == expected != tiny_t5.translate(LINES[:3], beam=1)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
def test_the_words_are_picked_at_any_scale_of_the_states(scale):
    states = np.random.default_rng(0).normal(size=(400, 6))
    words = scale * (states + 3), states[:, 2] > 0
    assert min(picker_scores(fit_picker(*words, "encoder"), *words).values()) > 0.9
