"""Importing this package registers our architectures and our task with fairseq."""

import sys

from fairseq_neurons.plugin import lstm_charcnn, task  # noqa: F401
from fairseq_neurons.runtime.failure import shorten_uncaught_input_errors

if "fairseq_cli" in sys.modules:  # a stock command is running, and it catches nothing
    shorten_uncaught_input_errors()
