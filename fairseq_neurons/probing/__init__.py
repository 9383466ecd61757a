"""What neurons track: labels, classifiers and variance explained. Works on arrays, and never imports fairseq."""
