"""The object that users hold: fairseq's hub interface, with our preprocessing and a choice of directions."""

import contextlib
import inspect
import io
from collections.abc import Iterable
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from fairseq.models.bart import BARTHubInterface, BARTModel

from fairseq_neurons.model.identity import KeepsFingerprint
from fairseq_neurons.model.loading.arguments import apply_text_flags, subword_files
from fairseq_neurons.model.loading.kinds import PREFIX
from fairseq_neurons.model.loading.setting_up import LoadedWith, Setup
from fairseq_neurons.model.running.tracing import tracing_words
from fairseq_neurons.model.state import active_edits
from fairseq_neurons.runtime.errors import InputError

_OF_GENERATE = frozenset(inspect.signature(GeneratorHubInterface.generate).parameters)


class _Ours(KeepsFingerprint, GeneratorHubInterface):
    given_name: str | None = None  # if it was loaded by a name or a folder alone
    loaded_with: LoadedWith
    cfg: Any

    def sample(
        self, sentences: Any, *args: Any, source_lang: str | None = None, target_lang: str | None = None, **search: Any
    ) -> Any:
        """`translate` goes through this too."""
        if source_lang or target_lang:
            from fairseq_neurons.model.loading.directions import kept_direction

            return kept_direction(self, source_lang, target_lang).sample(sentences, *args, **search)
        # The edits may have been made on another direction, whose `intervene` does not see these sentences.
        with tracing_words(self) if active_edits(self) else contextlib.nullcontext():
            return super().sample(sentences, *args, **search)

    def generate(self, *args: Any, **search: Any) -> Any:
        self._check_keywords(search)
        return super().generate(*args, **search)

    def _check_keywords(self, names: Iterable[str]) -> None:
        """fairseq takes any keyword, and ignores those that it does not know."""
        for name in set(names).difference(_OF_GENERATE, self.cfg.generation.keys()):
            cure = "give one of fairseq's generation settings, such as lenpen"
            if "lang" in name:
                cure = "give translate the keywords source_lang and target_lang, or use in_direction"
            raise InputError(f"the search has no setting '{name}': {cure}")


class Hub(_Ours):
    pass


class BARTHub(_Ours, BARTHubInterface):
    pass


def make_hub(loaded_with: LoadedWith, setup: Setup, member: BaseFairseqModel) -> GeneratorHubInterface:
    model = _with_preprocessing(setup, member)
    if setup.args.task.startswith(PREFIX):
        model.tokenizer = setup.task.build_tokenizer(setup.cfg.tokenizer)
        model.bpe = setup.task.build_bpe(setup.cfg.bpe)
    apply_text_flags(model, setup.args)
    model.loaded_with = loaded_with
    return model


def _with_preprocessing(setup: Setup, member: BaseFairseqModel) -> GeneratorHubInterface:
    args, cfg, task = setup
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            if isinstance(member, BARTModel) and args.bpe == "gpt2":  # mBART, with other pieces, has no <s>
                if args.tokenizer:
                    raise InputError(f"BART reads raw text: leave out --tokenizer {args.tokenizer}")
                return BARTHub(cfg, task, member)
            return Hub(cfg, task, [member])
    except InputError:
        raise
    except ImportError as error:  # it names the package to install
        raise InputError(f"{error} (see docs/install.md)") from None
    except (OSError, RuntimeError, ValueError, SystemExit):  # on a bad line, subword-nmt prints and exits
        if not subword_files(args):
            raise
        files = " or ".join(subword_files(args))
        raise InputError(f"{files}: not a file that --bpe {args.bpe} can read; check the flags") from None
