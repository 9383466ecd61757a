"""Relevance on the paper-size model: beside plain backward passes, and its memory on a long sentence."""

import logging
import sys
from pathlib import Path

from measuring import command, in_turns, ratio, row, seconds, train, write_data, write_lines

from fairseq_neurons import BUNDLE


def words(folder: Path, count: int) -> list[str]:
    """That many words of the source, and of the target."""
    return [" ".join((folder / f"test.en-es.{side}").read_text("utf-8").split()[:count]) for side in ("en", "es")]


def main(folder: Path) -> None:
    train(write_data(folder), folder, "--arch lstm_charcnn")
    path = folder / "checkpoint_last.pt"
    files = [write_lines(folder / name, [line]) for name, line in zip("ab", words(folder, 200), strict=True)]
    flags = ["--input", files[0], "--target", files[1], "--output", folder, "--cpu"]
    long = command("fairseq-neurons-relevance", BUNDLE, "--path", path, *flags)

    import torch  # only now, for the child's memory to be its own

    from fairseq_neurons import load_model, trace_relevance
    from fairseq_neurons.model.architectures import architecture_of
    from fairseq_neurons.model.gradients import frozen

    model, (source, target) = load_model(BUNDLE, path, cpu=True), words(folder, 30)
    tokens, wanted = model.encode(source)[None], model.tgt_dict.encode_line(target, add_if_not_exist=False).long()

    def plain() -> None:
        """One forward pass, then the gradient of each output word's logit by the word vectors alone."""
        inputs, sites = list[torch.Tensor](), architecture_of(model.models[0]).sites()

        def watch(vectors: torch.Tensor) -> torch.Tensor:
            inputs.append(vectors.detach().requires_grad_())
            return inputs[-1]

        with frozen(model), sites["encoder.embeddings"].tap(watch), sites["decoder.embeddings"].tap(watch):
            logits = model.models[0](tokens, torch.tensor([tokens.numel()]), wanted.roll(1)[None])[0][0]
            for logit in logits.gather(1, wanted[:, None])[:-1]:
                torch.autograd.grad(logit, inputs, retain_graph=True)

    times = in_turns(lambda: seconds(lambda: trace_relevance(model, [source], target=[target])), lambda: seconds(plain))
    ratio("relevance of 30 output words, paper-size model", "30 plain backward passes", times[0], times[1], 1.5)
    measured = f"{long.megabytes:,.0f} MB, {long.seconds:.3g} s"
    row("`-relevance` on 200 words a side", "", measured, "≤ 2 GB", long.megabytes <= 2000)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
