"""Turn a Hugging Face model into a fairseq folder, for fairseq's own commands. Ours take its name as it is."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import Parser, running

if TYPE_CHECKING:
    from fairseq_neurons.model.loading.importing.record import Imported

_PLUGIN = '--user-dir "$(fairseq-neurons-user-dir)" --task neuron_translation'


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-import", __doc__)
    parser.add_argument("model", metavar="NAME_OR_FOLDER", help="such as google-t5/t5-small, or a folder of your own")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="for model.pt and its dictionaries")
    args = parser.parse_args(argv)
    with running(parser):
        from fairseq_neurons.model.loading.importing.writing import import_model, imported_record

        checkpoint = import_model(args.model, args.output)
        print(_advice(imported_record(checkpoint), checkpoint))


def _advice(record: "Imported", checkpoint: Path) -> str:
    source = _example(record.sources, "source", ["en", "en_XX", "eng_Latn"])
    target = _example(record.targets, "target", ["fr", "fr_XX", "fra_Latn", "fra"])
    direction = shlex.join(["-s", source, "-t", target])
    path = shlex.quote(str(checkpoint))
    folder = shlex.quote(str(checkpoint.parent))
    return "\n".join(
        [
            f"{checkpoint}: {record.name}, from {_languages(record.sources)} to {_languages(record.targets)}",
            "To translate, with any of the flags that edit:",
            f"  fairseq-interactive {folder} --path {path} {direction} {_PLUGIN}",
            "To fine-tune, on data that was binarised with its dictionaries (docs/hugging-face.md):",
            f"  fairseq-train DATA --finetune-from-model {path} --arch {record.settings['arch']} {direction} {_PLUGIN} "
            "--optimizer adam --lr 3e-5 --max-tokens 2000",
        ]
    )


def _example(languages: list[str], unnamed: str, familiar: list[str]) -> str:
    return next((name for name in [*familiar, *languages] if name in languages), unnamed)


def _languages(names: list[str]) -> str:
    if not names:
        return "a language that it does not name"
    return ", ".join(names) if len(names) <= 6 else f"{len(names)} languages"
