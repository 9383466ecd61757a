"""Importing this package registers our architectures and tasks, and stops checkpoints from running code."""

import sys

from fairseq_neurons.compat.no_code import forbid_code_in_checkpoints
from fairseq_neurons.plugin.models import lstm_charcnn, marian, t5  # noqa: F401
from fairseq_neurons.plugin.tasks import twins  # noqa: F401
from fairseq_neurons.runtime.failure import shorten_uncaught_input_errors

forbid_code_in_checkpoints()
twins.register_twins_from_now_on()

if "fairseq_cli" in sys.modules:  # a stock command is running, and it catches nothing
    shorten_uncaught_input_errors()
