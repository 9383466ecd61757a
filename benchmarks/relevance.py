"""Relevance beside plain backward passes, its memory on a long sentence, and ALTI+ beside stopes."""

import logging
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from measuring import command, in_turns, ratio, row, sample, seconds, train, write_data, write_lines

from fairseq_neurons import BUNDLE


def words(folder: Path, count: int) -> list[str]:
    """That many words of the source, and of the target."""
    return [" ".join((folder / f"test.en-es.{side}").read_text("utf-8").split()[:count]) for side in ("en", "es")]


def alti() -> None:
    """Both start from plain text. stopes ends with a matrix of tokens, and we go on to words and flags."""
    from stopes.eval.alti.alti_metrics.alti_metrics_utils import compute_alti_nllb
    from stopes.eval.alti.wrappers.transformer_wrapper import FairseqTransformerHub

    from fairseq_neurons import load_model, trace_relevance
    from fairseq_neurons.demo import TRANSFORMER

    flags = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes", "cpu": True}
    model, other = (load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **flags) for _ in range(2))
    theirs = FairseqTransformerHub(other.cfg, other.task, other.models)
    theirs.cfg = {"model": Namespace(encoder_normalize_before=True, decoder_normalize_before=True)}

    def by_us(sources: list[str], targets: list[str]) -> None:
        trace_relevance(model, sources, target=targets, method="alti")

    def by_stopes(sources: list[str], targets: list[str]) -> None:
        for source, target in zip(sources, targets, strict=True):
            compute_alti_nllb(theirs, source, target)

    our_times = []
    their_times = []
    for start in range(0, 500, 100):  # new sentences in each round, so that neither side gains from a cache
        texts = [sample(language)[start : start + 100] for language in ("en", "es")]
        our_times.append(seconds(partial(by_us, *texts)))
        their_times.append(seconds(partial(by_stopes, *texts)))
    ratio("ALTI+ of 100 sentences, bundled Transformer", "stopes", median(our_times), median(their_times), 0.33)


def main(folder: Path) -> None:
    train(write_data(folder), folder, "--arch lstm_charcnn")
    path = folder / "checkpoint_last.pt"
    files = [write_lines(folder / name, [line]) for name, line in zip("ab", words(folder, 200), strict=True)]
    flags = ["--input", files[0], "--target", files[1], "--method", "lrp", "--output", folder / "long", "--cpu"]
    long = command("fairseq-neurons-relevance", BUNDLE, "--path", path, *flags)

    import torch  # only now, for the child's memory to be its own

    from fairseq_neurons import load_model, trace_relevance
    from fairseq_neurons.model.architectures import architecture_of
    from fairseq_neurons.model.running.gradients import frozen

    model = load_model(BUNDLE, path, cpu=True)
    source, target = words(folder, 30)
    tokens = model.encode(source)[None]
    wanted = model.tgt_dict.encode_line(target, add_if_not_exist=False).long()

    def plain() -> None:
        """One forward pass, then the gradient of each output word's logit by the word vectors alone."""
        inputs = list[torch.Tensor]()
        sites = architecture_of(model.models[0]).sites()

        def watch(vectors: torch.Tensor) -> torch.Tensor:
            inputs.append(vectors.detach().requires_grad_())
            return inputs[-1]

        with frozen(model), sites["encoder.embeddings"].tap(watch), sites["decoder.embeddings"].tap(watch):
            logits = model.models[0](tokens, torch.tensor([tokens.numel()]), wanted.roll(1)[None])[0][0]
            for logit in logits.gather(1, wanted[:, None])[:-1]:
                torch.autograd.grad(logit, inputs, retain_graph=True)

    by_lrp = partial(trace_relevance, model, [source], target=[target], method="lrp")
    times = in_turns(lambda: seconds(by_lrp), lambda: seconds(plain))
    ratio("relevance of 30 output words, paper-size model", "30 plain backward passes", times[0], times[1], 1.5)
    measured = f"{long.megabytes:,.0f} MB, {long.seconds:.3g} s"
    row("`-relevance` on 200 words a side", "", measured, "≤ 2 GB", long.megabytes <= 2000)
    alti()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
