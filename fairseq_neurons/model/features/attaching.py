"""What --features does: check that each autoencoder belongs to the model, and give the model its site."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fairseq.models import BaseFairseqModel

from fairseq_neurons.model.architectures import architecture_of, features_of, site_named
from fairseq_neurons.model.features.files import read_autoencoder, read_origin
from fairseq_neurons.model.features.site import ENDING, host_of
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin

logger = logging.getLogger(__name__)


def attach_features(member: BaseFairseqModel, given: Iterable[str], reading: Mapping[str, Any]) -> None:
    """Each of `given` is DIR or SITE=DIR, or several with commas. `reading` tells how text reaches the model."""
    attached = dict(features_of(member))
    for item in (item for each in given for item in ([each] if Path(each).is_dir() else each.split(","))):
        named, folder = _site_and_folder(item)
        autoencoder = read_autoencoder(folder)
        origin = read_origin(folder, autoencoder)
        site = _site_for(folder, origin, named)
        _check_model(folder, origin, member, reading)
        width = site_named(architecture_of(member).sites(), site).width
        if width != autoencoder.neurons:
            raise InputError(
                f"{folder} holds features of another model or site ({autoencoder.neurons} neurons, and {site} has "
                f"{width}): use features trained at this site of this checkpoint"
            )
        if attached.setdefault(site, autoencoder).fingerprint != autoencoder.fingerprint:
            raise InputError(f"{folder} is a second set of features for {site}: give one for each site")
        if origin.model is None:
            logger.warning(f"{folder} does not say which model it was trained on, so only its width was checked")
    member.sparse_features = attached


def _site_and_folder(item: str) -> tuple[str | None, Path]:
    site, equals, folder = item.partition("=")
    if equals and not Path(item).is_dir():
        return host_of(site.strip().lower()), Path(folder).expanduser()
    return None, Path(item).expanduser()


def _site_for(folder: Path, origin: Origin, named: str | None) -> str:
    site = named or origin.site
    if site is None:
        raise InputError(f"{folder} does not say which site it was trained at: name it, as in encoder={folder}")
    if origin.site not in (None, site):
        raise InputError(f"{folder} holds features of {origin.site}, not of {site}: give the folder alone")
    if site.endswith(ENDING):
        raise InputError(f"{folder}: features cannot have features of their own; name a site of the model")
    return site


def _check_model(folder: Path, origin: Origin, member: BaseFairseqModel, reading: Mapping[str, Any]) -> None:
    if origin.model is not None and origin.model != (own := model_fingerprint(member)):
        raise InputError(
            f"{folder} holds features of another model ({origin.checkpoint or 'a checkpoint'} with fingerprint "
            f"{origin.model}; this one has {own}): use features trained on this checkpoint"
        )
    other = origin.other_reading(dict(reading))
    if other and not reading.get("skip_text_checks"):
        raise InputError(
            f"{folder} holds features of this model with another {other}: train them as the model is loaded now"
        )
