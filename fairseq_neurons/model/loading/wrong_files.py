"""Saying what a file is, when it could not be read as a checkpoint."""

import pickletools
import zipfile
from pathlib import Path

ZIP_START = b"PK\x03\x04"  # of what torch 1.6 and later save

_OLD_START = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"  # before that, torch's magic number as a pickle
_PICKLES_BEFORE_THE_NUMBERS = 5
_LONGEST_INSTRUCTION = 4096  # bytes; a longer one that runs to the end of the file may have a damaged length
_ARCHIVE_STARTS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_HUGGING_FACE_WEIGHTS = ("*.safetensors", "*.safetensors.index.json", "pytorch_model*", "tf_model*", "flax_model*")


def hugging_face_advice(path: Path) -> str | None:
    """If `path` is the folder of a Hugging Face model, or its weights."""
    if (path / "config.json").is_file():
        return f"is a Hugging Face model: give {path} as the model, without --path"
    if path.is_file() and any(map(path.match, _HUGGING_FACE_WEIGHTS)):
        return f"holds Hugging Face weights: give their folder, {path.parent}, as the model, without --path"
    return None


def what_is_wrong(path: Path, error: Exception) -> str | None:
    """What the file's own bytes show, or its name. `error` is what reading it raised."""
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        return "is empty: download or copy it again"
    if start.startswith(b"version https://git-lfs"):
        return "is only Git LFS's pointer to a checkpoint: run git lfs pull"
    if advice := hugging_face_advice(path):
        return advice
    if start.startswith(ZIP_START) and not zipfile.is_zipfile(path):  # whose index comes last
        return "is truncated: download or copy it again"
    if start.startswith(_OLD_START) and ("unexpected EOF" in str(error) or _ends_inside_its_pickles(path)):
        return "is truncated: download or copy it again"
    if start.startswith(_ARCHIVE_STARTS) or path.suffix in (".tar", ".zip"):
        return "is an archive: unpack it, and give the checkpoint in it"
    return None


def _ends_inside_its_pickles(path: Path) -> bool:
    last_whole = 0
    with path.open("rb") as file:
        try:
            for _ in range(_PICKLES_BEFORE_THE_NUMBERS):
                for _ in pickletools.genops(file):  # which only reads their instructions
                    last_whole = file.tell()
        except ValueError:
            return not file.read(1) and file.tell() - last_whole < _LONGEST_INSTRUCTION
    return False
