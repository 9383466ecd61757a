"""Occlusion, gradient × input and integrated gradients on t5-small, beside inseq.

Both explain the log-probabilities of given translations by the source and the earlier target, from plain text. inseq
gets its sentences, perturbations and steps in batches. It ends with a matrix of tokens, and we with one of words.
"""

import logging
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import inseq
import numpy as np
from measuring import ratio

from fairseq_neurons import load_model, trace_relevance
from fairseq_neurons.relevance.methods import gradients

NAME = "google-t5/t5-small"
PROMPT = "translate English to French: "
PAIRS = {  # model-written
    "The committee supported the efforts of the authorities.": "Le comité a appuyé les efforts des autorités.",
    "The report will be submitted to the Council next year.": "Le rapport sera présenté au Conseil l'année prochaine.",
    "Several delegations asked for more time to study the proposal.": (
        "Plusieurs délégations ont demandé plus de temps pour étudier la proposition."
    ),
    "Many children in the region have no access to water.": (
        "De nombreux enfants de la région n'ont pas accès à l'eau."
    ),
    "The government has adopted a new law on education.": "Le gouvernement a adopté une nouvelle loi sur l'éducation.",
    "We welcome the progress made since the last meeting.": (
        "Nous saluons les progrès réalisés depuis la dernière réunion."
    ),
    "The mission visited three villages in the north.": "La mission a visité trois villages dans le nord.",
    "Prices rose sharply during the first half of the year.": (
        "Les prix ont fortement augmenté au cours du premier semestre."
    ),
}
STEPS = 16
# Our name: theirs, the number of sentences, their options, and the bound on our share of their time.
JOBS = {
    "gradient": ("input_x_gradient", 8, {}, 0.33),
    "occlusion": ("occlusion", 2, {"perturbations_per_eval": 16}, 0.1),
    "integrated-gradients": ("integrated_gradients", 2, {"n_steps": STEPS}, 0.67),
}


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments, **keywords)
    return time.process_time() - start, result


def by_inseq(peer: Any, method: str, sources: list[str], targets: list[str], **options: Any) -> Any:
    """Its blank token is <unk>. Ours is a vector of zeros, and leaves the prompt and the decoder's first input."""
    prompt = len(peer.tokenizer.tokenize(PROMPT))
    prepare = peer.formatter.prepare_inputs_for_attribution

    def with_our_blank(*arguments: Any, **keywords: Any) -> Any:
        batch = prepare(*arguments, **keywords)
        for side, start in ((batch.sources, prompt), (batch.targets, 1)):
            words = side.input_ids > peer.tokenizer.eos_token_id
            words[:, :start] = False
            side.embedding.baseline_embeds = side.input_embeds.detach() * ~words[..., None]
        return batch

    with mock.patch.object(peer.formatter, "prepare_inputs_for_attribution", with_our_blank):
        return peer.attribute(
            [PROMPT + source for source in sources],
            targets,
            method=method,
            attribute_target=True,
            attributed_fn_args={"logprob": True},
            show_progress=False,
            **options,
        )


def words_of(tokens: list[Any], first: int) -> np.ndarray:
    """Tokens × words, of which the first begins at the token `first`. End-of-sentence is none."""
    starts = np.cumsum([each.token.startswith("▁") for each in tokens[first:-1]])
    return np.pad(np.eye(starts[-1])[starts - 1], [(first, 1), (0, 0)])


def difference(trace: Any, theirs: Any, prompt: int, *, occluded: bool) -> float:
    """The largest between the two matrices of source words, as a share of the largest amount.

    inseq blanks one token at a time and drops the sign, so occlusion is compared on words of one token.
    """
    ours = trace.output.source * trace.output.scale[:, None]
    source = words_of(theirs.source, prompt)
    target = words_of(theirs.target, 1)[1:]
    by_token = theirs.source_attributions.detach().numpy()
    by_word = target.T @ (by_token if occluded else by_token.sum(axis=2)).T @ source
    if occluded:
        single = np.ix_(target.sum(axis=0) == 1, source.sum(axis=0) == 1)
        ours, by_word = np.abs(ours[single]), by_word[single]
    return float(np.abs(ours - by_word).max() / np.abs(ours).max())


def main() -> None:
    model = load_model(NAME, source_lang="en", target_lang="fr", cpu=True)
    peer = inseq.load_model(NAME, "input_x_gradient", device="cpu")
    peer.model.requires_grad_(False)
    prompt = len(peer.tokenizer.tokenize(PROMPT))
    trace_relevance(model, ["Yes."], target=["Oui."], method="gradient")  # so that neither pays for starting
    by_inseq(peer, "input_x_gradient", ["Yes."], ["Oui."])
    for method, (their_name, count, options, bound) in JOBS.items():
        sources, targets = (list(side)[:count] for side in (PAIRS, PAIRS.values()))
        steps = options.get("n_steps")
        with mock.patch.object(gradients, "PAST_THE_JUMP", 0):  # inseq's line, which costs the same as ours
            our_time, ours = timed(trace_relevance, model, sources, target=targets, method=method, steps=steps)
        their_time, theirs = timed(by_inseq, peer, their_name, sources, targets, **options)
        both = zip(ours.traces, theirs.sequence_attributions, strict=True)
        largest = max(difference(*each, prompt, occluded=method == "occlusion") for each in both)
        if not largest < 0.01:
            raise SystemExit(f"{method} differs from inseq's by {largest:.2g} of its largest amount")
        job = f"`{method}` of {count} sentences on t5-small"
        ratio(job, f"inseq, equal within {largest:.0e}", our_time, their_time, bound)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
