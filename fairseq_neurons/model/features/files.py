"""An autoencoder's folder, in the layout of EleutherAI's sparsify. Our own record lies beside its two files."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import atomic_write, parse_json, read_whole, write_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result

SETTINGS = "cfg.json"
WEIGHTS = "sae.safetensors"
RECORD = "features.json"

_NAMES = ("encoder.weight", "encoder.bias", "W_dec", "b_dec")  # of `Autoencoder.weights`
_PLAIN_TOPK = {"activation": "topk", "skip_connection": False, "transcode": False}
_MAX_JSON_BYTES = 64 << 20
_CURE = "give a folder that fairseq-neurons-features or sparsify wrote"


def write_autoencoder(autoencoder: Autoencoder, folder: Path) -> None:
    weights = {name: weight.cpu().contiguous() for name, weight in zip(_NAMES, autoencoder.weights, strict=True)}
    with atomic_write(folder / WEIGHTS) as file:
        file.write(safetensors.torch.save(weights))
    sizes = {"d_in": autoencoder.neurons, "num_latents": autoencoder.width, "k": autoencoder.k}
    write_json(folder / SETTINGS, {**_PLAIN_TOPK, "normalize_decoder": True, **sizes})


def read_autoencoder(folder: Path) -> Autoencoder:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; {_CURE}")
    for name in (SETTINGS, WEIGHTS):
        if not (folder / name).is_file():
            inner = next((path.parent for path in sorted(folder.glob(f"*/{WEIGHTS}"))), None)
            raise InputError(f"{folder} has no {name}: {f'give a folder in it, such as {inner}' if inner else _CURE}")
    settings = _read_settings(folder / SETTINGS)
    encoder, bias, decoder, centre = _read_weights(folder / WEIGHTS)
    shape = (bias.numel(), settings.get("d_in"))
    shapes_fit = [encoder.shape, decoder.shape, bias.shape, centre.shape] == [shape, shape, shape[:1], shape[1:]]
    k = settings.get("k")
    if not shapes_fit or type(k) is not int or not 1 <= k <= len(bias):
        raise InputError(f"{folder}: the d_in and k of {SETTINGS} do not fit the weights in {WEIGHTS}; {_CURE}")
    return Autoencoder(encoder, bias, decoder, centre, k)


def read_origin(folder: Path, autoencoder: Autoencoder) -> Origin:
    """All is unknown of a folder that sparsify wrote."""
    path = folder / RECORD
    if not path.exists():
        return Origin()
    content = read_whole(path, _MAX_JSON_BYTES, _CURE)
    record = parse_json(content, path, what="a record of features", newest_format=Result.format, cure=_CURE)
    if not isinstance(record.get("origin"), dict):
        raise InputError(f"{path}: not a record of features (it has no origin); {_CURE}")
    if record.get("fingerprint") != autoencoder.fingerprint:
        raise InputError(
            f"{path} describes other features than those beside it: copy the whole folder again, or if you have "
            f"changed them, remove {RECORD}"
        )
    return Origin.from_json(record["origin"])


def _read_settings(path: Path) -> dict[str, Any]:
    content = read_whole(path, _MAX_JSON_BYTES, _CURE)
    try:
        settings = dict(json.loads(content))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{path}: not the settings of an autoencoder, or damaged ones; {_CURE}") from None
    for name, plain in (_PLAIN_TOPK | {"signed": False}).items():  # the last is of sparsify's early releases
        if settings.get(name, plain) != plain:
            raise InputError(f"{path} has {name} {json.dumps(settings[name])[:30]}: give a plain TopK autoencoder")
    return settings


@torch.inference_mode(False)
def _read_weights(path: Path) -> list[torch.Tensor]:
    try:
        saved = safetensors.torch.load(path.read_bytes())  # not mapped: the file may be replaced while we run
    except SafetensorError:
        raise InputError(f"{path} is truncated or damaged: copy it again") from None
    if sorted(saved) != sorted(_NAMES):
        raise InputError(f"{path} does not hold just {', '.join(_NAMES)}: {_CURE}")
    weights = [saved[name].float() for name in _NAMES]
    if not all(weight.isfinite().all() for weight in weights):
        raise InputError(f"{path} has weights that are not finite: train the features again")
    return weights
