"""Sparse features: the memory of ranking them, and training beside EleutherAI's sparsify."""

import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring import command, ratio, row, sample, seconds

from fairseq_neurons import TRANSFORMER
from fairseq_neurons.activations.sparse_rows import entry_type
from fairseq_neurons.activations.store import SparseStoreWriter
from fairseq_neurons.runtime.origin import Origin

FEATURES = 8192
ACTIVE = 32
WORDS = 100_000
HELD_OUT = 2000


def write_features(path: Path, seed: int) -> Path:
    """Each word has one feature from each of 32 bands, and a few in a band are much the commonest."""
    random = np.random.default_rng(seed)
    band = FEATURES // ACTIVE
    entries = np.empty(WORDS * ACTIVE, entry_type(np.dtype("float32")))
    entries["word"] = np.arange(WORDS).repeat(ACTIVE)
    entries["neuron"] = (band * (random.random((WORDS, ACTIVE)) ** 2 + np.arange(ACTIVE))).ravel()
    entries["value"] = random.exponential(size=len(entries))
    with path.open("w+b") as file:
        writer = SparseStoreWriter(file, FEATURES, np.dtype("float32"))
        writer.append_entries(entries, WORDS)
        writer.finish(("word",) * WORDS, Origin())
    return path


def ranking(folder: Path) -> None:
    stores = [write_features(folder / f"{seed}.store", seed) for seed in (1, 2)]
    cost = command("fairseq-neurons-rank", *stores, "--output", folder)
    measured = f"{cost.megabytes:,.0f} MB, {cost.seconds:.0f} s; a store has {stores[0].stat().st_size / 1e6:.0f} MB"
    dense = f"a dense store's {4 * WORDS * FEATURES / 1e6:,.0f} MB"
    row("ranking 2 × 8,192 features × 100,000 words", dense, measured, "≤ 4,000 MB", cost.megabytes <= 4000)


class Ours:
    def __init__(self, states: Any, count: int, steps: int) -> None:
        from fairseq_neurons.features.learner import Learner
        from fairseq_neurons.features.settings import FeatureSettings

        self._learner = Learner(states, count, FeatureSettings(active=ACTIVE), steps)
        self.step = self._learner.learn

    def reconstruct(self, states: Any) -> Any:
        return self._learner.result().reconstruct(states)


class Sparsify:
    """What its `Trainer` does with a batch of states. Without a `rate` for Adam, its default optimiser and rate."""

    def __init__(self, states: Any, count: int, steps: int, rate: float | None = None) -> None:
        import torch
        from autoencoders import import_sparsify
        from schedulefree import ScheduleFreeWrapper
        from transformers import get_linear_schedule_with_warmup

        sparsify = import_sparsify()
        torch.manual_seed(0)
        self._coder = sparsify.Sae(states.size(1), sparsify.SaeConfig(num_latents=count, k=ACTIVE))
        self._coder.b_dec.data = states.mean(dim=0)
        self._schedule = None
        self._optimiser: Any
        if rate is None:
            signs = sparsify.sign_sgd.SignSGD(self._coder.parameters(), lr=5e-3 / (count / 2**14) ** 0.5)
            self._optimiser = ScheduleFreeWrapper(signs, momentum=0.95)
            self._optimiser.train()
        else:
            self._optimiser = torch.optim.Adam(self._coder.parameters(), rate)
            self._schedule = get_linear_schedule_with_warmup(self._optimiser, steps // 20, steps)

    def step(self, states: Any) -> None:
        self._coder.set_decoder_norm_to_unit_norm()
        self._coder(states).fvu.backward()
        self._coder.remove_gradient_parallel_to_decoder_directions()
        self._optimiser.step()
        self._optimiser.zero_grad()
        if self._schedule:
            self._schedule.step()

    def reconstruct(self, states: Any) -> Any:
        if not self._schedule:
            self._optimiser.eval()
        return self._coder(states).sae_out.detach()


def states_at(sites: list[str]) -> Iterator[Any]:
    import torch

    from fairseq_neurons import load_model, read_states

    subwords = {"bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    model = load_model(TRANSFORMER, TRANSFORMER / "model1.pt", tokenizer="moses", cpu=True, **subwords)
    text = np.random.default_rng(0).permutation(sample("en")).tolist()
    for site in sites:
        yield torch.from_numpy(np.vstack([each.values for each in read_states(model, text, site=site)]))


def race(states: Any, size: int, steps: int, jobs: list[Callable[[Any], object]]) -> list[float]:
    """Each job gets the same batches, in turns. Returns the mean time of each."""
    from fairseq_neurons.features.pieces import shuffled_rows

    batches = itertools.islice(shuffled_rows(states, size, np.random.default_rng(0)), steps)
    return np.mean([[seconds(partial(job, states[rows])) for job in jobs] for rows in batches], axis=0).tolist()


def variance_left(trainer: Ours | Sparsify, states: Any) -> float:
    return float((trainer.reconstruct(states) - states).square().mean() / states.var(dim=0, correction=0).mean())


def training() -> None:
    import torch

    wide, narrow = states_at(["encoder.1.ffn", "encoder"])
    held_out, states = wide[:HELD_OUT], wide[HELD_OUT:]
    steps = 30
    ours, theirs = Ours(states, FEATURES, steps), Sparsify(states, FEATURES, steps)
    weights = torch.randn(states.size(1), FEATURES)
    own, other, product = race(states, 2048, steps, [ours.step, theirs.step, lambda batch: batch @ weights])
    job = "a training step: 2,048 states, 512 → 8,192 features, 32 active"
    row(job, "sparsify", f"{other / own:.2f} × as fast ({own:.3f} s, {other:.3f} s)", "≥ 1.4 ×", other / own >= 1.4)
    ratio("the same", "its one dense product", own, product, None)
    left, others = variance_left(ours, held_out), variance_left(theirs, held_out)
    row(f"variance left after those {steps} steps", "sparsify", f"{left:.1%}, {others:.1%}", "no more", left <= others)

    held_out, states = narrow[:HELD_OUT], narrow[HELD_OUT:]
    steps = 300
    ours = Ours(states, 1536, steps)
    rivals = [Sparsify(states, 1536, steps, rate) for rate in (None, 0.002, 0.01)]
    race(states, 512, steps, [ours.step, *(each.step for each in rivals)])
    left = variance_left(ours, held_out)
    by_rival = [variance_left(each, held_out) for each in rivals]
    row(
        f"variance left after {steps} steps of 512 states, 192 → 1,536 features",
        "sparsify by default, and with Adam at 0.002 and 0.01",
        ", ".join(f"{each:.1%}" for each in (left, *by_rival)),
        "no more",
        left <= min(by_rival),
    )


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
    ranking(Path(sys.argv[1]))  # before torch is imported: a child inherits our peak memory
    training()
