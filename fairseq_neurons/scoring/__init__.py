"""How good a model's translations are: metrics, likelihoods, and `evaluate`."""
