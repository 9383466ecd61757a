"""The models with which the explorer opens, and the sentences and controllers that are shipped for them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.demo import BUNDLE
from fairseq_neurons.demo.models import MODELS
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.explored_model import ControllerFile, ExploredModel, by_name
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.explorer.launch import Launch
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.loading import load_from_arguments
from fairseq_neurons.model.loading.directions import in_direction
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.reading import as_parallel, as_text

logger = logging.getLogger(__name__)

T5 = "google-t5/t5-small"
_T5_TARGETS = {"fr": "French", "de": "German", "ro": "Romanian"}
_T5_CONTROLLERS = BUNDLE.with_name("t5-small")
_LENGTH = ("--max-len-a", "2", "--max-len-b", "10")  # tight, since a badly damaged model never ends its sentences
_GREEDY = ("--beam", "1")  # for t5-small, where a beam of 5 would double the wait for each edit
_SAMPLE = "the bundled sample of everyday English"
_EXAMPLE = "My sister lives in Paris."
_OTHER_EXAMPLE = "My sister lived in Paris."
_T5_EXAMPLE = "My brother works in Paris."
_OTHER_T5_EXAMPLE = "My brother worked in Paris."


@dataclass(frozen=True)
class Opening:
    models: list[ExploredModel]  # the page opens with the first
    notice: str = ""


def default_models(files: GivenFiles, flags: Sequence[str] = ()) -> Opening:
    """t5-small comes first, unless it cannot be had, or the user's results are of a bundled model."""
    notice = ""
    try:
        t5 = t5_models(files, flags)
    except (InputError, OSError) as error:
        t5 = []
        notice = f"Only the small bundled models are here, which know little beyond everyday sentences. {error}."
        logger.warning(f"opening the bundled models, because {error}")
    models = [*t5, *bundled_models(files, flags)]
    files.check_used([each.model for each in models])
    return Opening(sorted(models, key=lambda each: -sum(file.used for file in each.files)), notice)


def t5_models(files: GivenFiles, flags: Sequence[str] = ()) -> list[ExploredModel]:
    """One for each of its languages. They share their weights."""
    flags = [*_GREEDY, *_LENGTH, *flags]
    loaded = load_from_arguments([T5, "-s", "en", "-t", next(iter(_T5_TARGETS)), *flags])
    explored_models = []
    for target, language in _T5_TARGETS.items():
        arguments = [T5, "-s", "en", "-t", target, *flags]
        model = in_direction(loaded, target_lang=target)
        share = files.share_of(model)
        text = share.text or replace(as_text(BUNDLE / "sample.en"), name=_SAMPLE)
        explored = ExploredModel(
            name=f"t5-small-{target}",
            title=f"t5-small (English → {language})",
            weights=T5,
            model=model,
            launch=Launch.of(model, None, arguments),
            corpus=CorpusIndex(model, text, stores=share.stores),
            rankings=share.rankings,
            controllers=by_name([*_shipped(_T5_CONTROLLERS / f"en-{target}", model), *share.controllers]),
            files=list(share.files.values()),
            example=_T5_EXAMPLE,
            other_example=_OTHER_T5_EXAMPLE,
        )
        explored_models.append(explored)
    return explored_models


def bundled_models(files: GivenFiles, flags: Sequence[str] = ()) -> list[ExploredModel]:
    flags = [*_LENGTH, *flags]
    models = {name: bundled.load(flags) for name, bundled in MODELS.items()}
    sample, translation = as_parallel(BUNDLE / "sample.en", BUNDLE / "sample.es")
    explored_models = []
    for name, bundled in MODELS.items():
        model = models[name]
        share = files.share_of(model)
        text, target = (share.text, None) if share.text else (replace(sample, name=_SAMPLE), translation)
        folder = bundled.checkpoint.parent
        alike = [other for other in MODELS if other != name and MODELS[other].checkpoint.parent == folder]
        explored = ExploredModel(
            name=name,
            title=f"Small {bundled.title} (English → Spanish)",
            model=model,
            launch=Launch.of(model, str(bundled.checkpoint), bundled.arguments(flags)),
            corpus=CorpusIndex(model, text, target, {MODELS[each].title: models[each] for each in alike}, share.stores),
            rankings=share.rankings,
            controllers=by_name([*_shipped(folder, model), *share.controllers]),
            files=list(share.files.values()),
            example=_EXAMPLE,
            other_example=_OTHER_EXAMPLE,
        )
        explored_models.append(explored)
    return explored_models


def with_what_is_shipped(explored: ExploredModel) -> ExploredModel:
    """A model of the user's own choice gets any shipped controllers that were made from it.

    If it reads plain English and was given no corpus, it gets the bundled sentences too.
    """
    controllers = [*_shipped(BUNDLE.parent, explored.model), *explored.controllers.values()]
    explored = replace(explored, controllers=by_name(controllers))
    if explored.corpus.text or language_code(languages(explored.model)[0]) != "en":
        return explored
    try:
        sample = ParallelText(explored.model, BUNDLE / "sample.en").source
    except InputError:  # it wants its text tokenised, or in lower case
        return explored
    corpus = explored.corpus.reading(replace(sample, name=_SAMPLE))
    return replace(explored, corpus=corpus, example=_EXAMPLE, other_example=_OTHER_EXAMPLE)


def _shipped(folder: Path, model: GeneratorHubInterface) -> list[ControllerFile]:
    found = GivenFiles.read(sorted(folder.rglob("to-*.json")), None).share_of(model)
    return [replace(file, source=None) for file in found.controllers]
