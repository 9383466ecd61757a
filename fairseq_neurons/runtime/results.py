"""What every result is: a frozen dataclass that pydantic writes and checks, and that knows how to show itself."""

import functools
import html
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.files import (
    AnyPath,
    check_exists,
    parse_json,
    read_whole,
    write_csv,
    write_json,
)
from fairseq_neurons.runtime.folders import replacing, save_text
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.overwriting import overwriting
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.runtime.team import team
from fairseq_neurons.runtime.version import __version__

if TYPE_CHECKING:
    import pandas

_Result = TypeVar("_Result", bound="Result")
_FIGURES_IN_A_NOTEBOOK = 3
_ROWS_IN_A_NOTEBOOK = 30


def _array(kinds: str, dtype: type, saved: Any) -> np.ndarray:
    array = np.asarray(saved)
    if array.size and array.dtype.kind not in kinds:
        raise ValueError(f"it should hold only {'whole ' if dtype is int else ''}numbers")
    return array.astype(dtype)


# For fields that are arrays. A file holds them as lists.
_AS_LISTS = PlainSerializer(lambda array: np.asarray(array).tolist())
Floats = Annotated[np.ndarray, PlainValidator(lambda saved: _array("fiu", float, saved)), _AS_LISTS]
Integers = Annotated[np.ndarray, PlainValidator(lambda saved: _array("iu", int, saved)), _AS_LISTS]


class Result:
    """What a function finds. Every result shows itself in Jupyter, and has the members below.

    A subclass is a frozen dataclass. It sets `kind`, `noun` and `command`, overrides what it has of `findings`,
    `tables`, `figures` and `records`, and is listed in `report/kinds.py`.

    Attributes:
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
    """

    kind: ClassVar[str]  # in its file, and by default that file's stem
    noun: ClassVar[str]  # for messages, such as "an erasure sweep"
    command: ClassVar[str]  # that writes it, such as "erase"

    format: ClassVar[int] = 2
    unsaved: ClassVar[frozenset[str]] = frozenset()  # fields that its file leaves out
    max_bytes: ClassVar[int] = 256 << 20
    version: str | None = __version__  # of the package that made it; None if that was before 0.2.0
    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True, populate_by_name=True)

    if TYPE_CHECKING:

        @property
        def origin(self) -> Origin: ...

        @property
        def settings(self) -> dict[str, Any]: ...

    # What it shows.

    @property
    def heading(self) -> str:
        """For people."""
        return self.kind.capitalize()

    def findings(self) -> list[str]:
        """Plain sentences, each with its baseline."""
        return []

    def tables(self) -> list[Table]:
        return []

    def figures(self) -> list[Drawing]:
        return []

    def records(self) -> list[dict[str, Any]]:
        """Its numbers, unrounded, as the rows of one table. They make its CSV file too."""
        return []

    def to_pandas(self) -> "pandas.DataFrame":
        """Its numbers, unrounded, as one table."""
        import pandas

        return pandas.DataFrame(self.records())

    def to_latex(self, path: AnyPath | None = None, *, overwrite: bool = False) -> str:
        """Its tables, for the booktabs package. They are also written to `path`, if that is given."""
        text = "\n".join(table.latex() for table in self.tables())
        if path is not None:
            save_text(path, text, view=True, overwrite=overwrite)
        return text

    def save_figures(self, folder: AnyPath, *, overwrite: bool = False) -> None:
        """Write its figures to a folder, as PNG and as PDF with embedded fonts, sized for a conference page."""
        for drawing in self.figures():
            drawing.save(folder, overwrite=overwrite)

    def _repr_html_(self) -> str:
        sentences = [*self.findings(), *(f"Made under the edit: {edit}." for edit in self.origin.edits)]
        if self.origin.unchecked:
            sentences.append("Made with --skip-text-checks, so the text may not fit the model.")
        parts = [f"<h4>{html.escape(self.heading)}</h4>", *(f"<p>{html.escape(each)}</p>" for each in sentences)]
        for drawing in self.figures()[:_FIGURES_IN_A_NOTEBOOK]:
            parts.append(f'<img src="{drawing.data_url()}" alt="{html.escape(drawing.caption)}">')
        for table in self.tables():
            parts.append(_shortened(table).html())
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # a user's $ is no formula

    # Writing.

    @property
    def stem(self) -> str:
        return self.kind

    @property
    def file_name(self) -> str:
        return f"{self.stem}.json"

    def files(self) -> list[str]:
        """Those of its folder that were computed from it, and so go when another result takes its place."""
        drawn = [name for drawing in self.figures() for name in drawing.files]
        return [self.file_name, f"{self.stem}.csv", *drawn]

    def save(self, folder: AnyPath, *, overwrite: bool = False) -> None:
        """Write its files to a folder, without the figures. Under torchrun, the leader does so."""
        if team().leads:
            with overwriting(overwrite), replacing(folder, self.superseded_in(folder)) as staging:
                self.write(staging)

    def superseded_in(self, folder: AnyPath) -> list[str]:
        try:
            return self.read(Path(folder, self.file_name)).files()
        except InputError:  # there is none, or no telling which files are its own
            return []

    def write(self, folder: Path) -> None:
        """Into the empty place that `replacing` gives."""
        write_json(folder / self.file_name, self.to_fields())
        if records := self.records():
            columns = list(dict.fromkeys(column for record in records for column in record))
            write_csv(folder / f"{self.stem}.csv", [columns, *(map(record.get, columns) for record in records)])

    def to_fields(self) -> dict[str, Any]:
        fields = _adapter(type(self)).dump_python(self, mode="json", by_alias=True, exclude=set(self.unsaved))
        return self.header() | fields

    def header(self) -> dict[str, Any]:
        """What every file of a result starts with."""
        return {"kind": self.kind, "format": self.format} | ({"version": self.version} if self.version else {})

    # Reading.

    @classmethod
    def cure(cls) -> str:
        return f"give a file that fairseq-neurons-{cls.command} wrote"

    @classmethod
    def read(cls: type[_Result], path: AnyPath) -> _Result:
        check_exists(path, cls.cure())
        return cls.from_bytes(read_whole(path, cls.max_bytes, cls.cure()), Path(path))

    @classmethod
    def from_bytes(cls: type[_Result], content: bytes, path: Path) -> _Result:
        fields = parse_json(content, path, what=cls.noun, newest_format=cls.format, cure=cls.cure())
        return cls.from_fields(fields, path)

    @classmethod
    def from_fields(cls: type[_Result], fields: dict[str, Any], path: Path) -> _Result:
        if fields.get("kind", cls.kind) != cls.kind:
            raise InputError(f"{path}: not {cls.noun} (its kind is {str(fields['kind'])[:30]!r}); {cls.cure()}")
        try:
            result = _adapter(cls).validate_python(cls.prepared(fields, path))
        except InputError:
            raise
        except ValidationError as error:
            raise _refusal(cls, error, path) from None
        except KeyError as error:
            raise InputError(f"{path}: not {cls.noun} (it has no {error}); {cls.cure()}") from None
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError):
            raise InputError(f"{path}: a field is damaged; {cls.cure()}") from None
        object.__setattr__(result, "version", str(fields.get("version") or "") or None)  # it is frozen
        return result

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        """A file's fields as the class's: the place to migrate an older format."""
        return fields


_adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def _refusal(kind: type[Result], error: ValidationError, path: Path) -> InputError:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return InputError(f"{path}: not {kind.noun} (it has no '{field}'); {kind.cure()}")
    problem = first["msg"].removeprefix("Value error, ")
    if not field:  # the class's own __post_init__ has spoken
        return InputError(f"{path}: {problem}")
    return InputError(f"{path}: its field '{field}' is damaged ({problem[:1].lower()}{problem[1:]}); {kind.cure()}")


def _shortened(table: Table) -> Table:
    if len(table.rows) <= _ROWS_IN_A_NOTEBOOK + 1:
        return table
    note = f"The first {_ROWS_IN_A_NOTEBOOK} of {len(table.rows) - 1:,} rows. {table.note}"
    return Table(table.title, table.rows[: _ROWS_IN_A_NOTEBOOK + 1], table.labels, note)
