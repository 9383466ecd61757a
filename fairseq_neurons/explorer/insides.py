"""Looking inside the model on one sentence: a unit's values, the patching map, and the lenses."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairseq_neurons.activations.exact_states import read_states
from fairseq_neurons.explorer.corpus import head_sizes
from fairseq_neurons.explorer.edits import editing
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.requests import PatchingRequest, SentenceRequest, SiteRequest, ValuesRequest
from fairseq_neurons.explorer.translations import translate
from fairseq_neurons.heads.attention import attention_weights
from fairseq_neurons.lenses.lens import lens
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.patching.patch import patch_activations
from fairseq_neurons.patching.results import Patching
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.differences import marked
from fairseq_neurons.text.words import WORD_START

_WHOLE = "all"
_START = "(start)"
_END = "(end)"
_UNEVEN = (
    "Added words cannot be patched: they have no place in the other sentence. So only the decoder is shown. "
    "To see the encoder too, give two sentences with as many words, such as “I do like it.” and “I don't like it.”"
)


def states_on(
    explored: ExploredModel, at: SiteRequest, text: str, edits: Sequence[str]
) -> tuple[list[str], np.ndarray]:
    """The words, of the translation at a decoder site, and words × units."""
    with editing(explored, edits):
        (states,) = read_states(explored.model, [text], site=at.site, per="word")
    if at.heads:
        return states.words, head_sizes(states.values, explored.unit_count(at.site, heads=True))
    return states.words, states.values


def values(explored: ExploredModel, request: ValuesRequest) -> dict[str, Any]:
    explored.check_unit(request.site, request.heads, request.unit)
    words, states = states_on(explored, request, request.text, ())
    attention = _attention(explored, request) if request.heads else None
    return {"words": words, "values": states[:, request.unit].tolist(), "attention": attention}


def _attention(explored: ExploredModel, request: ValuesRequest) -> dict[str, Any]:
    (found,) = attention_weights(explored.model, [request.text], sites=request.site).sentences
    prefix = [f"({token.removeprefix(WORD_START)})" for token in found.source_tokens[: explored.prefix]]
    source = [*prefix, *map(explored.readable, found.source_tokens[explored.prefix :])]
    rows = [_START, *map(explored.readable, found.target_tokens[1:])] if in_decoder(request.site) else source
    columns = source if request.site.endswith("cross_heads") else rows
    return {"rows": rows, "columns": columns, "weights": found.weights[request.site][request.unit].tolist()}


def patching(explored: ExploredModel, request: PatchingRequest) -> dict[str, Any]:
    first, second = (translate(explored, text, ()).line for text in (request.text, request.other))
    if first == second:
        raise InputError(f"both sentences are translated as “{first}”: change a word that matters")
    pairs = [(request.text, request.other, first, second)]
    sites = [site for site in explored.sites if not explored.is_sparse(site)]
    result = patch_activations(explored.model, pairs, sites=sites, by="site,head,word")
    side_by_side = itertools.zip_longest(first.split(), second.split(), fillvalue=_END)
    one, other = next((one, other) for one, other in side_by_side if one != other)
    decision = (
        f"The translations part at “{one}” or “{other}”. A cell says how far "
        "patching there moves the model from the first choice (0%) to the second (100%)."
    )
    rest = "(prefix, end)" if explored.prefix else _END
    of_encoder = _by_word(result, "The encoder, at each source word", request.text.split(), rest, decoder=False)
    of_decoder = _by_word(
        result, "The decoder, at each word written before the choice", first.split(), _START, decoder=True
    )
    uneven = result.pairs[0].uneven
    maps = [of_decoder, _by_head(result, decoder_only=True)] if uneven else [of_encoder, of_decoder, _by_head(result)]
    return {
        "translations": [_marked(first, second), _marked(second, first)],
        "decision": decision,
        "caution": _UNEVEN if uneven else None,
        "maps": [each for each in maps if each["rows"]],
    }


def _by_word(result: Patching, title: str, words: list[str], frame: str, *, decoder: bool) -> dict[str, Any]:
    """`frame` names the positions that belong to no word."""
    effects = {(each.site, each.word): each.effect for each in result.words if in_decoder(each.site) == decoder}
    places: list[int | None] = [*sorted({word for _, word in effects if word is not None})]
    places = [None, *places] if decoder else [*places, None]
    rows = []
    for whole in result.sites:
        if in_decoder(whole.site) == decoder:
            own = [effects.get((whole.site, place)) for place in places]
            rows.append({"site": whole.site, "effects": [*own, whole.effect]})
    columns = [frame if place is None else words[place] for place in places]
    return {"title": title, "columns": [*columns, _WHOLE], "rows": rows}


def _by_head(result: Patching, *, decoder_only: bool = False) -> dict[str, Any]:
    effects = {
        (each.site, each.head): each.effect for each in result.heads if in_decoder(each.site) or not decoder_only
    }
    heads = sorted({head for _, head in effects})
    rows = []
    for site in dict.fromkeys(site for site, _ in effects):
        rows.append({"site": site, "effects": [effects.get((site, head)) for head in heads]})
    return {"title": "Each attention head", "columns": [f"head {head}" for head in heads], "rows": rows}


def lenses(explored: ExploredModel, request: SentenceRequest) -> dict[str, Any]:
    """A lens that the architecture lacks says why, and leaves the other one standing."""
    real = translate(explored, request.text, request.edits).line
    encoder: dict[str, Any] = {"layers": []}
    decoder: dict[str, Any] = {"layers": []}
    try:
        for layer in _through_lens(explored, request, "decoder").decoder_lens:
            encoder["layers"].append({"site": layer.site, "words": _marked(layer.translation, real)})
    except InputError as error:
        encoder["note"] = f"Not available: {error}."
    try:
        seen = _through_lens(explored, request, "logit")
        decoder["tokens"] = list(map(explored.readable, seen.tokens))
        for layer in seen.logit_lens:
            decoder["layers"].append({"site": layer.site, "guesses": [_guess(explored, step) for step in layer.steps]})
    except InputError as error:
        decoder["note"] = f"Not available: {error}."
    return {"encoder": encoder, "decoder": decoder}


def _guess(explored: ExploredModel, step: Any) -> dict[str, Any]:
    return {"text": explored.readable(step.tokens[0]), "probability": step.probabilities[0], "real": step.probability}


def _through_lens(explored: ExploredModel, request: SentenceRequest, kind: str) -> Any:
    with editing(explored, request.edits):
        return lens(explored.model, [request.text], kinds=[kind], top=1).sentences[0]


def _marked(line: str, other: str) -> list[dict[str, Any]]:
    return [{"text": word, "changed": changed} for word, changed in marked(line, other)]
