"""What a parse of English sources adds to a sweep over tense, number or gender."""

import logging
from collections.abc import Sequence

from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.trials import Translated
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.linguistics.tagging import MissingPipeline, Tagger
from fairseq_neurons.model.identity import languages
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.words import is_binarised

logger = logging.getLogger(__name__)

# The parts of speech of the English words whose translations have each property.
_BEARERS = {"tense": {"VERB", "AUX"}, "number": {"NOUN"}, "gender": {"NOUN", "PROPN", "ADJ"}}


def is_known(subject: Property) -> bool:
    return subject.name in _BEARERS and subject.feature is not None


def english_parser(apparatus: Apparatus, subjects: Sequence[Property], sources: Sequence[str]) -> SentenceParser | None:
    """With all the `sources` parsed. None if that is of no use, or cannot be done."""
    in_english = language_code(languages(apparatus.model)[0]) == "en"
    if not (in_english and any(map(is_known, subjects))) or is_binarised(sources):
        return None
    try:
        parser = SentenceParser(Tagger("en"), sources)
    except MissingPipeline as error:
        logger.warning(f"the source is not rewritten, to compare with or to learn from, because {error}")
        return None
    parser.parse_together(sources, apparatus.parts)
    return parser


def bearers(parser: SentenceParser, subject: Property, sentence: Translated) -> set[int] | None:
    """The source words that may make a trial; None for all. An aligner may link "j'ai" to "I", which has no tense."""
    if not is_known(subject):
        return None
    (parse,) = parser.parse([sentence.source.line])
    return {
        word for token, word in zip(parse.tokens, parse.word_of, strict=True) if token.pos in _BEARERS[subject.name]
    }
