"""Fetching a model from the Hugging Face hub into the hub's own cache, which `transformers` shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import tqdm

from fairseq_neurons.model.loading.importing.families import family_of
from fairseq_neurons.model.loading.importing.repository import CONFIG, WEIGHTS, Repository
from fairseq_neurons.runtime.errors import InputError

_SETTINGS = [CONFIG, "generation_config.json", "tokenizer_config.json", "special_tokens_map.json"]
_PIECES = ["tokenizer.json", "*tokens.json", "*vocab*.json", "merges.txt", "*.model", "*.spm"]
_NOT_THERE = (401, 403, 404)
_OR_LOCAL = "for a fairseq checkpoint, give its folder and --path"


class _NoBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})


def find_repository(name: str) -> Repository:
    """`name` is a folder, or a name on the hub, which may end in @REVISION."""
    folder = Path(name).expanduser()
    if not folder.exists():
        return _download(name)
    if not (folder / CONFIG).is_file():
        raise InputError(f"{name} is not the folder of a Hugging Face model, with a {CONFIG}: {_OR_LOCAL}")
    return Repository(name, folder)


def _download(name: str) -> Repository:
    repository = _fetch(name, None, _SETTINGS, _NoBar)
    if not repository.has(CONFIG):
        raise InputError(f"{name} has no {CONFIG}, so it is not a model of transformers: choose one that is")
    family_of(repository)  # before gigabytes are spent on one that we would refuse
    commit = repository.folder.name
    for weights in map(Path, WEIGHTS):
        shards = [f"{weights}.index.json", f"{weights.stem}-*{weights.suffix}"]
        repository = _fetch(name, commit, [*_PIECES, str(weights), *shards])
        if repository.weight_files():
            break
    return repository


def _fetch(name: str, commit: str | None, patterns: Sequence[str], bar: type[tqdm] = tqdm) -> Repository:
    identifier, _, revision = name.partition("@")
    try:
        folder = snapshot_download(
            identifier,
            revision=commit or revision or None,
            allow_patterns=list(patterns),
            ignore_patterns=["*/*"],
            tqdm_class=bar,
        )
    except HFValidationError:
        raise InputError(
            f"{name} is neither a folder nor the name of a Hugging Face model, such as google-t5/t5-small: check it"
        ) from None
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        raise InputError(_explained(name, error)) from None
    return Repository(name, Path(folder))


def _explained(name: str, error: BaseException) -> str:
    """The hub's library wraps some refusals in its error for a missing network."""
    cause = error.__cause__ if isinstance(error, LocalEntryNotFoundError) else error
    if isinstance(cause, GatedRepoError):
        return f"{name} is gated: accept its terms on its page at Hugging Face, then log in with `hf auth login`"
    if isinstance(cause, RevisionNotFoundError):
        return f"{name}: the model has no such revision; check what follows the @"
    if isinstance(cause, HfHubHTTPError) and getattr(cause.response, "status_code", None) in _NOT_THERE:
        return (
            f"{name} is neither a folder nor a model that Hugging Face lets you have: check the name, "
            "or if it is private, log in with `hf auth login`"
        )
    return f"{name} is not on this machine, and Hugging Face cannot be reached: connect once, or give its folder"
