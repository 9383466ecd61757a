"""How much of a test set a score rests on."""

from dataclasses import dataclass, field

from fairseq_neurons.text.left_out import left_out_note


@dataclass(frozen=True)
class RowCounts:
    scored: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # by reason

    def note(self, noun: str) -> str:
        """Empty if nothing is left out."""
        return left_out_note(self.scored, self.left_out, noun)
