"""The text on which heads are studied: a source with one reference or several."""

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.text.reading import TextLike, as_text
from fairseq_neurons.text.references import References, read_references


def with_each_reference(model: GeneratorHubInterface, source: TextLike, target: References) -> list[ParallelText]:
    """The first reference must translate every line. A further one may have gaps."""
    text, references = read_references(as_text(source, "the source", as_written=True), target)
    return [ParallelText(model, text, reference, gaps=number > 0) for number, reference in enumerate(references)]
