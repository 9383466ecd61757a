"""The live page: type a sentence, move a neuron, and watch the translation change."""
