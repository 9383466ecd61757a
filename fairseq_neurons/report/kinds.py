"""Every kind of result, and the one function that opens any of them."""

import importlib
import json
from pathlib import Path
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, check_exists, name_of, read_whole
from fairseq_neurons.runtime.results import Result

# By the `kind` in a file: the module and the class. A module is imported when its kind is met.
KINDS = {
    "ranking": "activations.ranking:Ranking",
    "similarity": "ranking.similarity:Similarity",
    "catalogue": "probing.explaining.catalogue:Catalogue",
    "layers": "probing.probes.layer_curve:LayerCurve",
    "development": "development.results:Development",
    "concept": "interventions.concept:ConceptEraser",
    "features": "features.results:Features",
    "erasure": "erasure.results:Sweep",
    "comparison": "scoring.comparison:Comparison",
    "attention": "heads.results:Attention",
    "patching": "patching.results:Patching",
    "lens": "lenses.results:Lens",
    "control": "control.results:ControlSweep",
    "steering": "control.scores:SteeringScores",
    "controller": "interventions.controller:Controller",
    "relevance": "relevance.results:Relevance",
    "suspicion": "relevance.trust.results:Suspicion",
}
# Format 1 has no `kind`. These fields tell its files apart.
_MARKERS = {
    "source_relevance": "relevance",
    "scores": "ranking",
    "entries": "catalogue",
    "control": "control",
    "points": "erasure",
    "similarity": "similarity",
    "rule": "controller",
}
MAX_BYTES = 1 << 30
_CURE = "give a .json or .jsonl file that a fairseq-neurons command wrote"


class NotAResult(InputError):
    """The file is no result at all, as against a damaged one or one from a later release."""


def load_result(path: AnyPath) -> Result:
    """Open a result of any kind, and of any release so far.

    Args:
        path: Its file.
    """
    check_exists(path, _CURE)
    content = read_whole(path, MAX_BYTES, _CURE)
    module, _, name = KINDS[_kind_of(content, name_of(path))].partition(":")
    return getattr(importlib.import_module(f"fairseq_neurons.{module}"), name).from_bytes(content, Path(path))


def _kind_of(content: bytes, name: str) -> str:
    if b'"format"' not in content:
        raise NotAResult(f"{name} is not a result (it has no format number); {_CURE}")
    fields = _first_object(content, name)
    kind = fields.get("kind") or next((kind for marker, kind in _MARKERS.items() if marker in fields), None)
    if isinstance(kind, str) and kind in KINDS:
        return kind
    if kind is not None and isinstance(fields.get("format"), int) and "origin" in fields:
        raise InputError(f"{name} is a result of the unknown kind {str(kind)[:30]!r}: upgrade fairseq-neurons")
    raise NotAResult(f"{name} is not a result of any known kind; {_CURE}")


def _first_object(content: bytes, name: str) -> dict[str, Any]:
    """A result is one JSON object, or one a line."""
    try:
        fields, _ = json.JSONDecoder().raw_decode(content.decode("utf-8-sig").lstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not a result, or a damaged one ({error.msg}); {_CURE}"
        ) from None
    except (ValueError, RecursionError):
        raise NotAResult(f"{name} is not a result (it is not JSON text); {_CURE}") from None
    return fields if isinstance(fields, dict) else {}
