"""What a control sweep does that no option changes."""

MIN_TRIALS = 10
EXAMPLES = 6  # of the trials, for a report
TRIALS_AN_UPDATE = 24
RANK = 64  # of a learned edit
