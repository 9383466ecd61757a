"""What fitting and scoring a controller do that no option changes."""

MIN_TRIALS = 10
EXAMPLES = 6  # of the trials, for a report
EXAMPLES_AN_UPDATE = 12
MOST_UPDATES = 500  # unless the user asks for more
METHODS = ("neurons", "mean-difference", "vector", "learned")  # a controller holds the last of those that are tried
