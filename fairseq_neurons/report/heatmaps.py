"""Heatmaps are in `probing/heatmaps.py`."""

from fairseq_neurons.probing.heatmaps import colour, heatmap, scale_of

__all__ = ["colour", "heatmap", "scale_of"]
