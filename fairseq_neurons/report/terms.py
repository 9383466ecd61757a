"""The terms of the trade, each explained where a page first uses it."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str  # that finds it in a text
    meaning: str


TERMS = (
    Term("Neuron", r"neurons?", "one number of the vector that a model computes for each word."),
    Term("Site", r"sites?", "a place in the model, such as the encoder's output, with one vector for each word."),
    Term("Encoder", r"encoder", "the half of a model that reads the source sentence."),
    Term("Decoder", r"decoder", "the half of a model that writes the translation."),
    Term("Head", r"heads?", "one of the parallel parts of an attention layer."),
    Term("Direction", r"directions?", "a weighted sum of neurons."),
    Term("Feature", r"features?", "one unit of a sparse dictionary of a site: a direction that is zero on most words."),
    Term("Correlation", r"correlat\w+", "how closely two quantities move together, from 0 (not at all) to ±1."),
    Term("MaxCorr", r"maxcorr", "scores a neuron by its strongest correlation with any neuron of another model."),
    Term("MinCorr", r"mincorr", "scores a neuron by the weakest of its best correlations, one with each other model."),
    Term("LinReg", r"linreg", "scores a neuron by the error in predicting it from another model; lower is better."),
    Term("SVCCA", r"svcca", "finds the directions of two models that correlate most."),
    Term("PWCCA", r"pwcca", "the mean correlation of two layers' directions, weighted by how much each is used."),
    Term("CKA", r"cka", "how alike two layers place the same words, from 0 to 1."),
    Term("Principal components", r"principal", "the directions along which one model's states vary most."),
    Term("Variance", r"variance", "how much a value changes from word to word."),
    Term("LAPE", r"lape", "the entropy of how often a unit fires under each condition; 0 means one condition only."),
    Term("Probe", r"probes?", "a small classifier that tries to read a property, such as tense, from neurons."),
    Term("Word identity", r"word[- ]identity", "a guess from the word alone: the class that it most often had."),
    Term("Held-out", r"held[- ]out", "kept apart while fitting, and used only for scoring."),
    Term("F1", r"f1", "how well one class is found, from 0 to 1; both misses and false alarms lower it."),
    Term("Selectivity", r"selectivity", "a probe's score, less its score on labels given to words at random."),
    Term("Erasing", r"eras\w+", "replacing a part of the model's states, by zero unless stated, as it translates."),
    Term("BLEU", r"bleu", "how closely translations match reference translations, from 0 to 100."),
    Term("chrF", r"chrf", "like BLEU, but it compares characters in place of words."),
    Term("Off-target", r"off-target", "a translation in the wrong language."),
    Term("Loss", r"loss", "how unlikely the model finds the right translation; lower is better."),
    Term("Nat", r"nats", "a unit of log-probability: one nat makes something 2.7 times as likely."),
    Term("95% interval", r"95% intervals?", "the range within which a figure would probably fall on other sentences."),
    Term("Controller", r"controllers?", "an edit that was tuned to change one property of a word's translation."),
    Term("Trial", r"trials?", "one attempt to steer one word of one sentence."),
    Term("k", r"k(?==)", "how many neurons are set at once."),
    Term("β", r"β", "how far they are pushed: β times the gap between the two values' means, past the wanted one's."),
    Term("×", r"(?:learned|vector|difference)(?= ×)", "an edit is multiplied by the strength that follows this sign."),
    Term(
        "From/to/both/neither",
        r"from/to/both/neither",
        "the number of trials after which the translation has the old value, the wanted one, both, or neither.",
    ),
    Term("Clean success", r"clean(?:ly)?", "the same word in the wanted form, all agreeing, and no other change."),
    Term("Faithful", r"faithful\w*", "the steered word took the wanted form, and is still the same word."),
    Term("Collateral change", r"collateral", "the share of the other words of a translation that changed too."),
    Term("Patching", r"patch\w+", "running the model on one sentence, with some states taken from another."),
    Term("Lens", r"lens(?:es)?", "what the model would write if it stopped at an earlier layer."),
    Term("Relevance", r"relevance", "the share that each word read so far had in the choice of an output word."),
    Term("Attention", r"attention", "the weights with which the model looks at each word."),
    Term("Greedy search", r"greedy", "always taking the likeliest next word; a beam keeps several candidates."),
    Term("Beam", r"beam", "the number of candidate translations that the search keeps at each step."),
)


class Glossary:
    """Remembers what one page has explained."""

    def __init__(self) -> None:
        self._left = list(TERMS)

    def new_in(self, text: str) -> list[Term]:
        """In the order in which `text` uses them."""
        found = {term: re.search(rf"\b{term.pattern}\b", text, re.IGNORECASE) for term in self._left}
        places = {term: match.start() for term, match in found.items() if match}
        self._left = [term for term in self._left if term not in places]
        return sorted(places, key=places.__getitem__)
