"""What made a set of activations or a result. Stores hold it, and what is computed from them inherits it."""

from dataclasses import dataclass, field, fields
from typing import Any

_READING = {"languages": "language pair", "tags": "language tags or prefix", "codes": "subword codes"}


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

    @property
    def unchecked(self) -> bool:
        """Whether the user chose to go on whatever the checks of the text said."""
        return bool(self.settings.get("skip_text_checks"))

    @property
    def features(self) -> str | None:
        """At SITE.features, the fingerprint of the autoencoder. Feature 7 of one is not feature 7 of another."""
        return self.settings.get(self.site) if self.site and self.site.endswith(".features") else None

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Origin":
        return cls(**{each.name: saved[each.name] for each in fields(cls) if each.name in saved})

    def other_reading(self, settings: dict[str, Any]) -> str | None:
        """How the same weights were used otherwise than `settings` say, as in "language pair (en-de, not en-fr)".

        What either side does not record counts as equal: files of earlier releases have none of this.
        """
        for name, words in _READING.items():
            own, other = self.settings.get(name), settings.get(name)
            if own and other and own != other:
                return f"{words} ({own}, not {other})"
        return None
