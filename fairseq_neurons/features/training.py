"""`train_features`: from a text to a sparse autoencoder of one site."""

import itertools
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.features.fidelity import FidelityCheck, Fit, StandIn, on_principal_components
from fairseq_neurons.features.learner import Learner
from fairseq_neurons.features.pieces import Buffer, PieceReader, plan_buffers, shuffled_rows
from fairseq_neurons.features.results import Features, Size
from fairseq_neurons.features.settings import FEWEST_STEPS, FeatureSettings
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.features.files import RECORD, SETTINGS, WEIGHTS, write_autoencoder
from fairseq_neurons.model.features.site import ENDING, host_of
from fairseq_neurons.model.inputs.parallel import ParallelText, nothing_to_read
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import replacing, writes
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import TextLike

logger = logging.getLogger(__name__)

PIECES_A_FEATURE = 10  # the least
FEWEST_SENTENCES = 50
_HELD_OUT = 0.1  # of the sentences
_MOST_HELD_OUT = 2000
_TRANSLATED = 200  # of those
_SECONDS_BETWEEN_SAVES = 20


@writes(SETTINGS, WEIGHTS, RECORD, "features.csv")
def train_features(
    model: GeneratorHubInterface,
    text: TextLike,
    output: AnyPath,
    *,
    site: str = FeatureSettings.site,
    target: TextLike | None = None,
    count: int | None = FeatureSettings.count,
    active: int = FeatureSettings.active,
    steps: int | None = FeatureSettings.steps,
    step_size: int = FeatureSettings.step_size,
    learning_rate: float = FeatureSettings.learning_rate,
    seed: int = FeatureSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
) -> Features:
    """Train a TopK sparse autoencoder (Gao et al. 2024) on a site's state at every piece of a text.

    `load_model(..., features=output)` then gives the model the site SITE.features.

    Args:
        model: What `load_model` returned. Training runs on its device.
        text: A file, or a list of sentences. Some are held out, to measure the result.
        output: A folder, which sparsify can open too. An interrupted run carries on where it stopped.
        site: Whose states are learned.
        target: The text's translation, which a decoder site reads and the result is scored against. By default it is
            the model's own.
        count: The number of features. By default there are 8 for each neuron.
        active: The most features that fire on one piece.
        steps: Of training. By default they make one pass over the text, and are at least 1,000.
        step_size: The pieces in a step.
        learning_rate: Of Adam, for weights of length 1.
        seed: Of the held-out sentences, the first weights and the order.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.

    Returns:
        How much the features miss on the held-out sentences, beside as many principal components.
    """
    if output is None:
        raise InputError("features are kept in a folder: give one as the output")
    settings = FeatureSettings(site, count, active, steps, step_size, learning_rate, seed)
    if settings.site.endswith(ENDING):
        raise InputError(f"features are trained on a site of the model: give {host_of(settings.site)}")
    with working(model):
        parallel = ParallelText(model, text, target)
        reader = PieceReader(parallel, settings.site)
        plan = _Plan.of(reader, settings)
        job = [plan.settings.saved(), [each.fingerprint for each in (parallel.source, parallel.target) if each]]
        with resumable_on(model, Path(output, ".features.parts"), job) as parts:
            trained = _Training(reader, plan, parts).run(progress)
            logger.info("scoring on the held-out sentences")
            result = _measured(reader, plan, trained)
            if team().leads:
                with replacing(output) as staging:
                    write_autoencoder(trained.autoencoder, staging)
                    result.write(staging)
    return result


@dataclass(frozen=True)
class _Plan:
    settings: FeatureSettings  # with the defaults worked out
    count: int
    held_out: list[int]  # lines
    buffers: list[Buffer]

    @classmethod
    def of(cls, reader: PieceReader, settings: FeatureSettings) -> "_Plan":
        count = settings.count_for(reader.site.width)
        source = reader.text.source
        held_out, lines = _split(reader.text, settings.seed)
        sample = lines[:_TRANSLATED]
        pieces_a_line = sum(map(len, reader.read(sample))) / len(sample)
        if not pieces_a_line:
            raise nothing_to_read(source)
        distinct = pieces_a_line * len({source.lines[line] for line in lines})
        if distinct < PIECES_A_FEATURE * count:
            affordable = int(distinct // PIECES_A_FEATURE)
            fewer = f", or --count {affordable} or less" if affordable > settings.active else ""
            raise InputError(
                f"{source.name} has about {distinct:,.0f} pieces to train on, without repeated and held-out sentences, "
                f"and {count:,} features need {PIECES_A_FEATURE * count:,}: give more text{fewer}"
            )
        steps = settings.steps or max(math.ceil(pieces_a_line * len(lines) / settings.step_size), FEWEST_STEPS)
        lines = lines[: math.ceil(steps * settings.step_size / pieces_a_line)]  # the steps would reach no more
        buffers = plan_buffers(lines, pieces_a_line * len(lines), reader.site.width, steps, settings.step_size)
        return cls(replace(settings, count=count, steps=steps), count, held_out, buffers)

    @property
    def steps(self) -> int:
        return self.buffers[-1].steps.stop


def _split(text: ParallelText, seed: int) -> tuple[list[int], list[int]]:
    """The held-out lines and the others, both shuffled. No sentence is among both, or held out twice."""
    sentences = text.source.lines
    lines: list[int] = np.random.default_rng(seed).permutation(text.filled).tolist()
    distinct = {sentences[line]: line for line in lines}
    if len(distinct) < FEWEST_SENTENCES:
        raise InputError(
            f"{text.source.name} has {len(distinct)} different sentences, which is too few to train features on: "
            "give thousands"
        )
    held_out = dict(itertools.islice(distinct.items(), min(int(_HELD_OUT * len(distinct)), _MOST_HELD_OUT)))
    return list(held_out.values()), [line for line in lines if sentences[line] not in held_out]


@dataclass(frozen=True)
class _Trained:
    autoencoder: Autoencoder
    components: StandIn
    size: Size


class _Training:
    """Its state is saved now and then, and a resumed run takes the very steps that an unbroken one would."""

    def __init__(self, reader: PieceReader, plan: _Plan, parts: Parts) -> None:
        self._reader = reader
        self._plan = plan
        self._parts = parts
        self._pieces = np.zeros(len(plan.buffers), int)  # of each buffer that has been read
        self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def run(self, progress: bool) -> _Trained:
        plan = self._plan
        saved = self._parts.find("learner")
        learner = None
        done = int(saved.pop("done")) if saved else 0
        if saved:
            self._pieces = saved.pop("pieces")
        with progress_bar("training", plan.steps - done, "steps", wanted=progress) as bar:
            for number, buffer in enumerate(plan.buffers):
                if buffer.steps.stop <= done and buffer is not plan.buffers[-1]:
                    continue
                states = torch.empty(0)  # the last buffer goes before the next comes
                states = self._read(buffer.lines, progress)
                self._pieces[number] = len(states)
                if learner is None:
                    learner = self._first_learner(states, saved)
                    bar.reset()  # or the reading would count as the time of one step
                random = np.random.default_rng([plan.settings.seed, number])
                draws = shuffled_rows(states, plan.settings.step_size, random)
                for step, rows in zip(buffer.steps, draws, strict=False):
                    if step >= done:
                        learner.learn(states[rows])
                        self._save_if_due(learner)
                        bar.update()
        assert learner is not None
        size = Size(sum(len(buffer.lines) for buffer in plan.buffers), int(self._pieces.sum()))
        return _Trained(learner.result(), on_principal_components(states, plan.settings.active), size)

    def _read(self, lines: Sequence[int], progress: bool) -> Tensor:
        with progress_bar("reading", len(lines), "sentences", wanted=progress) as bar:
            batches = list(self._reader.read(lines, bar.update))
        if not batches:
            raise nothing_to_read(self._reader.text.source)
        return torch.cat(batches)

    def _first_learner(self, states: Tensor, saved: dict[str, np.ndarray] | None) -> Learner:
        settings = self._plan.settings
        if not states.var(dim=0).sum() > 0:
            raise InputError(f"the states at {settings.site} are the same at every piece: choose another site")
        learner = Learner(states, self._plan.count, settings, self._plan.steps)
        if saved:
            learner.restore(saved)
        return learner

    def _save_if_due(self, learner: Learner) -> None:
        if time.monotonic() >= self._due or learner.step == self._plan.steps:
            self._parts.save("learner", learner.saved() | {"done": learner.step, "pieces": self._pieces})
            self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES


def _measured(reader: PieceReader, plan: _Plan, trained: _Trained) -> Features:
    text = reader.text
    settings = plan.settings
    autoencoder = trained.autoencoder.on(text.model.device)
    fit = Fit.over(reader.read(plan.held_out), autoencoder, [autoencoder.reconstruct, trained.components])
    by_features, by_components = fit.variance_left
    check = FidelityCheck(text.part(plan.held_out[:_TRANSLATED]), settings.site, settings.seed)
    return Features(
        origin=origin_of(text.model, text.source, settings.site),
        settings=settings.saved(),
        fingerprint=trained.autoencoder.fingerprint,
        training=trained.size,
        held_out=Size(len(plan.held_out), fit.pieces),
        translated=check.sentences,
        has_reference=text.target is not None,
        dead=fit.dead,
        untouched=check.under(None, 0.0),
        reconstruction=check.under(autoencoder.reconstruct, by_features),
        components=check.under(trained.components, by_components),
    )
