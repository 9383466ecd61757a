"""The curves of a control sweep are in `control/figure.py`."""

from fairseq_neurons.control.figure import plot_control

__all__ = ["plot_control"]
