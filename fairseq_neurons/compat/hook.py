"""The start-up hook: waits for `import fairseq` or `import hydra`, and only then applies the cures.

Stock commands import fairseq before they read --user-dir, so fairseq_neurons.pth loads this module into every
interpreter. It must therefore import nothing that Python has not loaded already.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

PACKAGES = ("fairseq", "hydra")
KNOWN_VERSIONS = ("0.12.2", "0.12.3")  # of fairseq


class _Finder:
    """Watches imports go by. The other finders do the finding."""

    waiting = True

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # hydra is a pytest plugin, so pytest's finder can claim it unseen. Then its own first import gives it away.
        if self.waiting and (name in PACKAGES or "hydra" in sys.modules):
            self.waiting = False
            from fairseq_neurons.compat.config_classes import make_dataclasses_hashable
            from fairseq_neurons.compat.typing_io import restore_typing_io

            make_dataclasses_hashable(PACKAGES)
            restore_typing_io()
        if name != "fairseq":
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for fairseq's own loader, to apply the other cures as soon as it has run."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        from fairseq_neurons.compat.root_logger import keeping_the_root_logger

        module.__loader__ = self._spec.loader = self._loader
        with keeping_the_root_logger():
            self._loader.exec_module(module)
        _cure_fairseq()


def _cure_fairseq() -> None:
    """The cures reach into fairseq's insides, so another version is left alone."""
    version = getattr(sys.modules["fairseq"], "__version__", "")
    if not version.startswith(KNOWN_VERSIONS):
        return
    from fairseq_neurons.compat.checkpoints import allow_checkpoint_contents
    from fairseq_neurons.compat.fast_configuration import speed_up_configuration
    from fairseq_neurons.compat.final_norm import cure_final_norm
    from fairseq_neurons.compat.hydra_plugins import cure_hydra
    from fairseq_neurons.compat.multilingual import cure_mbart_task, cure_multilingual_task
    from fairseq_neurons.compat.pruning import cure_pruning
    from fairseq_neurons.compat.saved_settings import cure_saved_settings
    from fairseq_neurons.compat.token_blocks import cure_token_blocks
    from fairseq_neurons.compat.transformer import cure_transformer

    allow_checkpoint_contents()
    cure_final_norm()
    cure_hydra()
    cure_multilingual_task()
    cure_mbart_task()
    cure_pruning()
    cure_saved_settings()
    cure_token_blocks()
    cure_transformer()
    speed_up_configuration()


def install() -> None:
    """Cure fairseq now if it is loaded, and otherwise when it is."""
    if "fairseq" in sys.modules:
        _cure_fairseq()
    else:
        sys.meta_path.insert(0, _Finder())
