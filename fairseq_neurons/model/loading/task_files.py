"""Finding the dictionaries and lists of languages that a checkpoint's task read on another machine."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path

from fairseq_neurons.model.loading.arguments import as_flag
from fairseq_neurons.runtime.errors import InputError

_FILES = ("lang_dict", "fixed_dictionary", "source_dict", "target_dict")


def find_task_files(args: Namespace, given: Collection[str], folders: Sequence[Path]) -> None:
    """A file that is gone is looked for in `folders`, unless its flag was `given`."""
    for name in _FILES:
        saved = getattr(args, name, None)
        if saved and Path(saved).is_file():
            continue
        found = None if as_flag(name) in given else _moved(name, args, folders)
        if found is not None:
            setattr(args, name, str(found))
        elif saved:
            raise InputError(f"{saved}: no such file; give the one used in training with {as_flag(name)}")


def _moved(name: str, args: Namespace, folders: Sequence[Path]) -> Path | None:
    saved = getattr(args, name, None)
    places = [folder / Path(saved).name for folder in folders] if saved else []
    found = next(filter(Path.is_file, places), None)
    if found is None and name == "fixed_dictionary" and hasattr(args, name) and not args.source_dict:
        return _model_dictionary(folders)
    return found


def _model_dictionary(folders: Sequence[Path]) -> Path | None:
    """M2M-100's, of which its checkpoints may say nothing: its instructions pass it as a flag."""
    for folder in folders:
        found = sorted(folder.glob("model_dict*.txt"))
        if len(found) > 1:
            raise InputError(f"{folder} has {found[0].name} and {found[1].name}: choose one with --fixed-dictionary")
        if found:
            return found[0]
    return None
