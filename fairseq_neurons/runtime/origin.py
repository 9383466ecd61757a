"""What made a set of activations or a result. Stores hold it, and what is computed from them inherits it."""

from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Origin:
    """None means unknown, as for a plain .npy file."""

    model: str | None = None  # fingerprint of the weights
    checkpoint: str | None = None  # file name, for messages
    text: str | None = None  # fingerprint of the words
    text_name: str | None = None
    site: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    edits: list[str] = field(default_factory=list)  # those that were active, in words; none for the untouched model

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Origin":
        return cls(**{each.name: saved[each.name] for each in fields(cls) if each.name in saved})
