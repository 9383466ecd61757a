"""Default settings of a control sweep. The command's help shows them without importing fairseq."""

METHODS = ("neurons", "learned")
NEURONS = (1, 2, 5, 10)
BETAS = (1, 2, 4, 8, 16, 32, 64, 128)
STRENGTHS = (0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25)
BUDGET = 0.15
TRIALS, MIN_TRIALS = 500, 10
UPDATES, RANK = 500, 64
