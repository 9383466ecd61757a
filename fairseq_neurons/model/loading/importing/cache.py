"""Models that were given by name. Each is imported once, into the user's cache."""

import logging
import shutil
from pathlib import Path
from urllib.parse import quote

from fairseq_neurons.model.loading.importing.record import FORMAT
from fairseq_neurons.model.loading.importing.repository import CONFIG
from fairseq_neurons.model.loading.importing.writing import CHECKPOINT, convert, write_folder
from fairseq_neurons.runtime.caching import cache_folder
from fairseq_neurons.runtime.files import fingerprint, lines_fingerprint
from fairseq_neurons.runtime.locks import locked

logger = logging.getLogger(__name__)

_NUMBERS_OF_A_SLOW_IMPORT = 10_000_000
_OF_A_MODEL = (".json", ".safetensors", ".bin", ".model", ".spm", ".txt")


def checkpoint_named(name: str) -> Path:
    """`name` is a model on the hub, a folder of one, or a folder that was imported. Its dictionaries lie beside it."""
    local = Path(name).expanduser()
    if (local / CHECKPOINT).is_file() and not (local / CONFIG).is_file():
        return local / CHECKPOINT
    home, version = (
        _place_of_folder(local.resolve()) if local.is_dir() else (quote(name.replace("/", "--"), safe="@"), "hub")
    )
    short = local.resolve().name if local.is_dir() else local.name
    checkpoint = cache_folder() / "models" / home / f"{version}-{FORMAT}" / f"{short}.pt"  # results are named after it
    if not checkpoint.is_file():
        with locked(checkpoint.parents[1], "import"):
            if not checkpoint.is_file():
                _import_into_cache(name, checkpoint)
    return checkpoint


def _place_of_folder(folder: Path) -> tuple[str, str]:
    """A folder whose files have changed, as by further training, is imported again."""
    files = sorted(path for path in folder.iterdir() if path.suffix in _OF_A_MODEL and path.is_file())
    version = lines_fingerprint(f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files)
    return f"{folder.name}-{fingerprint([bytes(folder)])}", version


def _import_into_cache(name: str, checkpoint: Path) -> None:
    """The folder gets its name when it is whole, so a killed run leaves nothing that would be used."""
    conversion = convert(name)
    if sum(weight.numel() for weight in conversion.weights.values()) > _NUMBERS_OF_A_SLOW_IMPORT:
        logger.info(f"importing {name} into {checkpoint.parents[1]}, once")
    for earlier in filter(Path.is_dir, list(checkpoint.parents[1].iterdir())):
        shutil.rmtree(earlier)
    partial = checkpoint.parent.with_name("partial")
    try:
        partial.mkdir()
        write_folder(conversion, partial / checkpoint.name)
        partial.rename(checkpoint.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
