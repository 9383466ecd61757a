"""Trained sparse autoencoders as sites of a model. Training them is in the package `features`."""
