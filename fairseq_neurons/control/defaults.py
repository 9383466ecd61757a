"""Default settings of a control sweep. The command's help shows them without importing fairseq."""

SITE = "encoder"
METHODS = ("neurons", "learned")
ALIGNERS = ("attention", "fast_align", "plain")
NEURONS = (1, 2, 5, 10)
BETAS = (1, 2, 4, 8, 16, 32, 64, 128)
STRENGTHS = (0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25)
BUDGET = 0.15
TRIALS = 500
MIN_TRIALS = 10
EXAMPLES = 6  # of the trials, for a report
UPDATES = 500
TRIALS_AN_UPDATE = 24
RANK = 64  # of a learned edit
