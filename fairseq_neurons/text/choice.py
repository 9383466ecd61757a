"""What follows the # in the name of a file: test.tsv#3, test.jsonl#translation.en, test.de#unmarked."""

from dataclasses import dataclass
from pathlib import Path

from fairseq_neurons.runtime.files import AnyPath, split_choice

AS_IS = "as-is"
UNMARKED = "unmarked"


@dataclass(frozen=True)
class FileChoice:
    """A file, and what the user asked for in it."""

    file: str
    columns: tuple[str, ...] = ()  # names, or numbers from 1
    as_is: bool = False  # whole lines, whatever they look like
    unmarked: bool = False  # without marks such as [F]...[/F]

    @classmethod
    def of(cls, path: AnyPath) -> "FileChoice":
        file, after = split_choice(path)
        items = [item.strip() for item in after.split(",") if item.strip()]
        columns = tuple(item for item in items if item not in (AS_IS, UNMARKED))
        return cls(file, columns, AS_IS in items, UNMARKED in items)

    @property
    def ending(self) -> str:
        """.csv, of a.csv or A.CSV.gz."""
        return Path(self.file.lower().removesuffix(".gz")).suffix
