"""Following a training run: one checkpoint after another, with no more than two models and their states at a time."""

import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.extraction import extract_sites
from fairseq_neurons.activations.store import Store, Stores, as_stores, check_same_text
from fairseq_neurons.development.checkpoints import checkpoints_of, load_like
from fairseq_neurons.development.readings import SiteReader
from fairseq_neurons.development.results import Checkpoint, Development, Reading
from fairseq_neurons.development.settings import DevelopmentSettings
from fairseq_neurons.model.architectures import architecture_of, in_decoder, matching_sites
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.provenance import resumable_on
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.model.state import active_edits
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.labels.files import labellings
from fairseq_neurons.probing.labels.properties import label_words
from fairseq_neurons.probing.probes.split import By
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, file_fingerprint
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text, TextLike, as_text
from fairseq_neurons.text.words import Pool

logger = logging.getLogger(__name__)

Properties = str | re.Pattern[str] | Labels | Sequence[Labels] | Callable[[Store], Labels | Sequence[Labels]]


@writes()
def follow_training(
    model: GeneratorHubInterface,
    checkpoints: AnyPath | Sequence[AnyPath],
    text: TextLike,
    output: AnyPath | None = None,
    *,
    sites: str | Sequence[str] = "encoder",
    properties: Properties | None = None,
    against: Stores = (),
    target: TextLike | None = None,
    methods: Sequence[str] | str = DevelopmentSettings.methods,
    top: int | str = DevelopmentSettings.top,
    pool: Pool = DevelopmentSettings.pool,
    split: By = DevelopmentSettings.split,
    seed: int = DevelopmentSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
) -> Development:
    """Measure at each checkpoint of a run its similarity to the final model, probes, and the stability of rankings.

    Args:
        model: The final model, from `load_model`. The checkpoints are loaded with its dictionaries and flags.
        checkpoints: fairseq's --save-dir, or a list of files.
        text: A file, or a list of sentences.
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        sites: Names or patterns, all in the encoder or all in the decoder.
        properties: What to probe for: names as for `label_words`, such as "tense,length"; `Labels` of this text; or a
            function that makes them from a `Store`.
        against: Stores of other models on this text. They add the ranking by MaxCorr.
        target: What decoder sites read at every checkpoint. By default it is the final model's translation.
        methods: The measures of similarity: "cka", "svcca" or "pwcca".
        top: How much of the top of two rankings is compared: a count, or a share such as "10%".
        pool: Which of a word's pieces stand for it.
        split: What a probe holds out: each "sentence", each "word" type, or "none".
        seed: Of a probe's split and intervals.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    settings = DevelopmentSettings(methods, str(top), pool, split, seed)
    names = _checked_sites(model, sites)
    run = checkpoints_of(checkpoints)
    partners = as_stores(against)
    source = as_text(text)
    contents = [file_fingerprint(store.path) for store in partners]
    files = "development.json", "development.csv"
    deciding = {"checkpoints": AtLeast(each.weights for each in run.values()), "sites": names, "against": contents}
    with _scratch(output) as scratch:
        read = _decoder_text(model, source, target) if in_decoder(names[0]) else target
        finals = extract_sites(model, source, scratch / "final", names, pool=pool, target=read, overwrite=True)
        first = finals[names[0]]
        check_same_text([first, *partners])
        labels = _labels(first, properties)
        labelled = [(each.title, each.fingerprint) for each in labels]
        claim(*files, properties=labelled, **deciding)
        readers = {site: SiteReader(final, labels, partners, settings) for site, final in finals.items()}

        def measure(path: Path) -> list[dict[str, object]]:
            logger.info(f"{path.name}: update {run[path].updates:,}")
            loaded = load_like(model, path)
            stores = extract_sites(loaded, source, scratch / "step", names, pool=pool, target=read, overwrite=True)
            return [asdict(each) for site in names for each in readers[site].read(stores[site], run[path].updates)]

        job = [source.lines, first.origin.text, names, labelled, contents, settings.saved()]
        folder = None if output is None else Path(output, ".development.parts")
        with (
            resumable_on(model, folder, job, lasting=True) as parts,
            progress_bar("following", len(run), "checkpoints", wanted=progress) as bar,
        ):
            found = parts.map(measure, list(run), lambda path: _key(run[path]), bar.update)
    development = Development(
        checkpoints=list(run.values()),
        readings=[Reading(**fields) for own in found for fields in own],
        words=first.words,
        origin=replace(first.origin, site=",".join(names)),
        settings=settings.saved() | {"against": [asdict(store.origin) for store in partners]},
    )
    if output is not None:
        development.save(output)
    return development


def _key(checkpoint: Checkpoint) -> list[object]:
    return [checkpoint.updates, checkpoint.weights]


def _checked_sites(model: GeneratorHubInterface, wanted: str | Sequence[str]) -> list[str]:
    if not hasattr(model, "loaded_with"):
        raise InputError("the checkpoints are loaded as the final model was: load that with load_model")
    if active_edits(model):
        raise InputError("an edit would reach only the final model, and no checkpoint: leave the `intervene` block")
    if team().size > 1:
        raise InputError("following a run takes one process: call it outside `distributed()`")
    names = matching_sites(architecture_of(only_member(model.models)).sites(), wanted)
    if len(set(map(in_decoder, names))) > 1:
        raise InputError(
            "the encoder and the decoder read different words: follow the sites of each in a run of its own"
        )
    if any(name.endswith(".features") for name in names):
        raise InputError("features belong to the checkpoint that they were learned from: follow a site of neurons")
    return names


def _decoder_text(model: GeneratorHubInterface, source: Text, target: TextLike | None) -> Text:
    """Each checkpoint would write other words, and states can be compared only on the same ones."""
    if target is not None:
        return as_text(target, "the target")
    return Text("the final model's translation", tuple(Translator(model, source).translate()))


def _labels(store: Store, properties: Properties | None) -> list[Labels]:
    if properties is None:
        return []
    given: Any = properties(store) if callable(properties) else properties
    found = []
    for each in given if isinstance(given, list | tuple) else [given]:
        named = isinstance(each, str | re.Pattern)
        found += label_words(store, each) if named else labellings(store, each, numbers=True)
    if len({each.title for each in found}) < len(found):
        raise InputError("two properties have one name, and so would share a curve: give each its own")
    return found


@contextmanager
def _scratch(output: AnyPath | None) -> Iterator[Path]:
    """For the stores, which may be large. In the output folder its name is fixed, so the next run clears any left."""
    folder = Path(tempfile.mkdtemp()) if output is None else Path(output, ".development.stores")
    try:
        folder.mkdir(exist_ok=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
