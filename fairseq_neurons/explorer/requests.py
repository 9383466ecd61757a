"""What the page may ask. A request names models, sites and controllers that the server knows, and never a file."""

import json
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from fairseq_neurons.text.reading import canonical

MAX_CHARACTERS = 1000
MAX_WORDS = 100
MAX_EDITS = 200


def _one_line(text: str) -> str:
    words = canonical(text).split()
    if not words:
        raise ValueError("it is empty: type a sentence")
    if len(text) > MAX_CHARACTERS or len(words) > MAX_WORDS:
        raise ValueError(f"the limit is {MAX_WORDS} words and {MAX_CHARACTERS:,} characters: type one sentence")
    if "\0" in text:
        raise ValueError("it holds a NUL character: type it again")
    return " ".join(words)


Line = Annotated[str, Field(min_length=0), AfterValidator(_one_line)]  # the constraint refuses half a surrogate pair
Name = Annotated[str, Field(max_length=200)]
Number = Annotated[int, Field(ge=0, le=1_000_000)]
EditLine = Annotated[str, BeforeValidator(json.dumps)]  # an object, kept as a line of an edits file
Edits = Annotated[tuple[EditLine, ...], Field(max_length=MAX_EDITS)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelRequest(_Strict):
    model: Name


class SentenceRequest(ModelRequest):
    text: Line
    edits: Edits = ()


class AttributionRequest(SentenceRequest):
    method: Name


class PatchingRequest(ModelRequest):
    text: Line
    other: Line


class SiteRequest(ModelRequest):
    site: Name
    heads: bool = False  # whether its units are heads, or neurons


class ClickedWord(_Strict):
    text: Line
    place: Number  # in the sentence, or at a decoder site in its translation
    edits: Edits = ()


class CorpusRequest(SiteRequest):
    wait: bool = True  # for the units' words and properties; or else answer at once with what there is


class Search(_Strict):
    """As `search.js` understood it."""

    unit: int | None = None
    orders: tuple[Name, ...] = ()
    word: Name = ""


class UnitsRequest(CorpusRequest):
    order: Name = ""
    search: Search | None = None
    word: ClickedWord | None = None
    count: Number = 50


class FactsRequest(CorpusRequest):
    unit: Number


class ValuesRequest(SiteRequest):
    unit: Number
    text: Line
