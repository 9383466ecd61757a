"""The bundled models and sentences, as the explorer shows them."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_neurons.demo import BUNDLE
from fairseq_neurons.demo.models import MODELS
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.launch import Launch
from fairseq_neurons.explorer.opening import GivenFiles
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.reading import as_parallel

_LENGTH = ("--max-len-a", "2", "--max-len-b", "10")  # tight, since a badly damaged model never ends its sentences
_SAMPLE = "the bundled sample of everyday English"
_EXAMPLE = "My sister lives in Paris."
_OTHER_EXAMPLE = "My sister lived in Paris."


def with_the_sample(explored: ExploredModel) -> ExploredModel:
    """A model that reads plain English and was given no corpus gets the bundled sentences."""
    if explored.corpus.text or language_code(languages(explored.model)[0]) != "en":
        return explored
    try:
        sample = ParallelText(explored.model, BUNDLE / "sample.en").source
    except InputError:  # it wants its text tokenised, or in lower case
        return explored
    corpus = CorpusIndex(explored.model, replace(sample, name=_SAMPLE))
    return replace(explored, corpus=corpus, example=_EXAMPLE, other_example=_OTHER_EXAMPLE)


def bundled_models(files: GivenFiles, flags: Sequence[str] = ()) -> list[ExploredModel]:
    flags = [*_LENGTH, *flags]
    models = {name: bundled.load(flags) for name, bundled in MODELS.items()}
    files.check_used(list(models.values()))
    sample, translation = as_parallel(BUNDLE / "sample.en", BUNDLE / "sample.es")
    text, target = (files.corpus, None) if files.corpus else (sample, translation)
    explored_models = []
    for name, bundled in MODELS.items():
        model = models[name]
        folder = bundled.checkpoint.parent
        alike = [other for other in MODELS if other != name and MODELS[other].checkpoint.parent == folder]
        shipped = GivenFiles.read(sorted(folder.glob("to-*.json")), None).controllers_of(model)
        explored = ExploredModel(
            name=name,
            title=f"{bundled.title} (English → Spanish)",
            model=model,
            launch=Launch.of(model, str(bundled.checkpoint), bundled.arguments(flags)),
            corpus=CorpusIndex(model, text, target, peers={MODELS[other].title: models[other] for other in alike}),
            rankings=files.rankings_of(model),
            controllers=shipped | files.controllers_of(model),
            example=_EXAMPLE,
            other_example=_OTHER_EXAMPLE,
        )
        explored_models.append(explored)
    return explored_models
