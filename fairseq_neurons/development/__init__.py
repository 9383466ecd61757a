"""How a model's neurons develop over the checkpoints of its training run."""
