"""Training on from an imported checkpoint. fairseq would take its weights, and forget all else that it remembers."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from fairseq_neurons.model.loading.checkpoint import read_checkpoint
from fairseq_neurons.model.loading.importing.record import Imported
from fairseq_neurons.runtime.errors import InputError

_LAST = "checkpoint_last.pt"


def take_over(task: Any, args: Any) -> None:
    """`args` are fairseq-train's. They get the sizes of the imported model, so that they need not be given."""
    start = _starting_checkpoint(args)
    state = read_checkpoint(str(start)).get("task_state") if start else None
    imported = Imported.of(state)
    if imported is not None:
        if args.arch != imported.settings["arch"]:
            raise InputError(f"{start} has the architecture {imported.settings['arch']}: give that as --arch")
        vars(args).update(imported.settings)
    task.load_state_dict(state or {})


def _starting_checkpoint(args: Any) -> Path | None:
    """The one that fairseq's trainer will load."""
    if not isinstance(args, Namespace) or not hasattr(args, "restore_file"):
        return None
    named = (
        [args.restore_file] if args.restore_file != _LAST else [Path(args.save_dir, _LAST), args.finetune_from_model]
    )
    return next((Path(path) for path in named if path and Path(path).is_file()), None)
