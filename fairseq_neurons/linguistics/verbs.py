"""A verb's form and tense, also where a treebank leaves out the feature VerbForm, as several of the PUD ones do."""

from fairseq_neurons.text.tags import Token

_TENSES = {"Past": "past", "Imp": "past", "Pqp": "past", "Pres": "present", "Fut": "future"}
_PENN_FORMS = {"VBD": "Fin", "VBP": "Fin", "VBZ": "Fin", "VBN": "Part", "VBG": "Part"}
_STTS_ENDINGS = {"FIN": "Fin", "IMP": "Fin", "PP": "Part", "INF": "Inf", "IZU": "Inf"}  # of German's VVFIN, VAPP, ...


def verb_form(token: Token) -> str | None:
    """Fin, Part, Inf and so on; None for what is no verb."""
    if "VerbForm" in token.features:
        return token.features["VerbForm"]
    if token.pos not in ("VERB", "AUX"):
        return None
    if "Mood" in token.features or "Person" in token.features:  # which only a finite verb has
        return "Fin"
    by_tag = _PENN_FORMS.get(token.tag) or _STTS_ENDINGS.get(token.tag[2:])
    return by_tag or ("Part" if "Tense" in token.features else "Inf")


def hides_its_person(verb: Token) -> bool:
    """The Spanish imperfect and subjunctive have one form for "I" and "he", so a tagger can only guess."""
    features = verb.features
    shared = features.get("Tense") == "Imp" or features.get("Mood") == "Sub"
    return shared and features.get("Number") == "Sing" and features.get("Person") in ("1", "3")


def finite_tense(token: Token) -> str | None:
    return _TENSES.get(token.features.get("Tense", "")) if verb_form(token) == "Fin" else None
