"""What a model reads: sentences, parallel text, batches, and the checks that text and model fit."""
