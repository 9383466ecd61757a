"""The bundled models, as the explorer shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_neurons.demo import BUNDLE, TRANSFORMER
from fairseq_neurons.explorer.corpus import CorpusIndex
from fairseq_neurons.explorer.opening import Material
from fairseq_neurons.explorer.subjects import Launch, Subject
from fairseq_neurons.model.loading import load_from_arguments
from fairseq_neurons.text.reading import as_parallel

# The limit on length is tight, since a badly damaged model never ends its sentences.
_FLAGS = ("--tokenizer", "moses", "--max-len-a", "2", "--max-len-b", "10")
_WORDS = ("--unkpen", "100")  # the LSTMs write whole words, and this keeps <unk> out of them
_SUBWORDS = ("--bpe", "subword_nmt", "--bpe-codes", str(TRANSFORMER / "bpecodes"))
_EXAMPLE, _OTHER_EXAMPLE = "My sister lives in Paris.", "My sister lived in Paris."


@dataclass(frozen=True)
class _Bundled:
    title: str
    checkpoint: Path
    flags: Sequence[str]


MODELS = {
    "lstm1": _Bundled("LSTM 1", BUNDLE / "model1.pt", _WORDS),
    "lstm2": _Bundled("LSTM 2", BUNDLE / "model2.pt", _WORDS),
    "lstm3": _Bundled("LSTM 3", BUNDLE / "model3.pt", _WORDS),
    "transformer": _Bundled("Transformer", TRANSFORMER / "model1.pt", _SUBWORDS),
}


def bundled_subjects(material: Material, flags: Sequence[str] = ()) -> list[Subject]:
    arguments = {name: [str(each.checkpoint.parent), *_FLAGS, *each.flags, *flags] for name, each in MODELS.items()}
    models = {name: load_from_arguments([*arguments[name], f"--path={MODELS[name].checkpoint}"]) for name in MODELS}
    material.check_used(list(models.values()))
    sample, translation = as_parallel(BUNDLE / "sample.en", BUNDLE / "sample.es")
    texts = (material.corpus, None) if material.corpus else (sample, translation)
    subjects = []
    for name, bundled in MODELS.items():
        model, folder = models[name], bundled.checkpoint.parent
        alike = [other for other in MODELS if other != name and MODELS[other].checkpoint.parent == folder]
        shipped = Material.read(sorted(folder.glob("to-*.json")), None).controllers_of(model)
        subject = Subject(
            name=name,
            title=f"{bundled.title} (English → Spanish)",
            model=model,
            launch=Launch.of(model, str(bundled.checkpoint), arguments[name]),
            corpus=CorpusIndex(model, *texts, peers={MODELS[other].title: models[other] for other in alike}),
            rankings=material.rankings_of(model),
            controllers=shipped | material.controllers_of(model),
            example=_EXAMPLE,
            other_example=_OTHER_EXAMPLE,
        )
        subjects.append(subject)
    return subjects
