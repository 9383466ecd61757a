"""The flags that our tasks add, and the edits that they stand for."""

# fairseq reads these annotations at run time: it needs Optional[...], and no `from __future__ import annotations`.
# ruff: noqa: UP045

from dataclasses import dataclass, field, replace
from typing import Any, Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks.translation import TranslationConfig

from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.interventions.controller import load_controller
from fairseq_neurons.interventions.edit_file import load_edits
from fairseq_neurons.interventions.edits import Edit, Erase, EraseHeads, SetNeurons, Steer
from fairseq_neurons.interventions.numbers import parse_numbers
from fairseq_neurons.interventions.operations import site_of
from fairseq_neurons.model.features.site import ENDING
from fairseq_neurons.runtime.errors import InputError


def _flag(help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class EditFlags(FairseqDataclass):
    erase_neurons: Optional[str] = _flag("neurons to set to zero, such as 3,7,10-20")
    erase_heads: Optional[str] = _flag("attention heads of --neuron-site to set to zero, such as 0,2")
    erase_ranking: Optional[str] = _flag("a ranking file, of neurons, heads or directions, to erase from")
    erase_top: Optional[str] = _flag("how many to erase from the top of the ranking: a count or a percentage")
    erase_bottom: Optional[str] = _flag("how many to erase from the bottom of the ranking")
    erase_decoder_start: bool = _flag("also erase in the states from which the decoder starts", False)
    set_neurons: Optional[str] = _flag("neurons to set to values, such as 464=-10,12=3")
    at_words: Optional[str] = _flag("words at which --set-neurons or --controller applies, such as 2,5")
    interventions: Optional[str] = _flag("a JSON Lines file of edits")
    neuron_site: Optional[str] = _flag("where to edit, such as encoder.0 (default: the ranking's site, or encoder)")
    features: Optional[str] = _flag("the folder of a trained autoencoder, which adds the site SITE.features")
    neuron_member: Optional[int] = _flag("which model of an ensemble to edit, from 0")
    controller: Optional[str] = _flag("a controller file, such as to-past.json")
    controller_strength: Optional[float] = _flag("in place of the controller's tuned strength")
    source_prefix: Optional[str] = _flag("tags or a prompt to put before every source, such as '>>spa<<'; no words")


@dataclass
class NeuronTranslationConfig(EditFlags, TranslationConfig):
    pass


def edits_from_flags(flags: EditFlags) -> list[Edit]:
    place: dict[str, Any] = {"site": flags.neuron_site, "member": flags.neuron_member}
    edits = _erasures(flags, place)
    if flags.erase_heads is not None:
        edits.append(EraseHeads(parse_numbers(flags.erase_heads, "--erase-heads"), **place))
    words = None if flags.at_words is None else parse_numbers(flags.at_words, "--at-words")
    if flags.controller is not None:
        edits.append(Steer(load_controller(flags.controller), strength=flags.controller_strength, words=words, **place))
    elif flags.controller_strength is not None:
        raise InputError("--controller-strength has nothing to scale: add --controller FILE")
    if flags.set_neurons is not None:
        edits.append(SetNeurons(_assignments(flags.set_neurons), words=words, **place))
    elif words is not None and flags.controller is None:
        raise InputError(
            "--at-words goes with --set-neurons or --controller: to erase neuron 3 there, use --set-neurons 3=0"
        )
    if flags.interventions is not None:
        for edit in load_edits(flags.interventions):
            defaults = {name: value for name, value in place.items() if getattr(edit, name) is None}
            edits.append(replace(edit, **defaults) if any(value is not None for value in defaults.values()) else edit)
    for name, value in place.items():
        if value is not None and not edits:
            raise InputError(f"--neuron-{name} says where to edit, and there is no edit: add one, or leave it out")
    if flags.features is not None and edits and not any(site_of(edit).endswith(ENDING) for edit in edits):
        raise InputError(f"the edit is at {site_of(edits[0])}, not at the --features: add --neuron-site SITE{ENDING}")
    return edits


def _erasures(flags: EditFlags, place: dict[str, Any]) -> list[Edit]:
    chosen: list[Any] = []
    if flags.erase_neurons is not None:
        chosen.append(parse_numbers(flags.erase_neurons, "--erase-neurons"))
    ends = [amount for amount in (flags.erase_top, flags.erase_bottom) if amount is not None]
    if flags.erase_ranking is not None:
        if len(ends) != 1:
            raise InputError("--erase-ranking needs one of --erase-top and --erase-bottom, such as --erase-top 10%")
        ranking = load_ranking(flags.erase_ranking)
        chosen.append((ranking.bottom if flags.erase_top is None else ranking.top)(ends[0]))
    elif ends:
        raise InputError("--erase-top and --erase-bottom take from a ranking: add --erase-ranking FILE")
    if flags.erase_decoder_start and not chosen:
        raise InputError("--erase-decoder-start has nothing to erase: add --erase-neurons or --erase-ranking")
    return [Erase(neurons, decoder_start=flags.erase_decoder_start, **place) for neurons in chosen]


def _assignments(text: str) -> dict[int, float]:
    values: dict[int, float] = {}
    for item in text.split(","):
        left, _, right = item.partition("=")
        try:
            neuron = int(left)
            value = float(right)
        except ValueError:
            raise InputError(f"--set-neurons: cannot read '{item}'; give NEURON=VALUE, such as 464=-10,12=3") from None
        if values.setdefault(neuron, value) is not value:
            raise InputError(f"--set-neurons names neuron {neuron} twice: give it one value")
    return values
